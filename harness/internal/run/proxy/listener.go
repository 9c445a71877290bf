package proxy

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"

	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// maxInFlight bounds the requests of one operator that the proxy holds in
// memory. Further ones wait, as they would in the API server's queues.
const maxInFlight = 256

// listener is the way in for one operator: its connections, on all its sockets.
type listener struct {
	operator string
	slots    chan struct{}

	mu     sync.Mutex
	opened *sync.Cond
	fences int
	closed bool
	conns  map[*conn]struct{}
}

func newListener(operator string) *listener {
	l := &listener{operator: operator, slots: make(chan struct{}, maxInFlight), conns: map[*conn]struct{}{}}
	l.opened = sync.NewCond(&l.mu)
	return l
}

// Fence cuts off an operator that is about to be killed, without its noticing:
// no request or reply passes on its connections again, and new connections wait
// before their TLS handshake, where a dead process can no longer use them. lift
// closes the old connections, tells how many there were, and admits the new.
func (p *Proxy) Fence(operator string) (lift func() int) {
	l := p.listener(operator)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fences++
	var fenced []*conn
	for c := range l.conns {
		c.fenced.Store(true)
		fenced = append(fenced, c)
	}
	return sync.OnceValue(func() int {
		for _, c := range fenced {
			_ = c.Close() // its peer is dead
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.fences--
		l.opened.Broadcast()
		return len(fenced)
	})
}

// admit waits until no fence stands.
func (l *listener) admit(accepted net.Conn) (net.Conn, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.fences > 0 && !l.closed {
		l.opened.Wait()
	}
	if l.closed {
		_ = accepted.Close()
		return nil, net.ErrClosed
	}
	c := &conn{Conn: accepted, listener: l}
	c.life, c.end = context.WithCancel(context.Background())
	l.conns[c] = struct{}{}
	return c, nil
}

// close also ends upgraded connections, which http.Server has forgotten.
func (l *listener) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	for c := range l.conns {
		c.end()
		_ = c.Conn.Close()
	}
	l.opened.Broadcast()
}

// socket is one address of a listener.
type socket struct {
	net.Listener
	listener *listener
}

func (s *socket) Accept() (net.Conn, error) {
	accepted, err := s.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return s.listener.admit(accepted)
}

// conn is a connection of an operator, below TLS.
type conn struct {
	net.Conn
	listener *listener
	fenced   atomic.Bool
	life     context.Context
	end      context.CancelFunc
}

func (c *conn) Write(data []byte) (int, error) {
	if err := c.pass(); err != nil {
		return 0, err
	}
	return c.Conn.Write(data)
}

// pass returns at once, or behind a fence with an error when c is closed.
func (c *conn) pass() error {
	if !c.fenced.Load() {
		return nil
	}
	<-c.life.Done()
	return net.ErrClosed
}

func (c *conn) Close() error {
	c.listener.mu.Lock()
	delete(c.listener.conns, c)
	c.listener.mu.Unlock()
	c.end()
	return c.Conn.Close()
}

// mirror closes c if err tells that the connection to the API server broke, and
// not just one stream. Clients take the two differently.
func (c *conn) mirror(err error) {
	if errors.As(err, new(*net.OpError)) || errors.Is(err, io.ErrUnexpectedEOF) || utilnet.IsProbableEOF(err) {
		_ = c.Close()
	}
}

type connKey struct{}

// withConn makes the context of a connection's requests, which ends with it.
func withConn(_ context.Context, accepted net.Conn) context.Context {
	c := accepted.(*tls.Conn).NetConn().(*conn)
	return context.WithValue(c.life, connKey{}, c)
}

func connOf(ctx context.Context) *conn { return ctx.Value(connKey{}).(*conn) }
