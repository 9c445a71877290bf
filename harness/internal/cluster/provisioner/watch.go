package provisioner

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

// reconnect replaces the default, which grows to a minute while the API server is
// down. The operator would be blamed for that delay.
var reconnect = wait.Backoff{Duration: 200 * time.Millisecond}

// watch fills the stores, and queues each object that changes.
func (s *Provisioner) watch(ctx context.Context) error {
	// An API server that is down is a scenario's doing, not news for the terminal.
	silent := klog.Logger{}
	ctx = klog.NewContext(ctx, silent)
	var filled []chan struct{}
	follow := func(kind, resource string, example runtime.Object) cache.Store {
		done := make(chan struct{})
		filled = append(filled, done)
		store := queueingStore{
			Store: cache.NewStore(cache.MetaNamespaceKeyFunc),
			changed: func(name cache.ObjectName) {
				s.queue.Add(Ref{Kind: kind, Namespace: name.Namespace, Name: name.Name})
			},
			filled: sync.OnceFunc(func() { close(done) }),
		}
		source := cache.NewListWatchFromClient(s.kube.CoreV1().RESTClient(), resource, metav1.NamespaceAll, fields.Everything())
		go cache.NewReflectorWithOptions(source, example, store, cache.ReflectorOptions{Logger: &silent, Backoff: &reconnect}).RunWithContext(ctx)
		return store
	}
	s.namespaces = follow("Namespace", "namespaces", &corev1.Namespace{})
	s.pvcs = follow(pvcKind, "persistentvolumeclaims", &corev1.PersistentVolumeClaim{})
	s.volumes = follow(volumeKind, "persistentvolumes", &corev1.PersistentVolume{})
	s.services = follow(serviceKind, "services", &corev1.Service{})
	for _, done := range filled {
		select {
		case <-done:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// queueingStore tells of each object once it is stored.
type queueingStore struct {
	cache.Store
	changed func(cache.ObjectName)
	filled  func()
}

func (q queueingStore) Add(obj any) error { return q.Update(obj) }

func (q queueingStore) Update(obj any) error {
	defer q.changed(cache.MetaObjectToName(obj.(metav1.Object)))
	return q.Store.Update(obj)
}

func (q queueingStore) Replace(objects []any, version string) error {
	err := q.Store.Replace(objects, version)
	for _, obj := range objects {
		q.changed(cache.MetaObjectToName(obj.(metav1.Object)))
	}
	q.filled()
	return err
}

func cached[T runtime.Object](store cache.Store, namespace, name string) (T, bool) {
	item, _, _ := store.GetByKey(cache.NewObjectName(namespace, name).String())
	obj, ok := item.(T)
	return obj, ok
}

// Ref names a PVC, a volume or a Service.
type Ref struct{ Kind, Namespace, Name string }

func (r Ref) String() string { return r.Kind + "/" + r.Name }
