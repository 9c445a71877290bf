package install

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
)

// podTracker turns the statuses of an operator's pods into its Started and
// Exited turns, and follows their logs.
type podTracker struct {
	*operator
	// known belongs to the watch's goroutine.
	known map[types.UID]*trackedPod

	mu     sync.Mutex
	killed sets.Set[life]
}

// life is one run of a container, from a start to the next exit.
type life struct {
	pod       types.UID
	container string
	restarts  int32
}

type trackedPod struct {
	name string
	// up is true from a Started turn to the next Exited.
	up    bool
	ended sets.Set[life]
	logs  map[string]*logFollower
}

func (o *operator) followPods() {
	if o.pods != nil {
		return
	}
	t := &podTracker{operator: o, known: map[types.UID]*trackedPod{}, killed: sets.New[life]()}
	o.pods = t
	o.set.workers.Go(func() { o.podSource(metav1.NamespaceAll).follow(o.set.background, t.listed, t.changed) })
}

func (t *podTracker) listed(pods []unstructured.Unstructured) {
	missing := sets.KeySet(t.known)
	for i := range pods {
		missing.Delete(pods[i].GetUID())
		t.changed(watch.Modified, &pods[i])
	}
	for uid := range missing {
		t.forget(uid)
	}
}

func (t *podTracker) changed(event watch.EventType, obj *unstructured.Unstructured) {
	pod, err := decode[corev1.Pod](obj.Object)
	if err != nil {
		return
	}
	tracked := t.known[pod.UID]
	if tracked == nil {
		tracked = &trackedPod{name: pod.Name, ended: sets.New[life](), logs: map[string]*logFollower{}}
		t.known[pod.UID] = tracked
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if tracked.logs[status.Name] == nil {
			tracked.logs[status.Name] = t.followLog(pod, status.Name)
		}
		tracked.logs[status.Name].update(status)
	}
	for _, status := range pod.Status.ContainerStatuses {
		t.recordTurns(tracked, pod, status)
	}
	if event == watch.Deleted {
		t.forget(pod.UID)
	}
}

func (t *podTracker) recordTurns(tracked *trackedPod, pod *corev1.Pod, status corev1.ContainerStatus) {
	start := func() {
		if !tracked.up {
			tracked.up = true
			t.started(pod.Name)
		}
	}
	exit := func(l life, end *corev1.ContainerStateTerminated) {
		if end == nil || tracked.ended.Has(l) {
			return
		}
		start() // it may have lived only between two statuses
		tracked.ended.Insert(l)
		tracked.up = false
		t.exited(pod.Name, int(end.ExitCode), toldToEnd(pod) || t.wasKilled(l))
	}
	current := life{pod.UID, status.Name, status.RestartCount}
	last := current
	if status.State.Waiting == nil {
		last.restarts-- // the count goes up only with the next start
	}
	exit(last, status.LastTerminationState.Terminated)
	exit(current, status.State.Terminated)
	if status.State.Running != nil && !tracked.ended.Has(current) && pod.DeletionTimestamp == nil {
		start()
	}
}

func (t *podTracker) forget(uid types.UID) {
	tracked := t.known[uid]
	delete(t.known, uid)
	for _, follower := range tracked.logs {
		follower.finish()
	}
	if tracked.up {
		t.exited(tracked.name, 0, true)
	}
}

func toldToEnd(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil || slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.DisruptionTarget && c.Status == corev1.ConditionTrue
	})
}

func (t *podTracker) wasKilled(l life) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.killed.Has(l)
}

// lives returns the pod's running containers. A status may still show one that
// was killed, and that is left out.
func (t *podTracker) lives(pod *corev1.Pod) []life {
	var lives []life
	for _, status := range pod.Status.ContainerStatuses {
		if l := (life{pod.UID, status.Name, status.RestartCount}); status.State.Running != nil && !t.wasKilled(l) {
			lives = append(lives, l)
		}
	}
	return lives
}

// whyNotRunning completes a sentence about the pod, or is "" if it runs.
func (t *podTracker) whyNotRunning(pod *corev1.Pod) string {
	if pod.DeletionTimestamp != nil {
		return "is still being deleted"
	}
	if len(t.lives(pod)) == len(pod.Spec.Containers) {
		return ""
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return "is not scheduled: " + condition.Message
		}
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch waiting, end := status.State.Waiting, status.State.Terminated; {
		case waiting != nil:
			return strings.TrimSuffix(fmt.Sprintf("has container %s in %s: %s", status.Name, waiting.Reason, waiting.Message), ": ")
		case end != nil && end.ExitCode != 0:
			return fmt.Sprintf("has container %s, which exited with code %d", status.Name, end.ExitCode)
		}
	}
	return "has a container that does not run"
}

// livePods waits until some pods have running containers, and returns those.
func (t *podTracker) livePods(ctx context.Context) (pods []*corev1.Pod, err error) {
	err = await(ctx, []source{t.podSource(metav1.NamespaceAll)}, func() (done bool, err error) {
		pods, err = t.listPods(ctx, metav1.NamespaceAll)
		pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return len(t.lives(pod)) == 0 })
		return len(pods) > 0, err
	})
	if err != nil {
		return nil, fmt.Errorf("operator %q has no running pod: %w", t.name, err)
	}
	return pods, nil
}
