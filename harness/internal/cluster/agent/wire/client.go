package wire

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
)

// Relay is a client of ServeRelay.
type Relay struct {
	Addr, Token string
	// Via is another relay, from which Addr can be reached.
	Via *Relay
}

// Run runs a command on the relay's machine, and returns its standard output.
func (r Relay) Run(ctx context.Context, input []byte, argv ...string) ([]byte, error) {
	conn, reply, err := r.open(ctx, request{Run: argv, Input: input})
	if err != nil {
		return nil, err
	}
	return reply.Output, conn.Close()
}

// Dial connects to addr from the relay's machine.
func (r Relay) Dial(ctx context.Context, addr string) (net.Conn, error) {
	conn, _, err := r.open(ctx, request{Dial: addr})
	return conn, err
}

// Listen listens on the relay's machine. ctx bounds only the call.
func (r Relay) Listen(ctx context.Context, addr string) (net.Listener, error) {
	control, first, err := r.open(ctx, request{Listen: addr})
	if err != nil {
		return nil, err
	}
	bound, err := netip.ParseAddrPort(first.Addr)
	if err != nil {
		return nil, errors.Join(err, control.Close())
	}
	return &listener{relay: r, control: control, addr: net.TCPAddrFromAddrPort(bound)}, nil
}

func (r Relay) open(ctx context.Context, req request) (net.Conn, notice, error) {
	ctx, cancel := context.WithTimeout(ctx, handshake)
	defer cancel()
	conn, err := r.connect(ctx)
	if err != nil {
		return nil, notice{}, err
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	req.Token = r.Token
	var reply notice
	if err = Send(conn, req); err == nil {
		reply, err = Receive[notice](conn)
	}
	switch {
	case !stop():
		err = ctx.Err()
	case reply.Error != "":
		err = errors.New(reply.Error)
	}
	if err != nil {
		_ = conn.Close()
		return nil, reply, err
	}
	return conn, reply, nil
}

func (r Relay) connect(ctx context.Context) (net.Conn, error) {
	if r.Via != nil {
		return r.Via.Dial(ctx, r.Addr)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", r.Addr)
}

type listener struct {
	relay   Relay
	control net.Conn
	addr    net.Addr
	reading sync.Mutex
}

func (l *listener) Accept() (net.Conn, error) {
	l.reading.Lock()
	defer l.reading.Unlock()
	for {
		next, err := Receive[notice](l.control)
		if err != nil {
			return nil, fmt.Errorf("relay: %w", err)
		}
		// One caller that is lost on the way must not end the server.
		if conn, _, err := l.relay.open(context.Background(), request{Accept: next.Caller}); err == nil {
			return conn, nil
		}
	}
}

func (l *listener) Close() error   { return l.control.Close() }
func (l *listener) Addr() net.Addr { return l.addr }
