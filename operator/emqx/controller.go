// Package emqx reconciles EMQX clusters. A changed template makes a new workload of
// nodes beside the old one, which serves until the new one is available.
package emqx

import (
	"context"
	"net/http"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/seatrial/seatrial/operator/apis/emqx/v2beta1"
	"github.com/seatrial/seatrial/operator/control"
	"github.com/seatrial/seatrial/operator/defect"
)

// +kubebuilder:rbac:groups=apps.emqx.io,resources=emqxes,verbs=get;list;watch
// +kubebuilder:rbac:groups=apps.emqx.io,resources=emqxes/status;emqxes/finalizers,verbs=update
// +kubebuilder:rbac:groups=apps,resources=statefulsets;replicasets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=services,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=pods/status,verbs=patch

// Setup adds the EMQX controller to mgr.
func Setup(_ context.Context, mgr manager.Manager, env control.Env) error {
	return builder.ControllerManagedBy(mgr).
		WithOptions(control.Options()).
		For(&v2beta1.EMQX{}).
		Owns(&appsv1.StatefulSet{}).
		Owns(&appsv1.ReplicaSet{}).
		Owns(&corev1.Service{}).
		Watches(&corev1.Pod{}, control.ByLabel(instanceLabel)).
		Complete(&reconciler{Env: env, http: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Second}})
}

type reconciler struct {
	control.Env
	http *http.Client
}

// pass is one reconcile of one cluster.
type pass struct {
	*reconciler
	cluster           *v2beta1.EMQX
	cores, replicants role
	pods              []corev1.Pod
}

// Reconcile describes the cluster in its status, and acts on that description.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	bounded, cancel := context.WithTimeout(ctx, control.Deadline)
	defer cancel()
	cluster := &v2beta1.EMQX{}
	if err := r.Live.Get(bounded, request.NamespacedName, cluster); err != nil || cluster.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}

	before := cluster.DeepCopy()
	p := &pass{reconciler: r, cluster: cluster}
	if err := p.observe(bounded); err != nil {
		return r.Report(ctx, before, cluster, &cluster.Status.Conditions, err)
	}
	if r.Defect == defect.ZeroReplicantsFreezeStatus && p.replicants.drained() {
		// An empty set is taken for a rollout that has just drained, and the status
		// is left to the next pass. With zero replicants, so does that one.
		return control.Result(p.act(bounded))
	}
	outcome := p.describe(bounded)
	if err := p.act(bounded); err != nil {
		outcome = err
	}
	return r.Report(ctx, before, cluster, &cluster.Status.Conditions, outcome)
}

func (p *pass) act(ctx context.Context) error {
	for _, step := range []func(context.Context) error{
		p.ensureServices, p.ensureCores, p.ensureReplicants, p.openGates, p.retireOldSets,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}
