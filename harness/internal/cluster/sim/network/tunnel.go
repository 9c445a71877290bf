package network

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"

	"k8s.io/client-go/tools/cache"
)

// Tunnel is the API server's HTTPS proxy on the host's own network. It leads to
// the ports, on loopback, of the pods that run as local processes.
func (n *Network) Tunnel(w http.ResponseWriter, r *http.Request) {
	target, err := n.localPort(r.Host)
	var backend net.Conn
	if err == nil {
		backend, err = new(net.Dialer).DialContext(r.Context(), "tcp", target.String())
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		_ = backend.Close()
		return
	}
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	Splice(client, backend)
}

// localPort takes a pod's address, or a Service's name as a webhook has it.
func (n *Network) localPort(address string) (netip.AddrPort, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	candidates := n.directory.named(address)
	if pod, err := netip.ParseAddrPort(address); err == nil {
		candidates = append(candidates, pod)
	}
	for _, pod := range candidates {
		if n.local[pod.Addr()] {
			return netip.AddrPortFrom(n.Control, pod.Port()), nil
		}
	}
	return netip.AddrPort{}, fmt.Errorf("no local process serves %s", address)
}

// named returns the backends of NAME.NAMESPACE.svc:PORT.
func (d directory) named(address string) []netip.AddrPort {
	host, port, _ := net.SplitHostPort(address)
	labels := strings.Split(host, ".")
	if len(labels) < 3 || labels[2] != "svc" || d.services == nil {
		return nil
	}
	service, err := d.services.Services(labels[1]).Get(labels[0])
	if err != nil {
		return nil
	}
	for _, declared := range service.Spec.Ports {
		if strconv.Itoa(int(declared.Port)) == port {
			return d.backends(cache.MetaObjectToName(service), declared.Name)
		}
	}
	return nil
}
