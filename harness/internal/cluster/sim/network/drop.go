package network

import (
	"net/netip"
	"slices"
)

// flow is the packets from some addresses to others. An empty side is anywhere.
type flow struct{ from, to []netip.Addr }

// Drop loses a share of the packets from some pods to others, until undo. An
// empty side means anywhere.
func (n *Network) Drop(from, to []netip.Addr, percent float64) (undo func() error, err error) {
	if len(from) == 0 || len(to) == 0 {
		return n.fabric.drop([]flow{{from, to}}, percent)
	}
	flows := []flow{{withAliases(from), withAliases(to)}}
	if percent >= 100 {
		// The proxy accepts before it dials. Where no backend can be reached, the
		// handshake itself must fail, as it does with kube-proxy.
		if services := n.proxy.servedOnlyBy(to); len(services) > 0 {
			flows = append(flows, flow{from, services})
		}
		if services := n.proxy.servedOnlyBy(from); len(services) > 0 {
			flows = append(flows, flow{services, to})
		}
	}
	return n.fabric.drop(flows, percent)
}

// alias is the address from which the proxy dials on behalf of a client, so
// that a packet still tells whose it is: 10.245.x.y for 10.244.x.y.
func alias(client netip.Addr) netip.Addr {
	bytes := client.As4()
	bytes[1] |= 1
	return netip.AddrFrom4(bytes)
}

func withAliases(addresses []netip.Addr) []netip.Addr {
	all := slices.Clone(addresses)
	for _, address := range addresses {
		all = append(all, alias(address))
	}
	return all
}
