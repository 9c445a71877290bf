package network

import (
	"cmp"
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
)

// records are all that the Kubernetes DNS specification gives a name, but for
// reverse look-ups.
func (d directory) records(name dnsmessage.Name) []dnsmessage.Resource {
	inside, ok := strings.CutSuffix(strings.ToLower(name.String()), "."+Domain+".")
	labels := strings.Split(inside, ".")
	if !ok || len(labels) < 3 {
		return nil
	}
	last := len(labels) - 1
	prefix, first, namespace, zone := labels[:last-2], labels[last-2], labels[last-1], labels[last]
	if address, err := netip.ParseAddr(strings.ReplaceAll(first, "-", ".")); err == nil && address.Is4() && zone == "pod" {
		return []dnsmessage.Resource{recordA(name, address)}
	}
	service, err := d.services.Services(namespace).Get(first)
	if err != nil || zone != "svc" {
		return nil
	}
	switch {
	case service.Spec.Type == corev1.ServiceTypeExternalName:
		return d.external(name, service.Spec.ExternalName)
	case len(prefix) == 2:
		return d.ports(name, service, prefix[0]+"."+prefix[1])
	}
	if address, err := netip.ParseAddr(service.Spec.ClusterIP); err == nil && len(prefix) == 0 {
		return append(d.ports(name, service, ""), recordA(name, address))
	}
	var records []dnsmessage.Resource
	if len(prefix) == 0 {
		records = d.ports(name, service, "")
	}
	for _, e := range d.endpoints(cache.MetaObjectToName(service), false) {
		if len(prefix) == 0 || len(prefix) == 1 && prefix[0] == e.label() {
			records = append(records, recordA(name, e.address))
		}
	}
	return records
}

// external follows an alias one step, which keeps a loop of them harmless.
func (d directory) external(name dnsmessage.Name, to string) []dnsmessage.Resource {
	target, err := dnsmessage.NewName(strings.TrimSuffix(to, ".") + ".")
	if err != nil {
		return nil
	}
	records := []dnsmessage.Resource{record(name, dnsmessage.TypeCNAME, &dnsmessage.CNAMEResource{CNAME: target})}
	if d.aliased {
		return records
	}
	d.aliased = true
	return append(records, d.records(target)...)
}

// ports are the SRV records of the port that is spelt _name._protocol, or of all.
func (d directory) ports(name dnsmessage.Name, service *corev1.Service, spelt string) []dnsmessage.Resource {
	var records []dnsmessage.Resource
	add := func(host string, port uint16) {
		if target, err := dnsmessage.NewName(host + service.Name + "." + service.Namespace + ".svc." + Domain + "."); err == nil {
			records = append(records, record(name, dnsmessage.TypeSRV, &dnsmessage.SRVResource{Weight: 100, Port: port, Target: target}))
		}
	}
	for _, port := range service.Spec.Ports {
		if spelt != "" && !strings.EqualFold(spelt, "_"+port.Name+"._"+string(port.Protocol)) {
			continue
		}
		if service.Spec.ClusterIP != corev1.ClusterIPNone {
			add("", uint16(port.Port))
			continue
		}
		for _, e := range d.endpoints(cache.MetaObjectToName(service), false) {
			if number, ok := e.port(port.Name); ok {
				add(e.label()+".", number)
			}
		}
	}
	return records
}

func (e endpoint) label() string {
	return cmp.Or(e.hostname, strings.ReplaceAll(e.address.String(), ".", "-"))
}

func recordA(name dnsmessage.Name, address netip.Addr) dnsmessage.Resource {
	return record(name, dnsmessage.TypeA, &dnsmessage.AResource{A: address.As4()})
}

func record(name dnsmessage.Name, kind dnsmessage.Type, body dnsmessage.ResourceBody) dnsmessage.Resource {
	return dnsmessage.Resource{Header: dnsmessage.ResourceHeader{Name: name, Type: kind, Class: dnsmessage.ClassINET, TTL: 1}, Body: body}
}
