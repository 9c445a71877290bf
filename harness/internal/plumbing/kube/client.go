// Package kube is the harness's own client of a cluster.
package kube

import (
	"fmt"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
)

// Manager is the field manager of the harness's writes.
const Manager = "seatrial"

// StubCannotAnswer is the reason of an Event on a pod whose stub was asked
// something that the scenario gives it no answer to.
const StubCannotAnswer = "StubCannotAnswer"

// StubCannotSpeak is in the message of such an Event if the client got no answer that it could read.
const StubCannotSpeak = "cannot speak the protocol"

// OperatorLabel is on the pods of an operator under test, with its name.
const OperatorLabel = "seatrial.dev/operator"

// Client is an administrator's client, with no rate limit.
type Client struct {
	kubernetes.Interface

	Config  *rest.Config
	Dynamic dynamic.Interface
	// Namespace is the run's own, where objects go by default.
	Namespace string

	discovery discovery.CachedDiscoveryInterface
	mapper    *restmapper.DeferredDiscoveryRESTMapper
	// spellings holds what Resolve has found with the mapper as it is. A search
	// of all kinds takes longer than most requests.
	spellings sync.Map
}

// New returns a client whose default namespace is namespace.
func New(config *rest.Config, namespace string) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	config.UserAgent = Manager
	config.WarningHandler = rest.NoWarnings{}
	typed, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	untyped, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	cached := memory.NewMemCacheClient(typed.Discovery())
	return &Client{
		Interface: typed, Config: config, Dynamic: untyped, Namespace: namespace,
		discovery: cached, mapper: restmapper.NewDeferredDiscoveryRESTMapper(cached),
	}, nil
}

// Mapping returns the resource of a kind, and looks again for one it does not know.
func (c *Client) Mapping(gvk schema.GroupVersionKind) (*meta.RESTMapping, error) {
	return c.freshly(func() (*meta.RESTMapping, error) { return c.mapper.RESTMapping(gvk.GroupKind(), gvk.Version) })
}

// Resolve returns the resource of a kind that is spelt in any way that kubectl accepts.
func (c *Client) Resolve(kind string) (*meta.RESTMapping, error) {
	if known, ok := c.spellings.Load(kind); ok {
		return known.(*meta.RESTMapping), nil
	}
	mapping, err := c.freshly(func() (*meta.RESTMapping, error) {
		mapper := restmapper.NewShortcutExpander(c.mapper, c.discovery, nil)
		versioned, resource := schema.ParseResourceArg(strings.ToLower(kind))
		gvk, err := mapper.KindFor(resource.WithVersion(""))
		if err != nil && versioned != nil {
			gvk, err = mapper.KindFor(*versioned)
		}
		if err != nil {
			return nil, err
		}
		return mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
	})
	if err != nil {
		return nil, fmt.Errorf("kind %q: %w", kind, err)
	}
	c.spellings.Store(kind, mapping)
	return mapping, nil
}

func (c *Client) freshly(find func() (*meta.RESTMapping, error)) (*meta.RESTMapping, error) {
	mapping, err := find()
	if meta.IsNoMatchError(err) {
		c.mapper.Reset()
		c.spellings.Clear()
		return find()
	}
	return mapping, err
}

// Resource returns the client of a resource. An empty namespace means the run's.
func (c *Client) Resource(mapping *meta.RESTMapping, namespace string) dynamic.ResourceInterface {
	return c.Dynamic.Resource(mapping.Resource).Namespace(c.NamespaceOf(mapping, namespace))
}

// NamespaceOf is where an object of a resource goes if its file says namespace.
func (c *Client) NamespaceOf(mapping *meta.RESTMapping, namespace string) string {
	switch {
	case mapping.Scope.Name() == meta.RESTScopeNameRoot:
		return ""
	case namespace == "":
		return c.Namespace
	default:
		return namespace
	}
}
