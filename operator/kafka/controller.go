// Package kafka reconciles Kafka clusters and their rebalance requests.
package kafka

import (
	"context"
	"errors"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/seatrial/seatrial/operator/apis/kafka/v1beta2"
	"github.com/seatrial/seatrial/operator/control"
)

// +kubebuilder:rbac:groups=kafka.strimzi.io,resources=kafkas;kafkarebalances,verbs=get;list;watch
// +kubebuilder:rbac:groups=kafka.strimzi.io,resources=kafkas/status;kafkas/finalizers;kafkarebalances/status,verbs=update
// +kubebuilder:rbac:groups=apps,resources=statefulsets;deployments,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=services;persistentvolumeclaims,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch;delete

// patience is how long one pod of a roll may take before the cluster counts as not Ready.
const patience = 10 * time.Second

// Setup adds the Kafka and KafkaRebalance controllers to mgr.
func Setup(_ context.Context, mgr manager.Manager, env control.Env) error {
	clusters := builder.ControllerManagedBy(mgr).
		WithOptions(control.Options()).
		For(&v1beta2.Kafka{}, builder.OnlyMetadata).
		Owns(&appsv1.StatefulSet{}).
		Owns(&appsv1.Deployment{}).
		Owns(&corev1.Service{}).
		Owns(&corev1.ConfigMap{}).
		Watches(&corev1.Pod{}, control.ByLabel(clusterLabel)).
		Watches(&corev1.PersistentVolumeClaim{}, control.ByLabel(clusterLabel))
	return errors.Join(clusters.Complete(&reconciler{Env: env}), setupRebalances(mgr, env))
}

type reconciler struct {
	control.Env

	mu    sync.Mutex
	rolls map[types.NamespacedName]rollStep
}

// rollStep is the pod that a roll waits for, and since when.
type rollStep struct {
	message string
	since   time.Time
}

// Reconcile runs one cluster's chain. The work queue is the cluster's lock: no
// other pass starts for it until this one returns.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	bounded, cancel := context.WithTimeout(ctx, control.Deadline)
	defer cancel()
	cluster := &v1beta2.Kafka{}
	if err := r.Live.Get(bounded, request.NamespacedName, cluster); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	} else if err != nil || cluster.DeletionTimestamp != nil {
		r.rollingOnTime(request.NamespacedName, nil)
		return reconcile.Result{}, nil
	}

	before := cluster.DeepCopy()
	outcome := (&pass{Env: r.Env, cluster: cluster, shutdown: ctx.Done()}).run(bounded)
	if r.rollingOnTime(request.NamespacedName, outcome) && meta.IsStatusConditionTrue(cluster.Status.Conditions, control.Ready) {
		// The cluster serves through a roll, so its status waits for the end.
		return control.Result(outcome)
	}
	cluster.Status.ObservedGeneration = cluster.Generation
	if outcome == nil {
		cluster.Status.OperatorLastSuccessfulVersion = r.Release
	}
	return r.Report(ctx, before, cluster, &cluster.Status.Conditions, outcome)
}

// rollingOnTime reports whether a pass ended at a pod that has not been down for long.
func (r *reconciler) rollingOnTime(key types.NamespacedName, outcome error) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	wait, ok := errors.AsType[*control.Wait](outcome)
	if !ok || wait.Reason != rolling {
		delete(r.rolls, key)
		return false
	}
	if r.rolls == nil {
		r.rolls = map[types.NamespacedName]rollStep{}
	}
	if r.rolls[key].message != wait.Message {
		r.rolls[key] = rollStep{wait.Message, time.Now()}
	}
	return time.Since(r.rolls[key].since) < patience
}
