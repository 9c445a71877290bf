package network

import (
	"bytes"
	"fmt"
	"net"
	"net/netip"
	"os"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// gateway is the fabric's address on every link.
var gateway = netip.MustParseAddr("169.254.1.1")

// Isolate builds the fabric and joins this process to it. The process must be
// alone in a new network namespace.
func Isolate() (*Network, error) {
	control, err := currentNamespace()
	if err != nil {
		return nil, fmt.Errorf("set up loopback: %w", err)
	}
	fabric, err := newNamespace()
	if err != nil {
		return nil, err
	}
	if err := fabric.Do(forward); err != nil {
		return nil, err
	}
	for _, route := range []struct {
		ns     *Namespace
		prefix netip.Prefix
	}{{control, nodes}, {fabric, Isolated.Services}, {fabric, relayed(Isolated.Pods)}, {fabric, relayed(nodes)}} {
		if err := route.ns.links.RouteAdd(local(route.prefix)); err != nil {
			return nil, fmt.Errorf("route %s: %w", route.prefix, err)
		}
	}
	if err := join(fabric, control, Isolated.Control, nodes); err != nil {
		return nil, fmt.Errorf("make a veth pair: %w", err)
	}
	return newNetwork(Isolated, fabric), nil
}

// forward reads first, because a container's /proc/sys may be read-only.
func forward() error {
	const setting = "/proc/sys/net/ipv4/ip_forward"
	if value, _ := os.ReadFile(setting); bytes.HasPrefix(value, []byte("1")) {
		return nil
	}
	return os.WriteFile(setting, []byte("1"), 0)
}

// join links ns to the fabric, which then sends it all that is for behind.
func join(fabric, ns *Namespace, address netip.Addr, behind netip.Prefix) error {
	outer := &netlink.Veth{LinkAttrs: netlink.NewLinkAttrs(), PeerName: "eth0", PeerNamespace: netlink.NsFd(ns.file.Fd())}
	outer.Name = linkName(address)
	if err := fabric.links.LinkAdd(outer); err != nil {
		return err
	}
	inner, err := ns.links.LinkByName(outer.PeerName)
	if err != nil {
		return err
	}
	if err := fabric.raise(outer, gateway, behind); err != nil {
		return err
	}
	if err := ns.raise(inner, address, single(gateway)); err != nil {
		return err
	}
	return ns.links.RouteAdd(&netlink.Route{LinkIndex: inner.Attrs().Index, Gw: gateway.AsSlice()})
}

func (ns *Namespace) raise(link netlink.Link, address netip.Addr, neighbours netip.Prefix) error {
	if err := ns.links.AddrAdd(link, &netlink.Addr{IPNet: ipNet(single(address))}); err != nil {
		return err
	}
	if err := ns.links.LinkSetUp(link); err != nil {
		return err
	}
	return ns.links.RouteAdd(&netlink.Route{LinkIndex: link.Attrs().Index, Dst: ipNet(neighbours), Scope: netlink.SCOPE_LINK})
}

func (a *Attachment) connect(private bool) (err error) {
	fabric := a.network.fabric
	if !private {
		return fabric.links.RouteAdd(local(single(a.Address)))
	}
	if a.Namespace, err = newNamespace(); err != nil {
		return err
	}
	return join(fabric, a.Namespace, a.Address, single(a.Address))
}

// disconnect ignores errors: it also clears up after a connect that failed.
func (a *Attachment) disconnect() {
	if a.Namespace == nil {
		_ = a.network.fabric.links.RouteDel(local(single(a.Address)))
		return
	}
	a.Namespace.close() // the kernel removes the link with the namespace
}

// local is a route that makes a namespace answer for a whole range.
func local(prefix netip.Prefix) *netlink.Route {
	return &netlink.Route{
		LinkIndex: loopback().Attrs().Index, Dst: ipNet(prefix),
		Type: unix.RTN_LOCAL, Table: unix.RT_TABLE_LOCAL, Scope: netlink.SCOPE_HOST,
	}
}

func linkName(address netip.Addr) string { return fmt.Sprintf("veth%x", address.AsSlice()) }

func single(address netip.Addr) netip.Prefix { return netip.PrefixFrom(address, 32) }

func relayed(prefix netip.Prefix) netip.Prefix {
	return netip.PrefixFrom(alias(prefix.Addr()), prefix.Bits())
}

func ipNet(prefix netip.Prefix) *net.IPNet {
	return &net.IPNet{IP: prefix.Addr().AsSlice(), Mask: net.CIDRMask(prefix.Bits(), 32)}
}
