package recorder

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/seatrial/seatrial/harness/internal/history"
)

// othersPause is the wait before a broken API that the run does not use is asked again.
const othersPause = 2 * time.Second

var errNotListed = errors.New("not listed yet")

// kind follows one resource. Only its own goroutine touches known and first,
// until stop has returned.
type kind struct {
	observer *Observer
	resource schema.GroupVersionResource
	known    map[types.UID]*unstructured.Unstructured
	// first is the type of change for what the next list finds anew.
	first history.ChangeType
	// old marks a kind that was there before the run.
	old  bool
	lost atomic.Pointer[error]
	// forbidden is set for good if a kind that was there from the start may not be watched.
	forbidden atomic.Bool
	answered  chan struct{}
	stop      func()
}

// follow starts to watch a resource. The caller holds o.mu.
func (o *Observer) follow(resource schema.GroupVersionResource, first history.ChangeType, known map[types.UID]*unstructured.Unstructured) *kind {
	if known == nil {
		known = map[types.UID]*unstructured.Unstructured{}
	}
	ctx, cancel := context.WithCancel(o.ctx)
	ended := make(chan struct{})
	k := &kind{
		observer: o, resource: resource, known: known, first: first, old: first == history.Existed, answered: make(chan struct{}),
		stop: func() { cancel(); <-ended },
	}
	k.lost.Store(&errNotListed)
	o.kinds[resource.GroupResource()] = k

	answer := sync.OnceFunc(func() { close(k.answered) })
	go func() {
		defer close(ended)
		defer answer()
		Follow(ctx, o.client.Dynamic.Resource(resource), metav1.ListOptions{}, func(u Update) bool {
			k.update(u)
			if answer(); u.Err != nil && k.old && !k.needed() {
				select {
				case <-ctx.Done():
				case <-time.After(othersPause):
				}
			}
			return true
		})
	}()
	return k
}

// needed reports whether the run can be judged only with this kind. On a shared
// cluster, somebody else's API may well be broken.
func (k *kind) needed() bool {
	scope := k.observer.scope
	return scope == nil || !isCustom(k.resource.Group) || scope.uses(k.resource.GroupResource())
}

func (k *kind) update(u Update) {
	switch {
	case u.Err != nil:
		k.lost.Store(&u.Err)
		if k.old && apierrors.IsForbidden(u.Err) {
			k.forbidden.Store(true)
		}
	case u.Listed != nil:
		k.replace(u.Listed.Items, k.first)
		k.first = history.Added
		k.lost.Store(nil)
	case u.Type == watch.Deleted:
		k.record(history.Deleted, u.Object)
	case u.Type == watch.Added:
		k.record(history.Added, u.Object)
	default:
		k.record(history.Modified, u.Object)
	}
}

// replace records how a list differs from what was known.
func (k *kind) replace(items []unstructured.Unstructured, anew history.ChangeType) {
	listed := make(map[types.UID]bool, len(items))
	for i := range items {
		listed[items[i].GetUID()] = true
	}
	for uid, obj := range k.known {
		if !listed[uid] {
			k.record(history.Deleted, obj.DeepCopy())
		}
	}
	for i := range items {
		obj := &items[i]
		switch old := k.known[obj.GetUID()]; {
		case old == nil:
			k.record(anew, obj)
		case old.GetResourceVersion() != obj.GetResourceVersion():
			k.record(history.Modified, obj)
		}
	}
}

// record takes over obj, which nobody may change afterwards.
func (k *kind) record(change history.ChangeType, obj *unstructured.Unstructured) {
	written := &history.Change{Type: change, Resource: k.resource.Resource, Manager: lastManager(obj), Object: obj}
	managedFields := objectsAt(obj, "metadata", "managedFields")
	unstructured.RemoveNestedField(obj.Object, "metadata", "managedFields")
	isCRD := k.resource.GroupResource() == crds
	if isCRD {
		trimSchemas(obj)
	}
	k.known[obj.GetUID()] = obj
	if k.observer.scope == nil {
		k.observer.history.Record(history.Record{Change: written})
	} else if !k.observer.scope.observe(k.resource, written, managersIn(managedFields)) && !isCRD {
		k.known[obj.GetUID()] = identity(obj) // a large cluster must not fill the memory
	}
	if change == history.Deleted {
		delete(k.known, obj.GetUID())
	}
	if isCRD {
		k.observer.defined(change, obj)
	}
}

// identity is as much of an object as it takes to compare lists.
func identity(obj *unstructured.Unstructured) *unstructured.Unstructured {
	bare := &unstructured.Unstructured{}
	bare.SetUID(obj.GetUID())
	bare.SetResourceVersion(obj.GetResourceVersion())
	return bare
}

func managersIn(managedFields []map[string]any) []string {
	managers := make([]string, len(managedFields))
	for i, entry := range managedFields {
		managers[i], _ = entry["manager"].(string)
	}
	return managers
}

// lastManager is the manager with the latest write. The times are whole
// seconds, so it names none where two managers share the latest.
func lastManager(obj *unstructured.Unstructured) string {
	var manager, latest string
	for _, entry := range objectsAt(obj, "metadata", "managedFields") {
		name, _ := entry["manager"].(string)
		switch at, _ := entry["time"].(string); {
		case at > latest:
			manager, latest = name, at
		case at == latest && name != manager:
			manager = ""
		}
	}
	return manager
}
