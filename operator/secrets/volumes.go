package secrets

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/seatrial/seatrial/operator/control"
)

const provisionedBy = "pv.kubernetes.io/provisioned-by"

type provisioner struct{ control.Env }

func setupVolumes(mgr manager.Manager, env control.Env) error {
	p := provisioner{env}
	pvcs := builder.ControllerManagedBy(mgr).
		Named("secret-claim").
		WithOptions(control.Options()).
		For(&corev1.PersistentVolumeClaim{}).
		Watches(&storagev1.StorageClass{}, handler.EnqueueRequestsFromMapFunc(p.waitingPVCs), isClass)
	volumes := builder.ControllerManagedBy(mgr).
		Named("secret-volume").
		WithOptions(control.Options()).
		For(&corev1.PersistentVolume{})
	return errors.Join(pvcs.Complete(reconcile.Func(p.provision)), volumes.Complete(reconcile.Func(p.reclaim)))
}

func waiting(pvc *corev1.PersistentVolumeClaim) bool {
	class := pvc.Spec.StorageClassName
	return class != nil && *class == Class && pvc.Spec.VolumeName == "" && pvc.DeletionTimestamp == nil
}

func (p provisioner) waitingPVCs(ctx context.Context, _ client.Object) []reconcile.Request {
	var pvcs corev1.PersistentVolumeClaimList
	if err := p.Client.List(ctx, &pvcs); err != nil {
		log.FromContext(ctx).Error(err, "list PVCs")
	}
	var requests []reconcile.Request
	for _, pvc := range pvcs.Items {
		if waiting(&pvc) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&pvc)})
		}
	}
	return requests
}

// provision makes the volume for a PVC. Like any provisioner, it serves only a StorageClass that exists.
func (p provisioner) provision(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, control.Deadline)
	defer cancel()
	pvc := &corev1.PersistentVolumeClaim{}
	for _, reader := range []client.Reader{p.Client, p.Live} {
		if err := reader.Get(ctx, request.NamespacedName, pvc); err != nil || !waiting(pvc) {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
	}
	if err := p.Live.Get(ctx, client.ObjectKey{Name: Class}, &storagev1.StorageClass{}); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	volume := volumeFor(pvc)
	if err := p.Client.Create(ctx, volume); client.IgnoreAlreadyExists(err) != nil {
		return reconcile.Result{}, control.Wrap("create", volume, err)
	}
	return control.Result(control.Waitf("Binding", "%s is not bound yet", control.Describe(pvc)))
}

func volumeFor(pvc *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: "pvc-" + string(pvc.UID), Annotations: map[string]string{provisionedBy: Class}},
		Spec: corev1.PersistentVolumeSpec{
			StorageClassName:              Class,
			AccessModes:                   pvc.Spec.AccessModes,
			Capacity:                      pvc.Spec.Resources.Requests,
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			ClaimRef: &corev1.ObjectReference{
				APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: pvc.Namespace, Name: pvc.Name, UID: pvc.UID,
			},
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				HostPath: &corev1.HostPathVolumeSource{Path: "/run/" + Class, Type: new(corev1.HostPathDirectoryOrCreate)},
			},
		},
	}
}

// reclaim deletes a volume whose PVC is gone. That is final, so the cache can be believed.
func (p provisioner) reclaim(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, control.Deadline)
	defer cancel()
	volume := &corev1.PersistentVolume{}
	if err := p.Client.Get(ctx, request.NamespacedName, volume); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if volume.Annotations[provisionedBy] != Class || volume.Status.Phase != corev1.VolumeReleased ||
		volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{}, p.Remove(ctx, volume)
}
