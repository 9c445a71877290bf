package existing

import (
	"context"
	"path"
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

	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

var namespaces = corev1.SchemeGroupVersion.WithResource("namespaces")

// maxOwners bounds the walk up owner references, which may form a cycle.
const maxOwners = 8

// object is one object, or without a name all of a resource.
type object struct {
	resource        schema.GroupVersionResource
	namespace, name string
	uid             types.UID
}

func (o object) String() string {
	if o.namespace == "" {
		return path.Join(o.resource.Resource, o.name)
	}
	return path.Join(o.resource.Resource, o.name) + " in namespace " + o.namespace
}

// ledger is what a run created. What lies in its namespaces, or is of its CRDs,
// goes with those and is not listed.
type ledger struct {
	client  *kube.Client
	writing sync.WaitGroup

	mu               sync.Mutex
	closed           bool
	created          []object
	uids             sets.Set[types.UID]
	namespaces, crds sets.Set[string]
}

func newLedger(client *kube.Client) *ledger {
	return &ledger{client: client, uids: sets.New[types.UID](), namespaces: sets.New[string](), crds: sets.New[string]()}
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

// close waits for the writes under way, and hands over all that was created.
func (l *ledger) close() []object {
	l.mu.Lock()
	l.closed = true
	l.mu.Unlock()
	l.writing.Wait()
	l.mu.Lock()
	defer l.mu.Unlock()
	created := l.created
	l.created = nil
	return created
}

func (l *ledger) note(o object) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.created = append(l.created, o)
	l.uids.Insert(o.uid)
	switch o.resource {
	case namespaces:
		l.namespaces.Insert(o.name)
	case kube.CRDs:
		l.crds.Insert(o.name)
	}
}

func (l *ledger) covers(o object) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.namespaces.Has(o.namespace) || l.crds.Has(o.resource.GroupResource().String()) || l.uids.Has(o.uid)
}

// mayChange reports whether o does not exist yet, is the run's, or is
// controlled by something that is.
func (l *ledger) mayChange(ctx context.Context, o object) (bool, error) {
	if l.covers(o) || o.name == "" {
		return l.covers(o), nil
	}
	live, err := l.get(ctx, o)
	if live == nil {
		return err == nil, err
	}
	for range maxOwners {
		o.uid = live.GetUID()
		owner := metav1.GetControllerOf(live)
		if l.covers(o) || owner == nil {
			return l.covers(o), nil
		}
		mapping, err := l.client.Mapping(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind))
		if meta.IsNoMatchError(err) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		o = object{mapping.Resource, l.client.NamespaceOf(mapping, o.namespace), owner.Name, owner.UID}
		if live, err = l.get(ctx, o); live == nil {
			return l.covers(o), err
		}
	}
	return false, nil
}

// get returns nil if o is gone, or another object has taken its name.
func (l *ledger) get(ctx context.Context, o object) (*unstructured.Unstructured, error) {
	live, err := l.resource(o).Get(ctx, o.name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, err
	case o.uid != "" && o.uid != live.GetUID():
		return nil, nil
	}
	return live, nil
}

func (l *ledger) resource(o object) dynamic.ResourceInterface {
	return l.client.Dynamic.Resource(o.resource).Namespace(o.namespace)
}
