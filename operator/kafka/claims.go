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

// ensureClaims makes and grows each server's claim. It must not wait for one to
// be Bound: a class may bind only once a pod uses the claim.
func (p *pool) ensureClaims(ctx context.Context) error {
	if !p.Storage.Persistent() {
		return nil
	}
	var claims []*corev1.PersistentVolumeClaim
	for ordinal := range p.Replicas {
		claim := &corev1.PersistentVolumeClaim{
			ObjectMeta: p.meta(fmt.Sprintf("%s-%s-%d", workload.Data, p.name(p.role), ordinal), p.role),
		}
		if err := p.ensureClaim(ctx, claim); err != nil {
			return err
		}
		if p.Defect == defect.WaitsForBoundClaim && ordinal >= p.established {
			if err := p.awaitBound(ctx, claim); err != nil {
				return err
			}
		}
		claims = append(claims, claim)
	}
	for _, claim := range claims {
		if err := p.resize(ctx, claim); err != nil {
			return err
		}
	}
	return nil
}

func (p *pool) ensureClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	err := p.Live.Get(ctx, client.ObjectKeyFromObject(claim), claim)
	if apierrors.IsNotFound(err) {
		claim.Spec = *workload.Claim(p.Storage.Class, p.Storage.Size)
		if err := p.setOwner(claim); err != nil {
			return err
		}
		return control.Wrap("create", claim, p.Client.Create(ctx, claim))
	}
	if err != nil {
		return control.Wrap("get", claim, err)
	}

	if metav1.IsControlledBy(claim, p.cluster) == p.Storage.DeleteClaim {
		return nil
	}
	patch := client.MergeFromWithOptions(claim.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if err := p.setOwner(claim); err != nil {
		return err
	}
	return control.Wrap("patch", claim, p.Client.Patch(ctx, claim, patch))
}

func (p *pool) resize(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if claim.Status.Phase != corev1.ClaimBound {
		return nil
	}
	size, err := p.bytesOf(ctx, *claim.Spec.Resources.Requests.Storage())
	if err != nil || size >= p.Storage.Size.Value() {
		return err
	}
	return p.Grow(ctx, claim, p.Storage.Size)
}

// setOwner makes the claim go with the cluster, or outlive it, as deleteClaim says.
func (p *pool) setOwner(claim *corev1.PersistentVolumeClaim) error {
	if p.Storage.DeleteClaim {
		return control.Wrap("own", claim, controllerutil.SetControllerReference(p.cluster, claim, p.Client.Scheme()))
	}
	claim.OwnerReferences = slices.DeleteFunc(claim.OwnerReferences, func(ref metav1.OwnerReference) bool {
		return ref.UID == p.cluster.UID
	})
	return nil
}

func (p *pool) awaitBound(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	err := wait.PollUntilContextCancel(ctx, 500*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		err := p.Live.Get(ctx, client.ObjectKeyFromObject(claim), claim)
		return claim.Status.Phase == corev1.ClaimBound, err
	})
	return control.Wrap("await", claim, err)
}

// removeSurplusClaims deletes the claims of removed servers, once their pods are gone.
func (p *pool) removeSurplusClaims(ctx context.Context) error {
	var claims corev1.PersistentVolumeClaimList
	if err := p.Client.List(ctx, &claims, client.InNamespace(p.cluster.Namespace), client.MatchingLabels(p.labels(p.role))); err != nil {
		return fmt.Errorf("list claims of %s: %w", control.Describe(p.set), err)
	}
	surplus := slices.DeleteFunc(claims.Items, func(claim corev1.PersistentVolumeClaim) bool {
		return control.Ordinal(&claim) < p.Replicas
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
