package network

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
)

// proxy stands in for kube-proxy. It listens on a Service's port only while
// there is a backend, so that the kernel refuses connections otherwise.
type proxy struct {
	directory

	ctx    context.Context
	fabric *Namespace

	mu   sync.Mutex
	open map[cache.ObjectName]map[frontend]io.Closer
}

// frontend is one port of a Service.
type frontend struct {
	service  cache.ObjectName
	name     string
	protocol corev1.Protocol
	address  netip.AddrPort
}

func (p *proxy) sync(name cache.ObjectName) {
	p.mu.Lock()
	defer p.mu.Unlock()
	wanted, open := p.frontends(name), map[frontend]io.Closer{}
	for f, listener := range p.open[name] {
		if slices.Contains(wanted, f) {
			open[f] = listener
		} else {
			_ = listener.Close()
		}
	}
	for _, f := range wanted {
		if open[f] != nil {
			continue
		}
		listener, err := p.listen(f)
		if err != nil {
			slog.Error("a Service's port is not served", "service", name, "error", err)
			continue
		}
		open[f] = listener
	}
	if p.open[name] = open; len(open) == 0 {
		delete(p.open, name)
	}
}

func (p *proxy) frontends(name cache.ObjectName) []frontend {
	service, err := p.services.Services(name.Namespace).Get(name.Name)
	if err != nil {
		return nil
	}
	address, err := netip.ParseAddr(service.Spec.ClusterIP)
	if err != nil {
		return nil // headless
	}
	var frontends []frontend
	for _, port := range service.Spec.Ports {
		if port.Protocol != corev1.ProtocolSCTP && len(p.backends(name, port.Name)) > 0 {
			frontends = append(frontends, frontend{name, port.Name, port.Protocol, netip.AddrPortFrom(address, uint16(port.Port))})
		}
	}
	return frontends
}

func (p *proxy) listen(f frontend) (io.Closer, error) {
	if f.protocol == corev1.ProtocolUDP {
		conn, err := p.fabric.listenUDP(f.address)
		if err == nil {
			go p.relayUDP(f, conn)
		}
		return conn, err
	}
	listener, err := p.fabric.listen(f.address)
	if err == nil {
		go Relay(listener, func(client net.Conn) (net.Conn, error) {
			from := alias(client.RemoteAddr().(*net.TCPAddr).AddrPort().Addr())
			return p.dial(f, &net.TCPAddr{IP: from.AsSlice()})
		})
	}
	return listener, err
}

func (p *proxy) dial(f frontend, from net.Addr) (net.Conn, error) {
	backends := p.backends(f.service, f.name)
	if len(backends) == 0 {
		return nil, errors.New("no endpoint is ready")
	}
	dialer := &net.Dialer{LocalAddr: from, Timeout: time.Minute}
	return p.fabric.dial(p.ctx, dialer, from.Network()+"4", backends[rand.IntN(len(backends))])
}

// relayUDP keeps each client on one backend, until the backend has been silent
// for as long as conntrack would remember them.
func (p *proxy) relayUDP(f frontend, conn *net.UDPConn) {
	const idle, largest = 30 * time.Second, 1 << 16
	var sessions sync.Map
	packet := make([]byte, largest)
	for {
		n, client, err := conn.ReadFromUDPAddrPort(packet)
		if err != nil {
			return
		}
		if session, ok := sessions.Load(client); ok {
			_, _ = session.(net.Conn).Write(packet[:n])
			continue
		}
		backend, err := p.dial(f, &net.UDPAddr{IP: alias(client.Addr()).AsSlice()})
		if err != nil {
			continue
		}
		sessions.Store(client, backend)
		_, _ = backend.Write(packet[:n])
		go func() {
			defer backend.Close()
			defer sessions.Delete(client)
			for reply := make([]byte, largest); backend.SetReadDeadline(time.Now().Add(idle)) == nil; {
				n, err := backend.Read(reply)
				if err != nil {
					return
				}
				_, _ = conn.WriteToUDPAddrPort(reply[:n], client)
			}
		}()
	}
}

// servedOnlyBy returns the addresses of the Services with no other backends than pods.
func (p *proxy) servedOnlyBy(pods []netip.Addr) []netip.Addr {
	p.mu.Lock()
	defer p.mu.Unlock()
	var services []netip.Addr
	for name, frontends := range p.open {
		if slices.ContainsFunc(p.endpoints(name, true), func(e endpoint) bool { return !slices.Contains(pods, e.address) }) {
			continue
		}
		for f := range frontends {
			services = append(services, f.address.Addr())
			break
		}
	}
	return services
}
