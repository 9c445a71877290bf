package fault

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/chaos-mesh/chaos-mesh/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/harness/internal/cluster"
)

func (f *fault) networkChaos(ctx context.Context, spec v1alpha1.NetworkChaosSpec) (recovery, error) {
	percent, err := lossOf(spec)
	if err != nil {
		return nil, err
	}
	network, err := ability[cluster.Network](f.Env, "drop packets between pods")
	if err != nil {
		return nil, err
	}
	sources, err := f.selectAddressed(ctx, &spec.PodSelector)
	if err != nil {
		return nil, err
	}
	targets, err := f.selectAddressed(ctx, spec.Target)
	if err != nil {
		return nil, err
	}
	if len(sources) == 0 || spec.Target != nil && len(targets) == 0 {
		f.missed("the selector or the target picked no pod with an address")
		return nil, nil
	}
	var ways []string
	for _, link := range linksOf(spec.Direction, sources, targets) {
		link.Percent = percent
		undo, err := network.Drop(ctx, link)
		if err != nil {
			return nil, err
		}
		f.onHeal(undo)
		ways = append(ways, fmt.Sprintf("from %s to %s", end(link.From), end(link.To)))
	}
	f.standsInFor(v1alpha1.KindNetworkChaos, string(spec.Action))
	f.fired(fmt.Sprintf("the nodes drop %g%% of the packets %s", percent, strings.Join(ways, ", and ")), refsOf(slices.Concat(sources, targets)...)...)
	return seen(func() string { return "the nodes' rules are removed" }), nil
}

// linksOf covers each way between two pods once, though a pod may be at both
// ends: two links would lose more than their percentage. No targets is anywhere.
func linksOf(direction v1alpha1.Direction, sources, targets []*corev1.Pod) []cluster.Link {
	out, back := cluster.Link{From: sources, To: targets}, cluster.Link{From: targets, To: sources}
	switch {
	case direction == v1alpha1.From:
		return []cluster.Link{back}
	case direction != v1alpha1.Both:
		return []cluster.Link{out}
	case len(targets) == 0:
		return []cluster.Link{out, back}
	}
	onlyTargets := without(targets, sources)
	return slices.DeleteFunc([]cluster.Link{
		out,
		{From: onlyTargets, To: sources},
		{From: without(targets, onlyTargets), To: without(sources, targets)},
	}, func(link cluster.Link) bool { return len(link.From) == 0 || len(link.To) == 0 })
}

func without(pods, others []*corev1.Pod) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(others, func(other *corev1.Pod) bool { return other.UID == pod.UID })
	})
}

// lossOf returns the percentage of packets to drop, if that is all there is to do.
func lossOf(spec v1alpha1.NetworkChaosSpec) (float64, error) {
	switch {
	case len(spec.ExternalTargets) > 0:
		return 0, needsChaosMesh("externalTargets")
	case spec.Action == v1alpha1.PartitionAction && spec.PartitionBehavior == v1alpha1.RejectPartitionBehavior:
		return 0, needsChaosMesh("partitionBehavior: reject")
	case spec.Action == v1alpha1.PartitionAction:
		return 100, nil
	case spec.Action != v1alpha1.LossAction && spec.Action != v1alpha1.NetemAction:
		return 0, needsChaosMesh("action " + string(spec.Action))
	case spec.Delay != nil || spec.Duplicate != nil || spec.Corrupt != nil || spec.Rate != nil:
		// Chaos Mesh applies all that is given, whichever the action names.
		return 0, needsChaosMesh("delay, duplicate, corrupt or rate")
	case spec.Loss == nil:
		return 0, fmt.Errorf("action %s needs spec.loss", spec.Action)
	default:
		return strconv.ParseFloat(spec.Loss.Loss, 64)
	}
}

func (f *fault) selectAddressed(ctx context.Context, selector *v1alpha1.PodSelector) ([]*corev1.Pod, error) {
	if selector == nil {
		return nil, nil
	}
	pods, err := f.selectPods(ctx, *selector)
	// Like Chaos Mesh, leave out a pod whose address is its node's.
	return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return pod.Status.PodIP == "" || pod.Spec.HostNetwork }), err
}

func end(pods []*corev1.Pod) string {
	if len(pods) == 0 {
		return "anywhere"
	}
	return list(refsOf(pods...))
}
