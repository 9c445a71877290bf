package kafka

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/seatrial/seatrial/operator/control"
	"github.com/seatrial/seatrial/operator/defect"
	"github.com/seatrial/seatrial/operator/workload"
)

// ensurePVCs makes and grows each server's PVC. It must not wait for one to
// be Bound: a StorageClass may bind only once a pod uses the PVC.
func (p *pool) ensurePVCs(ctx context.Context) error {
	if !p.Storage.Persistent() {
		return nil
	}
	var pvcs []*corev1.PersistentVolumeClaim
	for ordinal := range p.Replicas {
		pvc := &corev1.PersistentVolumeClaim{
			ObjectMeta: p.meta(fmt.Sprintf("%s-%s-%d", workload.Data, p.name(p.role), ordinal), p.role),
		}
		if err := p.ensurePVC(ctx, pvc); err != nil {
			return err
		}
		if p.Defect == defect.WaitsForBoundClaim && ordinal >= p.established {
			if err := p.awaitBound(ctx, pvc); err != nil {
				return err
			}
		}
		pvcs = append(pvcs, pvc)
	}
	for _, pvc := range pvcs {
		if err := p.resize(ctx, pvc); err != nil {
			return err
		}
	}
	return nil
}

func (p *pool) ensurePVC(ctx context.Context, pvc *corev1.PersistentVolumeClaim) error {
	err := p.Live.Get(ctx, client.ObjectKeyFromObject(pvc), pvc)
	if apierrors.IsNotFound(err) {
		pvc.Spec = *workload.Claim(p.Storage.Class, p.Storage.Size)
		if err := p.setOwner(pvc); err != nil {
			return err
		}
		return control.Wrap("create", pvc, p.Client.Create(ctx, pvc))
	}
	if err != nil {
		return control.Wrap("get", pvc, err)
	}

	if metav1.IsControlledBy(pvc, p.cluster) == p.Storage.DeleteClaim {
		return nil
	}
	patch := client.MergeFromWithOptions(pvc.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if err := p.setOwner(pvc); err != nil {
		return err
	}
	return control.Wrap("patch", pvc, p.Client.Patch(ctx, pvc, patch))
}

func (p *pool) resize(ctx context.Context, pvc *corev1.PersistentVolumeClaim) error {
	if pvc.Status.Phase != corev1.ClaimBound {
		return nil
	}
	size, err := p.bytesOf(ctx, *pvc.Spec.Resources.Requests.Storage())
	if err != nil || size >= p.Storage.Size.Value() {
		return err
	}
	return p.Grow(ctx, pvc, p.Storage.Size)
}

// setOwner makes the PVC go with the cluster, or outlive it, as deletePVC says.
func (p *pool) setOwner(pvc *corev1.PersistentVolumeClaim) error {
	if p.Storage.DeleteClaim {
		return control.Wrap("own", pvc, controllerutil.SetControllerReference(p.cluster, pvc, p.Client.Scheme()))
	}
	pvc.OwnerReferences = slices.DeleteFunc(pvc.OwnerReferences, func(ref metav1.OwnerReference) bool {
		return ref.UID == p.cluster.UID
	})
	return nil
}

func (p *pool) awaitBound(ctx context.Context, pvc *corev1.PersistentVolumeClaim) error {
	err := wait.PollUntilContextCancel(ctx, 500*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		err := p.Live.Get(ctx, client.ObjectKeyFromObject(pvc), pvc)
		return pvc.Status.Phase == corev1.ClaimBound, err
	})
	return control.Wrap("await", pvc, err)
}

// removeSurplusPVCs deletes the PVCs of removed servers, once their pods are gone.
func (p *pool) removeSurplusPVCs(ctx context.Context) error {
	var pvcs corev1.PersistentVolumeClaimList
	if err := p.Client.List(ctx, &pvcs, client.InNamespace(p.cluster.Namespace), client.MatchingLabels(p.labels(p.role))); err != nil {
		return fmt.Errorf("list PVCs of %s: %w", control.Describe(p.set), err)
	}
	surplus := slices.DeleteFunc(pvcs.Items, func(pvc corev1.PersistentVolumeClaim) bool {
		return control.Ordinal(&pvc) < p.Replicas
	})
	if !p.Storage.DeleteClaim || len(surplus) == 0 {
		return nil
	}
	pods, err := p.Pods(ctx, p.cluster, p.labels(p.role))
	if err != nil {
		return err
	}
	if slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return control.Ordinal(&pod) >= p.Replicas }) {
		return control.Waitf("ScalingDown", "%s shrinks to %d servers", control.Describe(p.set), p.Replicas)
	}
	for i := range surplus {
		if err := p.Remove(ctx, &surplus[i]); err != nil {
			return err
		}
	}
	return nil
}
