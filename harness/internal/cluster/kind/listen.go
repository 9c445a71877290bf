package kind

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"

	"github.com/seatrial/seatrial/harness/internal/cluster"
)

// Pods dial each of the harness's listeners at an address of its own in
// listenerSubnet, on the API server's port. A NetworkPolicy that lets an operator
// call the API server then lets it call the proxy.
const (
	listenerSubnet = "10.97.0.0/16"
	apiServerPort  = 6443
)

const leadToListener = `table inet %s {
	chain arriving { type nat hook prerouting priority -110; %[2]s; }
	chain own { type nat hook output priority -100; %[2]s; }
}`

func (l *lease) Listen(ctx context.Context, from cluster.Origin) (net.Listener, error) {
	listen := l.listenForProcess
	if from == cluster.FromPods {
		listen = l.listenForPods
	}
	listener, err := listen(ctx)
	if err != nil {
		return nil, err
	}
	l.closeAtEnd(listener)
	return listener, nil
}

func (l *lease) listenForPods(ctx context.Context) (net.Listener, error) {
	listener, err := l.controlPlane.relay.Listen(ctx, net.JoinHostPort(l.controlPlane.address, "0"))
	if err != nil {
		return nil, err
	}
	port, host := listener.Addr().(*net.TCPAddr).Port, netip.MustParsePrefix(listenerSubnet).Addr().As4()
	binary.BigEndian.PutUint16(host[2:], uint16(port))
	alias := &net.TCPAddr{IP: host[:], Port: apiServerPort}

	table := fmt.Sprint("seatrial-listener-", port)
	l.track(func(ctx context.Context) error { return l.controlPlane.dropTable(ctx, table) })
	rule := fmt.Sprintf("ip daddr %s tcp dport %d dnat ip to %s", alias.IP, alias.Port, listener.Addr())
	if _, err := l.controlPlane.feed(ctx, fmt.Appendf(nil, leadToListener, table, rule), "nft", "-f", "-"); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return aliased{listener, alias}, nil
}

func (l *lease) listenForProcess(ctx context.Context) (net.Listener, error) {
	inside, err := l.namespace(ctx)
	switch {
	case err != nil:
		return nil, err
	case inside.enter == nil:
		return new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	default:
		return l.controlPlane.relay.Listen(ctx, "127.0.0.1:0")
	}
}

type aliased struct {
	net.Listener
	alias net.Addr
}

func (a aliased) Addr() net.Addr { return a.alias }

func (l *lease) closeAtEnd(listener net.Listener) {
	l.track(func(context.Context) error {
		_ = listener.Close() // its user may have closed it
		return nil
	})
}
