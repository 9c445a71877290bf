package existing

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

var namespaces = corev1.SchemeGroupVersion.WithResource("namespaces")

// maxOwners bounds the walk up owner references, which may form a cycle.
const maxOwners = 8

type object = cluster.Object

// entries are all that it takes to clean up after a run.
type entries struct {
	// Created is in order. What lies in the run's namespaces goes with those, and is not listed.
	Created []object `json:"created,omitempty"`
	// Finalizers are those that the run's operators have added.
	Finalizers []string  `json:"finalizers,omitempty"`
	Mentioned  []mention `json:"mentioned,omitempty"`
}

// mention is an object that is named, but not deleted.
type mention struct {
	Object object `json:"object"`
	Why    string `json:"why"`
}

// ledger is what a run has created.
type ledger struct {
	client  *kube.Client
	writing sync.WaitGroup
	// changed wakes whoever saves the entries.
	changed chan struct{}

	mu               sync.Mutex
	closed           bool
	entries          entries
	uids             sets.Set[types.UID]
	namespaces, crds sets.Set[string]
	written          map[schema.GroupResource]bool
	created          func(types.UID)
}

func newLedger(client *kube.Client, earlier entries) *ledger {
	l := &ledger{
		client: client, changed: make(chan struct{}, 1), entries: entries{Finalizers: earlier.Finalizers, Mentioned: earlier.Mentioned},
		uids: sets.New[types.UID](), namespaces: sets.New[string](), crds: sets.New[string](),
		written: map[schema.GroupResource]bool{}, created: func(types.UID) {},
	}
	for _, o := range earlier.Created {
		l.Adopt(o)
	}
	return l
}

func (l *ledger) OnCreate(created func(types.UID)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.created = created
}

func (l *ledger) Wrote(resource schema.GroupResource) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.written[resource]
}

func (l *ledger) Adopt(o object) {
	l.edit(func(e *entries) {
		if l.uids.Has(o.UID) {
			return
		}
		e.Created = append(e.Created, o)
		l.uids.Insert(o.UID)
		switch o.Resource {
		case namespaces:
			l.namespaces.Insert(o.Name)
		case kube.CRDs:
			l.crds.Insert(o.Name)
		}
	})
}

func (l *ledger) Mention(o object, why string) {
	l.edit(func(e *entries) {
		if !slices.Contains(e.Mentioned, mention{o, why}) {
			e.Mentioned = append(e.Mentioned, mention{o, why})
		}
	})
}

// note is Adopt for what the run itself has created.
func (l *ledger) note(o object) {
	l.Adopt(o)
	l.mu.Lock()
	created := l.created
	l.mu.Unlock()
	created(o.UID)
}

func (l *ledger) noteWrite(resource schema.GroupResource) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.written[resource] = true
}

func (l *ledger) edit(change func(*entries)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.entries)
	select {
	case l.changed <- struct{}{}:
	default:
	}
}

func (l *ledger) read() entries {
	l.mu.Lock()
	defer l.mu.Unlock()
	return entries{slices.Clone(l.entries.Created), slices.Clone(l.entries.Finalizers), slices.Clone(l.entries.Mentioned)}
}

// begin announces a write that may create something, unless the ledger is closed.
func (l *ledger) begin() (done func(), open bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.closed {
		l.writing.Add(1)
	}
	return l.writing.Done, !l.closed
}

// close waits for the writes under way. It reports whether the ledger was open.
func (l *ledger) close() bool {
	l.mu.Lock()
	wasOpen := !l.closed
	l.closed = true
	l.mu.Unlock()
	l.writing.Wait()
	return wasOpen
}

// covers reports whether the run has created o, or the namespace that it is in.
func (l *ledger) covers(o object) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.namespaces.Has(o.Namespace) || l.uids.Has(o.UID)
}

// defines reports whether the run has created the CRD of a resource.
func (l *ledger) defines(resource schema.GroupResource) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.crds.Has(resource.String())
}

// mayChange reports whether o does not exist yet, or is the run's.
func (l *ledger) mayChange(ctx context.Context, o object) (bool, error) {
	if l.covers(o) || o.Name == "" {
		return l.covers(o), nil
	}
	live, err := l.get(ctx, o)
	if live == nil {
		return err == nil, err
	}
	return l.owns(ctx, o.Resource, live)
}

// owns reports whether an object is the run's, or is controlled or solely owned by something that is.
func (l *ledger) owns(ctx context.Context, resource schema.GroupVersionResource, live *unstructured.Unstructured) (bool, error) {
	o := objectOf(resource, live)
	for range maxOwners {
		owner := metav1.GetControllerOf(live)
		if owners := live.GetOwnerReferences(); len(owners) == 1 {
			owner = &owners[0]
		}
		if l.covers(o) || owner == nil {
			return l.covers(o), nil
		}
		mapping, err := l.client.Mapping(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind))
		if meta.IsNoMatchError(err) {
			return l.covers(object{UID: owner.UID}), nil
		} else if err != nil {
			return false, err
		}
		o = object{Resource: mapping.Resource, Namespace: l.client.NamespaceOf(mapping, o.Namespace), Name: owner.Name, UID: owner.UID}
		if live, err = l.get(ctx, o); live == nil {
			return l.covers(o), err
		}
	}
	return false, nil
}

func objectOf(resource schema.GroupVersionResource, live *unstructured.Unstructured) object {
	return object{Resource: resource, Namespace: live.GetNamespace(), Name: live.GetName(), UID: live.GetUID()}
}

// get returns nil if o is gone, or another object has taken its name.
func (l *ledger) get(ctx context.Context, o object) (*unstructured.Unstructured, error) {
	live, err := l.resource(o).Get(ctx, o.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, err
	case o.UID != "" && o.UID != live.GetUID():
		return nil, nil
	}
	return live, nil
}

func (l *ledger) resource(o object) dynamic.ResourceInterface {
	return l.client.Dynamic.Resource(o.Resource).Namespace(o.Namespace)
}
