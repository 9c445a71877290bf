package fault

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	applyv1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// failureImage is where Chaos Mesh puts a pause image. This one can never be
// pulled, so it needs no registry, and it fails a pod that has no probes too.
const failureImage = "seatrial.invalid/pod-failure"

// failPods swaps the images of pods, which stay where they are.
func (f *fault) failPods(ctx context.Context, pods []*corev1.Pod) (recovery, error) {
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !runs(pod) })
	if len(pods) == 0 {
		f.missed("no selected pod is running")
		return nil, nil
	}
	for _, pod := range pods {
		f.onHeal(func(ctx context.Context) error {
			return f.setImages(ctx, pod, func(c corev1.Container) string { return c.Image })
		})
		if err := f.setImages(ctx, pod, func(corev1.Container) string { return failureImage }); err != nil {
			return nil, err
		}
	}
	for _, pod := range pods {
		if err := f.awaitPod(ctx, pod, "stop", func(now *corev1.Pod) bool { return !runs(now) }); err != nil {
			return nil, err
		}
	}
	refs := refsOf(pods...)
	f.fired(fmt.Sprintf("no container runs in %s", list(refs)), refs...)
	return func(ctx context.Context) (string, error) {
		for _, pod := range pods {
			if err := f.awaitPod(ctx, pod, "start again", func(now *corev1.Pod) bool { return now.DeletionTimestamp != nil || !lacksImage(now) }); err != nil {
				return "", err
			}
		}
		return fmt.Sprintf("the node has the images of %s back, or the pod was replaced", list(refs)), nil
	}, nil
}

func runs(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.State.Running != nil })
}

func lacksImage(pod *corev1.Pod) bool {
	return slices.ContainsFunc(statusesOf(pod), func(s corev1.ContainerStatus) bool {
		return s.State.Waiting != nil && (s.State.Waiting.Reason == "ErrImagePull" || s.State.Waiting.Reason == "ImagePullBackOff")
	})
}

// setImages changes that very pod, and does nothing if it is gone.
func (f *fault) setImages(ctx context.Context, pod *corev1.Pod, image func(corev1.Container) string) error {
	spec := applyv1.PodSpec()
	for _, container := range pod.Spec.Containers {
		spec.WithContainers(applyv1.Container().WithName(container.Name).WithImage(image(container)))
	}
	for _, container := range pod.Spec.InitContainers {
		if container.RestartPolicy != nil && *container.RestartPolicy == corev1.ContainerRestartPolicyAlways { // a sidecar
			spec.WithInitContainers(applyv1.Container().WithName(container.Name).WithImage(image(container)))
		}
	}
	patch, err := json.Marshal(applyv1.Pod(pod.Name, pod.Namespace).WithUID(pod.UID).WithSpec(spec))
	if err != nil {
		return err
	}
	pods := f.Kube.CoreV1().Pods(pod.Namespace)
	return kube.Retry(ctx, func() error {
		_, err := pods.Patch(ctx, pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{FieldManager: kube.Manager})
		if err == nil {
			return nil
		}
		if now, gone := pods.Get(ctx, pod.Name, metav1.GetOptions{}); apierrors.IsNotFound(gone) || gone == nil && now.UID != pod.UID {
			return nil
		}
		return err
	})
}
