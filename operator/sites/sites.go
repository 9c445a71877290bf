// Package sites is a small operator with many habits, which holds the harness's
// verdicts to account: a broken one must not pass, and a correct one must.
package sites

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

var kind = schema.GroupVersionKind{Group: "web.example.org", Version: "v1", Kind: "Site"}

// spec is what a Site asks for.
type spec struct {
	Image       string             `json:"image"`
	Replicas    int32              `json:"replicas"`
	ServiceType corev1.ServiceType `json:"serviceType"`
	PodLabels   map[string]string  `json:"podLabels"`
}

type site struct {
	*unstructured.Unstructured
	spec
}

type reconciler struct {
	client.Client
	events events.EventRecorder
	habit  Habit
	// process is another in each start of the operator.
	process string
}

// Run reconciles Sites until ctx ends.
func Run(ctx context.Context, cluster *rest.Config, habit Habit) error {
	manager, err := ctrl.NewManager(cluster, ctrl.Options{Metrics: metricsserver.Options{BindAddress: "0"}})
	if err != nil {
		return err
	}
	r := &reconciler{Client: manager.GetClient(), events: manager.GetEventRecorder("sites"), habit: habit, process: rand.Text()}
	if err := ctrl.NewControllerManagedBy(manager).For(newSite()).Owns(&appsv1.Deployment{}).Owns(&corev1.Service{}).Owns(&corev1.Secret{}).Complete(r); err != nil {
		return err
	}
	return manager.Start(ctx)
}

func newSite() *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object
}

// stage is how long a habit that takes its time waits.
const stage = 4 * time.Second

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	s := site{Unstructured: newSite()}
	if err := r.Get(ctx, request.NamespacedName, s.Unstructured); err != nil || s.GetDeletionTimestamp() != nil && r.habit != IgnoresDeletion {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	fields, _, _ := unstructured.NestedMap(s.Object, "spec")
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &s.spec); err != nil {
		return ctrl.Result{}, err
	}
	early := ctrl.Result{RequeueAfter: stage - time.Since(s.GetCreationTimestamp().Time)}
	switch young := early.RequeueAfter > 0; {
	case r.habit == DoesNothing:
		return ctrl.Result{}, nil
	case r.habit == SlowToStart && young:
		return early, nil
	case r.habit == ErrorsForEver, r.habit == ErrorsAtFirst && young:
		return ctrl.Result{}, errors.New("no cloud credentials")
	case r.habit == PhaseFailed:
		return ctrl.Result{}, r.report(ctx, s, status{Phase: "Failed"})
	case r.habit == StaysPending:
		return ctrl.Result{}, r.report(ctx, s, status{Phase: "Pending"})
	case r.habit == Degraded:
		return ctrl.Result{}, r.report(ctx, s, status{Conditions: []condition{{"Available", "False"}, {"Degraded", "True"}}})
	case (r.habit == Staged || r.habit == LateStageBreaks) && young:
		return early, r.report(ctx, s, status{Phase: "Provisioning"})
	}
	ready, err := r.syncChildren(ctx, s)
	if err != nil {
		return ctrl.Result{}, err
	}
	return r.finish(ctx, s, ready)
}
