package control

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Grow raises a PVC's request to size. Only a Bound PVC can grow, and none shrinks.
func (e Env) Grow(ctx context.Context, pvc *corev1.PersistentVolumeClaim, size resource.Quantity) error {
	if pvc.Status.Phase != corev1.ClaimBound || pvc.Spec.Resources.Requests.Storage().Cmp(size) >= 0 {
		return nil
	}
	patch := client.MergeFrom(pvc.DeepCopy())
	pvc.Spec.Resources.Requests[corev1.ResourceStorage] = size
	return Wrap("grow", pvc, e.Client.Patch(ctx, pvc, patch))
}

// Pods lists the pods of owner's namespace that have the labels, from the API server.
func (e Env) Pods(ctx context.Context, owner client.Object, labels client.MatchingLabels) ([]corev1.Pod, error) {
	var pods corev1.PodList
	if err := e.Live.List(ctx, &pods, client.InNamespace(owner.GetNamespace()), labels); err != nil {
		return nil, fmt.Errorf("list pods of %s: %w", Describe(owner), err)
	}
	return pods.Items, nil
}

// Ordinal is the number that ends the name of a StatefulSet's pod or PVC, or -1.
func Ordinal(obj client.Object) int32 {
	name := obj.GetName()
	ordinal, err := strconv.ParseInt(name[strings.LastIndex(name, "-")+1:], 10, 32)
	if err != nil {
		return -1
	}
	return int32(ordinal)
}
