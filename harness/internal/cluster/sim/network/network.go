// Package network is a simulated cluster's pod network, Services and DNS.
//
// In the middle is the fabric, a network namespace that routes between the
// others and holds the addresses of Services and stubs. Each pod with a process
// has a namespace of its own, joined to the fabric by a veth pair. So has the
// control plane, which shares its namespace with this process. No link leads
// anywhere else.
package network

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"sync"
)

// Domain is the cluster's DNS domain.
const Domain = "cluster.local"

// Plan is a cluster's addresses.
type Plan struct {
	// Control is the address of the API server and of the harness's listeners.
	Control        netip.Addr
	Pods, Services netip.Prefix
}

var (
	// Isolated is the plan inside namespaces. Its ranges are kind's.
	Isolated = Plan{
		Control:  netip.MustParseAddr("10.240.0.1"),
		Pods:     netip.MustParsePrefix("10.244.0.0/16"),
		Services: netip.MustParsePrefix("10.96.0.0/16"),
	}
	// Shared is the plan on the host's own network. EndpointSlices refuse
	// loopback, so pods get multicast addresses, to which no kernel opens a TCP
	// connection.
	Shared = Plan{
		Control:  netip.MustParseAddr("127.0.0.1"),
		Pods:     netip.MustParsePrefix("239.244.0.0/16"),
		Services: netip.MustParsePrefix("127.96.0.0/16"),
	}

	nodes      = netip.MustParsePrefix("10.240.0.0/16")
	nameserver = netip.MustParseAddr("10.96.0.10")
)

// Network is one cluster's network.
type Network struct {
	Plan

	// fabric is nil on the host's own network.
	fabric *Namespace
	proxy  *proxy

	mu    sync.Mutex
	last  netip.Addr
	inUse map[netip.Addr]bool
	// On the host's own network, local are the pods that have processes.
	local     map[netip.Addr]bool
	directory directory
}

// OnHost returns a network whose addresses lead nowhere.
func OnHost() *Network { return newNetwork(Shared, nil) }

func newNetwork(plan Plan, fabric *Namespace) *Network {
	return &Network{Plan: plan, fabric: fabric, last: plan.Pods.Addr(), inUse: map[netip.Addr]bool{}, local: map[netip.Addr]bool{}}
}

// IsIsolated reports whether pods can have processes and be reached.
func (n *Network) IsIsolated() bool { return n.fabric != nil }

// NodeAddress is the address of the i-th node.
func (n *Network) NodeAddress(i int) netip.Addr {
	address := n.Control
	if n.IsIsolated() {
		for range i + 1 {
			address = address.Next()
		}
	}
	return address
}

// Attachment is a pod's place in the network.
type Attachment struct {
	Address netip.Addr
	// Namespace is the pod's own, or nil for a pod without processes.
	Namespace *Namespace

	network *Network
}

// Attach gives a pod an address, and if private a namespace.
func (n *Network) Attach(private bool) (*Attachment, error) {
	address, err := n.allocate()
	if err != nil {
		return nil, err
	}
	a := &Attachment{Address: address, network: n}
	if n.IsIsolated() {
		err = a.connect(private)
	} else {
		n.mu.Lock()
		n.local[address] = private
		n.mu.Unlock()
	}
	if err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

// allocate goes round the range, so that a new pod is not taken for an old one.
func (n *Network) allocate() (netip.Addr, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for range 1 << (32 - n.Pods.Bits()) {
		if n.last = n.last.Next(); !n.Pods.Contains(n.last) {
			n.last = n.Pods.Addr()
		}
		if host := n.last.As4()[3]; host > 1 && host < 255 && !n.inUse[n.last] {
			n.inUse[n.last] = true
			return n.last, nil
		}
	}
	return netip.Addr{}, errors.New("no pod address is free")
}

// Listen listens on a TCP port of the pod.
func (a *Attachment) Listen(port int) (net.Listener, error) {
	if a.Namespace != nil {
		return a.Namespace.listen(netip.AddrPortFrom(netip.IPv4Unspecified(), uint16(port)))
	}
	return a.network.fabric.listen(netip.AddrPortFrom(a.Address, uint16(port)))
}

// Dial connects to a TCP port from within the pod.
func (a *Attachment) Dial(ctx context.Context, port int) (net.Conn, error) {
	from, to := a.network.fabric, a.Address
	if a.Namespace != nil {
		from, to = a.Namespace, netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return from.dial(ctx, &net.Dialer{}, "tcp4", netip.AddrPortFrom(to, uint16(port)))
}

// Close gives the address back.
func (a *Attachment) Close() {
	if a.network.IsIsolated() {
		a.disconnect()
	}
	a.network.mu.Lock()
	defer a.network.mu.Unlock()
	delete(a.network.inUse, a.Address)
	delete(a.network.local, a.Address)
}

func (ns *Namespace) listen(address netip.AddrPort) (l net.Listener, err error) {
	err = ns.Do(func() error {
		l, err = net.Listen("tcp4", address.String())
		return err
	})
	return l, err
}

func (ns *Namespace) listenUDP(address netip.AddrPort) (conn *net.UDPConn, err error) {
	err = ns.Do(func() error {
		conn, err = net.ListenUDP("udp4", net.UDPAddrFromAddrPort(address))
		return err
	})
	return conn, err
}

func (ns *Namespace) dial(ctx context.Context, dialer *net.Dialer, network string, to netip.AddrPort) (conn net.Conn, err error) {
	err = ns.Do(func() error {
		conn, err = dialer.DialContext(ctx, network, to.String())
		return err
	})
	return conn, err
}
