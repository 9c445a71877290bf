package kind

import (
	"context"
	"net"
	"net/netip"
	"sync"

	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
	"github.com/seatrial/seatrial/harness/internal/plumbing/child/steer"
)

// detour carries a local operator's calls to pods, Services and cluster DNS, for
// a user who cannot enter a node's network. Each address gets a port of loopback.
type detour struct {
	// dial connects from within the cluster.
	dial    func(ctx context.Context, address string) (net.Conn, error)
	offline bool
	// nameServer is the cluster's, and resolver leads to it.
	nameServer netip.AddrPort
	resolver   *net.UDPConn

	life context.Context
	end  context.CancelFunc

	mu    sync.Mutex
	ports map[netip.AddrPort]netip.AddrPort
}

func (d *detour) open() (err error) {
	if d.resolver, err = net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}); err != nil {
		return err
	}
	d.life, d.end = context.WithCancel(context.Background())
	d.ports = map[netip.AddrPort]netip.AddrPort{}
	context.AfterFunc(d.life, func() { _ = d.resolver.Close() })
	go d.serveLookups()
	return nil
}

func (d *detour) route(call steer.Call) netip.AddrPort {
	inCluster := func(subnet string) bool { return netip.MustParsePrefix(subnet).Contains(call.To.Addr()) }
	switch {
	case call.IsLookup() && call.Datagram:
		return d.resolver.LocalAddr().(*net.UDPAddr).AddrPort()
	case call.IsLookup():
		return d.portFor(d.nameServer)
	case inCluster(podSubnet) || inCluster(serviceSubnet):
		if call.Datagram {
			return netip.AddrPort{}
		}
		return d.portFor(call.To)
	case d.offline && !call.IsLocal():
		return netip.AddrPort{}
	}
	return call.To
}

func (d *detour) portFor(target netip.AddrPort) netip.AddrPort {
	d.mu.Lock()
	defer d.mu.Unlock()
	if port, ok := d.ports[target]; ok {
		return port
	}
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return netip.AddrPort{}
	}
	context.AfterFunc(d.life, func() { _ = listener.Close() })
	go forward(listener, func() (net.Conn, error) { return d.dial(d.life, target.String()) })
	d.ports[target] = listener.Addr().(*net.TCPAddr).AddrPort()
	return d.ports[target]
}

// forward joins each caller to a connection from dial, until listener is closed.
func forward(listener net.Listener, dial func() (net.Conn, error)) {
	for caller, err := listener.Accept(); err == nil; caller, err = listener.Accept() {
		go func() {
			if server, err := dial(); err == nil {
				wire.Splice(caller, server)
			} else {
				_ = caller.Close()
			}
		}()
	}
}
