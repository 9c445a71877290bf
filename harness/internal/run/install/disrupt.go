package install

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
)

func (r *release) killPods(ctx context.Context) ([]history.Ref, error) {
	containers, pods, err := r.reachPods(ctx)
	if err != nil {
		return nil, err
	}
	var hit []history.Ref
	for _, pod := range pods {
		lives := r.pods.lives(pod)
		r.pods.mark(lives, true)
		if err := containers.Kill(ctx, pod); err != nil {
			r.pods.mark(lives, false)
			if pod.DeletionTimestamp != nil {
				continue // it ended by itself meanwhile
			}
			return hit, fmt.Errorf("kill %s: %w", podRef(pod), err)
		}
		hit = append(hit, podRef(pod))
	}
	if len(hit) == 0 {
		return nil, fmt.Errorf("the pods of operator %q ended before they could be killed", r.name)
	}
	r.expireLocks(ctx, func(string) bool { return true })
	return hit, nil
}

func (r *release) freezePods(ctx context.Context) (cluster.Undo, error) {
	containers, pods, err := r.reachPods(ctx)
	if err != nil {
		return nil, err
	}
	var undos []cluster.Undo
	thaw := func(ctx context.Context) (err error) {
		for _, undo := range undos {
			err = errors.Join(err, undo(ctx))
		}
		return err
	}
	for _, pod := range pods {
		undo, err := containers.Freeze(ctx, pod)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("freeze %s: %w", podRef(pod), err), thaw(ctx))
		}
		undos = append(undos, undo)
	}
	return thaw, nil
}

func (r *release) reachPods(ctx context.Context) (cluster.Containers, []*corev1.Pod, error) {
	containers, ok := r.set.env.Cluster.(cluster.Containers)
	if !ok {
		return nil, nil, &cluster.UnsupportedError{Reason: "this backend cannot signal a pod's processes; install the operator with run"}
	}
	if r.inert {
		return nil, nil, fmt.Errorf("the install %q has no workload", r.name)
	}
	pods, err := r.pods.livePods(ctx)
	return containers, pods, err
}

func (t *podTracker) mark(lives []life, killed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if killed {
		t.killed.Insert(lives...)
	} else {
		t.killed.Delete(lives...)
	}
}
