package fault

import (
	"context"
	"fmt"
	"slices"

	"github.com/chaos-mesh/chaos-mesh/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

func (f *fault) podChaos(ctx context.Context, spec v1alpha1.PodChaosSpec) (recovery, error) {
	pods, err := f.selectPods(ctx, spec.PodSelector)
	if err != nil {
		return nil, err
	}
	if len(pods) == 0 {
		f.missed("the selector picked no pod")
		return nil, nil
	}
	f.standsInFor(v1alpha1.KindPodChaos, string(spec.Action))
	switch spec.Action {
	case v1alpha1.PodKillAction:
		return f.killPods(ctx, pods, spec.GracePeriod)
	case v1alpha1.ContainerKillAction:
		return f.killContainers(ctx, pods, spec.ContainerNames)
	case v1alpha1.PodFailureAction:
		return f.failPods(ctx, pods)
	default:
		return nil, fmt.Errorf("unknown action %q", spec.Action)
	}
}

func (f *fault) killPods(ctx context.Context, pods []*corev1.Pod, grace int64) (recovery, error) {
	var killed []*corev1.Pod
	for _, pod := range pods {
		err := kube.Retry(ctx, func() error {
			return f.Kube.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
				GracePeriodSeconds: &grace, Preconditions: metav1.NewUIDPreconditions(string(pod.UID)),
			})
		})
		if err == nil {
			killed = append(killed, pod)
		} else if !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			return nil, err
		}
	}
	if len(killed) == 0 {
		f.missed("the selected pods were already gone")
		return nil, nil
	}
	refs := refsOf(killed...)
	f.fired(fmt.Sprintf("the API server deleted %s with a grace period of %ds", list(refs), grace), refs...)
	return seen(func() string { return "a kill leaves nothing to undo" }), nil
}

func (f *fault) killContainers(ctx context.Context, pods []*corev1.Pod, names []string) (recovery, error) {
	containers, err := ability[cluster.Containers](f.Env, "kill a container")
	if err != nil {
		return nil, err
	}
	running := func(pod *corev1.Pod) (victims []string) {
		for _, status := range statusesOf(pod) {
			if slices.Contains(names, status.Name) && status.State.Running != nil {
				victims = append(victims, status.Name)
			}
		}
		return victims
	}
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return len(running(pod)) == 0 })
	if len(pods) == 0 {
		f.missed(fmt.Sprintf("no selected pod runs a container of %q", names))
		return nil, nil
	}
	for _, pod := range pods {
		if err := containers.Kill(ctx, pod, running(pod)...); err != nil {
			return nil, err
		}
	}
	for _, pod := range pods {
		err := f.awaitPod(ctx, pod, "report the kill", func(now *corev1.Pod) bool {
			return restarts(now) > restarts(pod) || len(running(now)) < len(running(pod))
		})
		if err != nil {
			return nil, err
		}
	}
	refs := refsOf(pods...)
	f.fired(fmt.Sprintf("the status of %s shows that %q ended", list(refs), names), refs...)
	return seen(func() string { return "a kill leaves nothing to undo" }), nil
}

func statusesOf(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

func restarts(pod *corev1.Pod) (n int32) {
	for _, status := range statusesOf(pod) {
		n += status.RestartCount
	}
	return n
}
