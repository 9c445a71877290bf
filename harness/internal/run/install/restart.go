package install

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/harness/internal/cluster"
)

// Restart ends each instance of an operator as a rollout does, with SIGTERM, and
// returns once new ones run. A new pod, unlike a killed one, has no back-off.
func (s *Set) Restart(ctx context.Context, name string) error {
	o, err := s.installed(name)
	if err != nil {
		return err
	}
	r, err := o.current(ctx)
	if err != nil {
		return err
	}
	if r.process != nil {
		return r.process.restart(ctx)
	}
	pods, err := r.pods.livePods(ctx)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !r.replaceable(ctx, pod) }) {
		return r.restartInPlace(ctx)
	}
	for _, pod := range pods {
		err := s.env.Kube.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewDeleteOptions(restartGrace))
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("delete %s: %w", podRef(pod), err)
		}
	}
	// At once, before a new pod asks and backs off; and again, for a last renewal.
	r.expireLocks(ctx, func(string) bool { return true })
	defer r.expireOrphanedLocks(ctx)
	return r.awaitRollout(ctx)
}

func (p *process) restart(ctx context.Context) error {
	i, err := p.running(ctx)
	if err != nil {
		return err
	}
	hurry, cancel := context.WithTimeout(ctx, restartGrace*time.Second)
	defer cancel()
	i.terminate(hurry)
	if err := p.awaitEnd(ctx, i.dead); err != nil {
		return err
	}
	_, err = p.running(ctx)
	return err
}

// restartGrace is the seconds from SIGTERM to SIGKILL, the least that a kubelet grants.
const restartGrace = 2

// replaceable reports whether a new pod would take this one's place. The scenario
// may have left a quota or a cordoned node in its way.
func (r *release) replaceable(ctx context.Context, pod *corev1.Pod) bool {
	core := r.set.env.Kube.CoreV1()
	if node, err := core.Nodes().Get(ctx, pod.Spec.NodeName, metav1.GetOptions{}); metav1.GetControllerOf(pod) == nil || err == nil && node.Spec.Unschedulable {
		return false
	}
	next := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: pod.GenerateName, Labels: pod.Labels}, Spec: pod.Spec}
	_, err := core.Pods(pod.Namespace).Create(ctx, next, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return err == nil
}

// restartInPlace does nothing where containers cannot be reached.
func (r *release) restartInPlace(ctx context.Context) error {
	if _, reachable := r.set.env.Cluster.(cluster.Containers); !reachable {
		return nil
	}
	if _, err := r.killPods(ctx); err != nil {
		return err
	}
	return r.awaitRollout(ctx)
}
