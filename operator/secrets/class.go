// Package secrets provisions the volumes of the StorageClass secrets.stackable.tech,
// and keeps that StorageClass in place. The volumes are stand-ins: real ones come from
// a CSI driver and hold certificates, these are an empty folder of the node.
package secrets

import (
	"context"
	"errors"

	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/seatrial/seatrial/operator/control"
	"github.com/seatrial/seatrial/operator/defect"
)

// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=clusterroles,resourceNames=bundled-operator,verbs=get
// +kubebuilder:rbac:groups=storage.k8s.io,resources=storageclasses,verbs=get;list;watch;create
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=persistentvolumes,verbs=list;watch;create;delete

// Class names the storage class, and its provisioner.
const Class = "secrets.stackable.tech"

var isClass = builder.WithPredicates(predicate.NewPredicateFuncs(func(obj client.Object) bool { return obj.GetName() == Class }))

// Setup adds the controllers of the StorageClass and its volumes to mgr.
func Setup(ctx context.Context, mgr manager.Manager, env control.Env) error {
	return errors.Join(setupClass(ctx, mgr, env), setupVolumes(mgr, env))
}

func setupClass(ctx context.Context, mgr manager.Manager, env control.Env) error {
	switch env.Defect {
	case defect.InstallsOnce:
		return ensureClass(ctx, env)
	case defect.RoleOwnsClass:
		return ensureClassOfRole(ctx, env)
	}
	// A class that is missing from the start causes no event.
	atStart := source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		queue.Add(reconcile.Request{NamespacedName: client.ObjectKey{Name: Class}})
		return nil
	})
	return builder.ControllerManagedBy(mgr).
		Named("secret-class").
		WithOptions(control.Options()).
		Watches(&storagev1.StorageClass{}, &handler.EnqueueRequestForObject{}, isClass).
		WatchesRawSource(atStart).
		Complete(reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
			return control.Result(ensureClass(ctx, env))
		}))
}

// ensureClassOfRole makes a class that goes when the operator's ClusterRole does.
func ensureClassOfRole(ctx context.Context, env control.Env) error {
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "bundled-operator"}}
	if err := env.Live.Get(ctx, client.ObjectKeyFromObject(role), role); err != nil {
		return control.Wrap("get", role, err)
	}
	return ensureClass(ctx, env, *metav1.NewControllerRef(role, rbacv1.SchemeGroupVersion.WithKind("ClusterRole")))
}

func ensureClass(ctx context.Context, env control.Env, owners ...metav1.OwnerReference) error {
	ctx, cancel := context.WithTimeout(ctx, control.Deadline)
	defer cancel()
	class := &storagev1.StorageClass{
		ObjectMeta:        metav1.ObjectMeta{Name: Class, OwnerReferences: owners},
		Provisioner:       Class,
		VolumeBindingMode: new(storagev1.VolumeBindingImmediate),
	}
	if err := env.Live.Get(ctx, client.ObjectKeyFromObject(class), &storagev1.StorageClass{}); !apierrors.IsNotFound(err) {
		return control.Wrap("get", class, err)
	}
	log.FromContext(ctx).Info("creating the storage class", "class", Class)
	return control.Wrap("create", class, client.IgnoreAlreadyExists(env.Client.Create(ctx, class)))
}
