package kafka

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/operator/control"
	"github.com/seatrial/seatrial/operator/workload"
)

// rolling is the reason of a wait for one replaced pod.
const rolling = "Rolling"

// roll replaces outdated pods one at a time, and passes once all are current and serving.
func (p *pool) roll(ctx context.Context) error {
	if p.set.Status.ObservedGeneration < p.set.Generation {
		// A pod deleted now could come back with the old template.
		return control.Waitf(rolling, "%s has not been taken up by its controller", control.Describe(p.set))
	}
	pods, err := p.Pods(ctx, p.cluster, p.labels(p.role))
	if err != nil {
		return err
	}
	next, down := nextToRoll(pods, p.established, p.set.Status.UpdateRevision)
	if next != nil {
		if err := p.Remove(ctx, next); err != nil {
			return err
		}
		p.Events.Eventf(p.cluster, next, corev1.EventTypeNormal, rolling, "Restart", "restarting %s", control.Describe(next))
		return control.Waitf(rolling, "Pod/%s is not ready", next.Name)
	}
	switch len(down) {
	case 0:
		return nil
	case 1:
		return control.Waitf(rolling, "Pod/%s-%d is not ready", p.set.Name, down[0])
	default:
		return control.Waitf("PodsNotReady", "%d pods of %s are not ready", len(down), control.Describe(p.set))
	}
}

// nextToRoll picks the outdated pod that can be replaced now, if there is one,
// and lists the ordinals that do not serve. A pod that serves is picked only if
// all others do; one that does not costs nothing, and the update may be its cure.
func nextToRoll(pods []corev1.Pod, replicas int32, revision string) (next *corev1.Pod, down []int32) {
	byOrdinal := map[int32]*corev1.Pod{}
	for i := range pods {
		byOrdinal[control.Ordinal(&pods[i])] = &pods[i]
	}
	var firstServing *corev1.Pod
	for ordinal := range replicas {
		pod := byOrdinal[ordinal]
		outdated := pod != nil && pod.DeletionTimestamp == nil && pod.Labels[appsv1.StatefulSetRevisionLabel] != revision
		if pod == nil || !workload.Serving(pod) {
			down = append(down, ordinal)
			if outdated {
				next = pod
			}
		} else if outdated && firstServing == nil {
			firstServing = pod
		}
	}
	if len(down) == 0 {
		next = firstServing
	}
	return next, down
}
