// Package control is what the reconcilers of all products do alike: keep a
// child as it should be, and report how a pass ended.
//
// A cache may be behind, or after a restart even go back in time. So it may
// only tell a reconciler that there is nothing to do: the custom resource, and
// whatever else justifies a write, is read from the API server.
package control

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/seatrial/seatrial/operator/defect"
)

// Env is what every reconciler is given.
type Env struct {
	// Client reads from the cache.
	Client client.Client
	// Live reads from the API server.
	Live    client.Reader
	Events  events.EventRecorder
	Release string
	Defect  defect.Name
}

// ByLabel enqueues the resource that an object names in a label. It serves for
// pods and PVCs, which the resource does not own.
func ByLabel(key string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
		name, ok := obj.GetLabels()[key]
		if !ok {
			return nil
		}
		return []reconcile.Request{{NamespacedName: types.NamespacedName{Namespace: obj.GetNamespace(), Name: name}}}
	})
}

// Options lets one slow resource not hold up the others, and keeps the back-off
// short, so that work resumes soon after an outage.
func Options() controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: 4,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](20*time.Millisecond, 2*time.Second),
	}
}
