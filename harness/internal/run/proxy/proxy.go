// Package proxy stands between operators and the API server. It records each
// request, and lets faults act on requests, replies and watches.
package proxy

import (
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/history"
)

// Options configure a Proxy.
type Options struct {
	// Upstream says where the API server is. Its credentials are never used.
	Upstream *rest.Config
	// CA signs the proxy's certificates. Nil means a new one.
	CA      *tls.Certificate
	History history.Recorder
}

// Proxy serves the operators of one run. It is safe for concurrent use.
type Proxy struct {
	ca       tls.Certificate
	history  history.Recorder
	upstream *upstream
	buffers  httputil.BufferPool
	inFlight atomic.Int64
	// serving is read-locked by each handler, so that Close can wait for them.
	serving sync.RWMutex

	mu        sync.Mutex
	closed    bool
	servers   []*http.Server
	listeners map[string]*listener
	hooks     []*Hook
	watches   map[*Watch]struct{}
}

// quiet drops what net/http logs: broken connections are routine here.
var quiet = slog.NewLogLogger(slog.DiscardHandler, slog.LevelDebug)

// New returns a proxy that serves nobody yet.
func New(options Options) (*Proxy, error) {
	upstream, err := newUpstream(options.Upstream)
	if err != nil {
		return nil, fmt.Errorf("API server %s: %w", options.Upstream.Host, err)
	}
	if options.CA == nil {
		if options.CA, err = newAuthority(); err != nil {
			return nil, fmt.Errorf("the proxy's CA: %w", err)
		}
	}
	return &Proxy{
		ca: *options.CA, history: options.History, upstream: upstream, buffers: &buffers{},
		listeners: map[string]*listener{}, watches: map[*Watch]struct{}{},
	}, nil
}

// Serve takes all requests on l for the operator's, until Close, which closes
// l. It returns the CA that the operator must trust, as PEM.
func (p *Proxy) Serve(operator string, l net.Listener) (ca []byte, err error) {
	certificate, err := issue(p.ca, l.Addr())
	if err != nil {
		return nil, errors.Join(fmt.Errorf("certificate for %s: %w", l.Addr(), err), l.Close())
	}
	listener := p.listener(operator)
	server := &http.Server{
		Handler:     http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { p.serve(listener, w, r) }),
		TLSConfig:   &tls.Config{Certificates: []tls.Certificate{*certificate}, MinVersion: tls.VersionTLS12},
		ConnContext: withConn,
		ErrorLog:    quiet,
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errors.Join(http.ErrServerClosed, l.Close())
	}
	p.servers = append(p.servers, server)
	// A listener that fails shows as an operator that cannot connect.
	go func() { _ = server.ServeTLS(&socket{Listener: l, listener: listener}, "", "") }()
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.ca.Certificate[0]}), nil
}

// InFlight is how many requests await their reply, watches and streams aside.
func (p *Proxy) InFlight() int { return int(p.inFlight.Load()) }

// Close ends every connection. Nothing is recorded once it has returned.
func (p *Proxy) Close() error {
	p.mu.Lock()
	p.closed = true
	servers := p.servers
	p.servers = nil
	for _, listener := range p.listeners {
		listener.close()
	}
	p.mu.Unlock()

	var errs []error
	for _, server := range servers {
		if err := server.Close(); !errors.Is(err, net.ErrClosed) {
			errs = append(errs, err)
		}
	}
	p.serving.Lock()
	defer p.serving.Unlock()
	p.upstream.close()
	return errors.Join(errs...)
}

func (p *Proxy) listener(operator string) *listener {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.listeners[operator] == nil {
		p.listeners[operator] = newListener(operator)
	}
	return p.listeners[operator]
}
