package proxy

import (
	"crypto/tls"
	"net/http"
	"net/url"
	"sync"

	"k8s.io/client-go/rest"
)

// upstream is the API server, reached with no credentials of the harness's.
type upstream struct {
	url *url.URL
	// An upgrade needs HTTP/1.1, and net/http knows that only of WebSocket.
	plain, upgrades *http.Transport
}

func newUpstream(config *rest.Config) (*upstream, error) {
	config = rest.AnonymousClientConfig(config)
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	trust, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, err
	}
	if trust == nil {
		trust = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	trust.NextProtos = nil
	transport := func(http2 bool) *http.Transport {
		t := &http.Transport{
			Proxy: config.Proxy, DialContext: config.Dial, TLSClientConfig: trust.Clone(),
			DisableCompression: true, MaxIdleConnsPerHost: maxInFlight, Protocols: &http.Protocols{},
		}
		t.Protocols.SetHTTP1(true)
		t.Protocols.SetHTTP2(http2)
		return t
	}
	return &upstream{url: server, plain: transport(true), upgrades: transport(false)}, nil
}

func (u *upstream) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Header.Get("Upgrade") != "" {
		return u.upgrades.RoundTrip(r)
	}
	return u.plain.RoundTrip(r)
}

func (u *upstream) close() {
	u.plain.CloseIdleConnections()
	u.upgrades.CloseIdleConnections()
}

// buffers spares each reply an allocation of its own copy buffer.
type buffers struct{ pool sync.Pool }

type buffer [32 << 10]byte

func (b *buffers) Get() []byte {
	if free, ok := b.pool.Get().(*buffer); ok {
		return free[:]
	}
	return new(buffer)[:]
}

func (b *buffers) Put(used []byte) { b.pool.Put((*buffer)(used)) }
