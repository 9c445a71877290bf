package network

import (
	"context"
	"errors"
	"io"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/client-go/informers"
	listers "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

const byService = "service"

// directory is the cluster's Services and their endpoints.
type directory struct {
	services listers.ServiceLister
	slices   cache.Indexer
	// aliased is set in the copy that follows an ExternalName.
	aliased bool
}

// Serve runs the Service proxy and DNS. The caller starts the informers.
func (n *Network) Serve(ctx context.Context, factory informers.SharedInformerFactory) error {
	services, slices := factory.Core().V1().Services(), factory.Discovery().V1().EndpointSlices().Informer()
	d := directory{services: services.Lister(), slices: slices.GetIndexer()}
	indexErr := slices.AddIndexers(cache.Indexers{byService: func(slice any) ([]string, error) {
		return []string{serviceOf(slice.(*discoveryv1.EndpointSlice)).String()}, nil
	}})
	if !n.IsIsolated() {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.directory = d
		return indexErr
	}
	n.proxy = &proxy{ctx: ctx, fabric: n.fabric, directory: d, open: map[cache.ObjectName]map[frontend]io.Closer{}}
	_, serviceErr := services.Informer().AddEventHandler(onChange(func(s *corev1.Service) { n.proxy.sync(cache.MetaObjectToName(s)) }))
	_, sliceErr := slices.AddEventHandler(onChange(func(s *discoveryv1.EndpointSlice) { n.proxy.sync(serviceOf(s)) }))
	return errors.Join(serviceErr, sliceErr, indexErr, d.serveDNS(n.fabric))
}

func onChange[T any](changed func(T)) cache.ResourceEventHandler {
	handle := func(object any) {
		if gone, ok := object.(cache.DeletedFinalStateUnknown); ok {
			object = gone.Obj
		}
		changed(object.(T))
	}
	return cache.ResourceEventHandlerFuncs{AddFunc: handle, DeleteFunc: handle, UpdateFunc: func(_, object any) { handle(object) }}
}

func serviceOf(slice *discoveryv1.EndpointSlice) cache.ObjectName {
	return cache.NewObjectName(slice.Namespace, slice.Labels[discoveryv1.LabelServiceName])
}

// endpoint is one address behind a Service.
type endpoint struct {
	address  netip.Addr
	hostname string
	ports    []discoveryv1.EndpointPort
}

// endpoints are the ready ones. With draining, a Service that has none falls
// back on those that are terminating but still serve.
func (d directory) endpoints(service cache.ObjectName, draining bool) []endpoint {
	var ready, serving []endpoint
	slices, _ := d.slices.ByIndex(byService, service.String()) // the index exists
	for _, object := range slices {
		slice := object.(*discoveryv1.EndpointSlice)
		for _, e := range slice.Endpoints {
			address, err := netip.ParseAddr(e.Addresses[0])
			if err != nil || !address.Is4() {
				continue
			}
			found := endpoint{address, ptr.Deref(e.Hostname, ""), slice.Ports}
			if ptr.Deref(e.Conditions.Ready, true) {
				ready = append(ready, found)
			} else if ptr.Deref(e.Conditions.Serving, false) {
				serving = append(serving, found)
			}
		}
	}
	if len(ready) == 0 && draining {
		return serving
	}
	return ready
}

func (e endpoint) port(name string) (uint16, bool) {
	for _, port := range e.ports {
		if ptr.Deref(port.Name, "") == name && port.Port != nil {
			return uint16(*port.Port), true
		}
	}
	return 0, false
}

// backends are where a connection to a Service's port may go.
func (d directory) backends(service cache.ObjectName, portName string) []netip.AddrPort {
	var backends []netip.AddrPort
	for _, e := range d.endpoints(service, true) {
		if port, ok := e.port(portName); ok {
			backends = append(backends, netip.AddrPortFrom(e.address, port))
		}
	}
	return backends
}
