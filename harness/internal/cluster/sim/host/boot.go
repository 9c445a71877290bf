package host

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"

	"github.com/seatrial/seatrial/harness/internal/cluster/sim/container"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/controlplane"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/kubelet"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/network"
)

// Boot starts the cluster, and returns once its nodes are Ready. The controllers
// may still be starting.
func (h *Host) Boot(order Order, started *Started) (err error) {
	h.booting.Lock()
	defer h.booting.Unlock()
	h.network = network.OnHost()
	if order.NoNamespaces == "" {
		if h.network, err = h.isolate(); err != nil {
			started.Refused = err.Error()
			return nil
		}
	}
	if h.offline = order.Offline; order.Probe {
		return nil
	}
	if err := h.startControlPlane(order); err != nil {
		return err
	}
	started.Credentials = h.plane.Credentials
	return errors.Join(h.startNodes(order), context.Cause(h.health))
}

func (h *Host) isolate() (*network.Network, error) {
	for path, content := range map[string]string{"/etc/resolv.conf": network.ResolvConf(""), "/etc/nsswitch.conf": network.NSSwitch} {
		if err := container.Replace(path, content, filepath.Join(h.dir, filepath.Base(path))); err != nil {
			return nil, err
		}
	}
	return network.Isolate()
}

func (h *Host) startControlPlane(order Order) error {
	address, err := h.apiAddress()
	if err != nil {
		return err
	}
	tunnel, err := h.startTunnel()
	if err != nil {
		return err
	}
	h.plane, err = controlplane.New(controlplane.Config{
		Programs: order.Programs, Minor: order.Minor, Dir: h.dir, LogDir: order.LogDir, CacheDir: order.CacheDir,
		Address: address, Services: h.network.Services, Tunnel: tunnel, Processors: order.Processors, Lasting: order.Lasting, CRDs: order.CRDs, Fail: h.fail,
	})
	if err != nil {
		return err
	}
	h.toAPIServer = func(net.Conn) (net.Conn, error) { return net.Dial("tcp", address.String()) }
	go network.Relay(h.front, h.toAPIServer)
	if h.network.IsIsolated() {
		// The same kubeconfig then serves inside and out.
		inside, err := net.Listen("tcp", h.front.Addr().String())
		if err != nil {
			return err
		}
		go network.Relay(inside, h.toAPIServer)
	}
	return h.plane.Start(h.health)
}

func (h *Host) startTunnel() (url string, err error) {
	if h.network.IsIsolated() {
		return "", nil
	}
	listener, err := net.Listen("tcp", netip.AddrPortFrom(h.network.Control, 0).String())
	if err != nil {
		return "", err
	}
	go http.Serve(listener, http.HandlerFunc(h.network.Tunnel)) //nolint:errcheck // it ends with the process
	return "http://" + listener.Addr().String(), nil
}

func (h *Host) apiAddress() (netip.AddrPort, error) {
	if h.network.IsIsolated() {
		return netip.AddrPortFrom(h.network.Control, 6443), nil
	}
	free, err := net.Listen("tcp", netip.AddrPortFrom(h.network.Control, 0).String())
	if err != nil {
		return netip.AddrPort{}, err
	}
	return netip.AddrPortFrom(h.network.Control, uint16(free.Addr().(*net.TCPAddr).Port)), free.Close()
}

func (h *Host) startNodes(order Order) error {
	client, err := kubernetes.NewForConfig(h.plane.Client(controlplane.Kubelet))
	if err != nil {
		return err
	}
	certificate, err := h.plane.Server.TLS()
	if err != nil {
		return err
	}
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(h.plane.CA.Cert)
	factory := informers.NewSharedInformerFactory(client, 0)
	h.kubelet, err = kubelet.New(h.ctx, kubelet.Config{
		Client: client, Network: h.network, Images: order.Images, Dir: h.dir, Fail: h.fail,
		NoNamespaces: order.NoNamespaces, StartLocal: h.startOnHost,
		TLS: &tls.Config{Certificates: []tls.Certificate{certificate}, ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert},
	}, factory)
	if err != nil {
		return err
	}
	if err := h.network.Serve(h.ctx, factory); err != nil {
		return err
	}
	if err := h.awaitNamespace(client, corev1.NamespaceNodeLease); err != nil {
		return err
	}
	if err := h.kubelet.Register(h.ctx, order.Nodes); err != nil {
		return err
	}
	factory.Start(h.ctx.Done())
	return h.awaitNamespace(client, corev1.NamespaceDefault)
}

// awaitNamespace covers the moment in which a ready API server still lacks its own.
func (h *Host) awaitNamespace(client kubernetes.Interface, name string) error {
	err := wait.PollUntilContextTimeout(h.health, 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		_, err := client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
		return err == nil, nil
	})
	if err != nil {
		return fmt.Errorf("wait for namespace %s: %w", name, err)
	}
	return nil
}
