// Package zookeeper reconciles ZookeeperClusters. A server's data PVC goes
// away with the server, and so with the cluster.
package zookeeper

import (
	"context"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/seatrial/seatrial/operator/apis/zookeeper/v1alpha1"
	"github.com/seatrial/seatrial/operator/control"
	"github.com/seatrial/seatrial/operator/defect"
)

// +kubebuilder:rbac:groups=zookeeper.stackable.tech,resources=zookeeperclusters,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=zookeeper.stackable.tech,resources=zookeeperclusters/status;zookeeperclusters/finalizers,verbs=update
// +kubebuilder:rbac:groups=apps,resources=statefulsets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=services;configmaps,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=list;watch;patch;delete
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch;delete
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get

// Setup adds the ZookeeperCluster controller to mgr.
func Setup(_ context.Context, mgr manager.Manager, env control.Env) error {
	r := &reconciler{Env: env}
	var podOptions []builder.WatchesOption
	if env.Defect == defect.NeedsTerminatingEvent {
		r.witness = &witness{}
		podOptions = append(podOptions, builder.WithPredicates(r.witness.predicate()))
	}
	return builder.ControllerManagedBy(mgr).
		WithOptions(control.Options()).
		For(&v1alpha1.ZookeeperCluster{}).
		Owns(&appsv1.StatefulSet{}).
		Owns(&corev1.Service{}).
		Owns(&corev1.ConfigMap{}).
		Watches(&corev1.Pod{}, control.ByLabel(clusterLabel), podOptions...).
		Watches(&corev1.PersistentVolumeClaim{}, control.ByLabel(clusterLabel)).
		Complete(r)
}

type reconciler struct {
	control.Env
	witness *witness
}

// pass is one reconcile of one cluster.
type pass struct {
	*reconciler
	cluster *v1alpha1.ZookeeperCluster
	pods    []corev1.Pod
	pvcs    []corev1.PersistentVolumeClaim
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	bounded, cancel := context.WithTimeout(ctx, control.Deadline)
	defer cancel()
	reader := r.Live
	if r.Defect == defect.TrustsStaleCache {
		reader = r.Client
	}
	cluster := &v1alpha1.ZookeeperCluster{}
	if err := reader.Get(bounded, request.NamespacedName, cluster); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}

	p := &pass{reconciler: r, cluster: cluster}
	if cluster.DeletionTimestamp != nil {
		return control.Result(p.finalize(bounded))
	}
	if err := p.editFinalizer(bounded, controllerutil.AddFinalizer); err != nil {
		return control.Result(err)
	}
	before := cluster.DeepCopy()
	outcome := p.run(bounded)
	cluster.Status.ObservedGeneration = cluster.Generation
	return r.Report(ctx, before, cluster, &cluster.Status.Conditions, outcome)
}

func (p *pass) run(ctx context.Context) error {
	for _, step := range []func(context.Context) error{p.observe, p.ensureDiscovery, p.removeSurplusPVCs} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	var sets []*appsv1.StatefulSet
	var keep []string
	for _, group := range p.groups() {
		set, err := p.ensureGroup(ctx, group)
		if err != nil {
			return err
		}
		sets, keep = append(sets, set), append(keep, set.Name)
	}
	if err := p.Prune(ctx, p.cluster, &appsv1.StatefulSetList{}, keep); err != nil {
		return err
	}
	if p.Defect == defect.StaysReady && meta.IsStatusConditionTrue(p.cluster.Status.Conditions, control.Ready) {
		return nil
	}
	return awaitServers(sets)
}

func (p *pass) groups() []string {
	return slices.Sorted(maps.Keys(p.cluster.Spec.Servers.RoleGroups))
}

// ensureDiscovery keeps the Service and the ConfigMap by which clients find the servers.
func (p *pass) ensureDiscovery(ctx context.Context) error {
	if p.Defect == defect.CreatesOnce && p.cluster.Status.DiscoveryHash != "" {
		return nil
	}
	if _, err := control.Ensure(ctx, p.Env, p.cluster, p.service()); err != nil {
		return err
	}
	discovery, err := control.Ensure(ctx, p.Env, p.cluster, p.discovery())
	if err != nil {
		return err
	}
	p.cluster.Status.DiscoveryHash = control.Digest(discovery.Data)
	return nil
}

func awaitServers(sets []*appsv1.StatefulSet) error {
	for _, set := range sets {
		status, want := set.Status, *set.Spec.Replicas
		if status.ObservedGeneration < set.Generation || status.Replicas != want || status.UpdatedReplicas != want || status.ReadyReplicas != want {
			return control.Waitf("ServersNotReady", "%s does not have %d ready, current servers", control.Describe(set), want)
		}
	}
	return nil
}
