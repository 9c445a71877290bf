package kind

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
)

func (l *lease) Kill(ctx context.Context, pod *corev1.Pod, containers ...string) error {
	return l.onPod(ctx, "kill", pod, containers...)
}

func (l *lease) Freeze(ctx context.Context, pod *corev1.Pod) (cluster.Undo, error) {
	freeze := func(ctx context.Context) error { return l.onPod(ctx, "freeze", pod) }
	thaw := func(ctx context.Context) error { return l.onPod(ctx, "thaw", pod) }
	if program := pod.Labels["component"]; pod.Namespace == metav1.NamespaceSystem && healthURLs[program] != "" {
		return l.silence(ctx, program, freeze, thaw)
	}
	return l.track(thaw), freeze(ctx)
}

func (l *lease) onPod(ctx context.Context, verb string, pod *corev1.Pod, containers ...string) error {
	n, err := l.node(pod.Spec.NodeName)
	if err == nil {
		_, err = n.run(ctx, append([]string{wire.Agent, verb, runtimeUID(pod)}, containers...)...)
	}
	if err != nil {
		return fmt.Errorf("%s Pod/%s: %w", verb, pod.Name, err)
	}
	return nil
}
