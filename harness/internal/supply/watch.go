package supply

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/seatrial/seatrial/harness/internal/history"
)

// watch fills the stores, and queues each object that changes.
func (s *Supply) watch(ctx context.Context) error {
	// An API server that is down is a scenario's doing, not news for the terminal.
	ctx = klog.NewContext(ctx, klog.Logger{})
	var synced []cache.DoneChecker
	follow := func(kind, resource string, example runtime.Object) cache.Store {
		enqueue := func(obj any) {
			if name, err := cache.ObjectToName(obj); err == nil {
				s.queue.Add(history.Ref{Kind: kind, Namespace: name.Namespace, Name: name.Name})
			}
		}
		store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
			ListerWatcher: eager(cache.NewListWatchFromClient(s.kube.CoreV1().RESTClient(), resource, metav1.NamespaceAll, fields.Everything())),
			ObjectType:    example,
			Handler:       cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, obj any) { enqueue(obj) }},
		})
		go informer.RunWithContext(ctx)
		synced = append(synced, informer.HasSyncedChecker())
		return store
	}
	s.namespaces = follow("Namespace", "namespaces", &corev1.Namespace{})
	s.claims = follow(claimKind, "persistentvolumeclaims", &corev1.PersistentVolumeClaim{})
	s.volumes = follow(volumeKind, "persistentvolumes", &corev1.PersistentVolume{})
	s.services = follow(serviceKind, "services", &corev1.Service{})
	if !cache.WaitFor(ctx, "", synced...) {
		return context.Cause(ctx)
	}
	return nil
}

// eager opens a watch as soon as the API server is back. An informer alone backs
// off for up to a minute, and the operator would be blamed for the delay.
func eager(source *cache.ListWatch) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc: source.ListWithContext,
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (opened watch.Interface, err error) {
			err = wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(context.Context) (bool, error) {
				opened, err = source.WatchWithContext(ctx, options)
				if utilnet.IsConnectionRefused(err) || apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err) {
					return false, nil
				}
				return true, err
			})
			return opened, err
		},
	}
}

func cached[T runtime.Object](store cache.Store, namespace, name string) (T, bool) {
	item, _, _ := store.GetByKey(cache.NewObjectName(namespace, name).String())
	obj, ok := item.(T)
	return obj, ok
}
