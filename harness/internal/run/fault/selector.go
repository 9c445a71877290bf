package fault

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/chaos-mesh/chaos-mesh/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// selectPods picks pods as Chaos Mesh does, but by the seed, and never one that
// is already on its way out.
func (f *fault) selectPods(ctx context.Context, selector v1alpha1.PodSelector) ([]*corev1.Pod, error) {
	var pods []*corev1.Pod
	err := kube.Retry(ctx, func() (err error) {
		pods, err = f.candidates(ctx, selector.Selector)
		return err
	})
	if err != nil {
		return nil, err
	}
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	n, err := howMany(selector, len(pods), f.random)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(pods, byName)
	f.random.Shuffle(len(pods), func(i, j int) { pods[i], pods[j] = pods[j], pods[i] })
	return slices.SortedFunc(slices.Values(pods[:n]), byName), nil
}

func byName(a, b *corev1.Pod) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

func howMany(selector v1alpha1.PodSelector, of int, random *rand.Rand) (int, error) {
	switch selector.Mode {
	case v1alpha1.AllMode:
		return of, nil
	case v1alpha1.OneMode:
		return min(of, 1), nil
	}
	value, err := strconv.Atoi(selector.Value)
	if err != nil || value < 0 {
		return 0, fmt.Errorf("mode %s needs a whole number as its value, not %q", selector.Mode, selector.Value)
	}
	switch selector.Mode {
	case v1alpha1.FixedMode:
		return min(of, value), nil
	case v1alpha1.FixedPercentMode:
		return share(of, min(value, 100)), nil
	case v1alpha1.RandomMaxPercentMode:
		return share(of, random.IntN(min(value, 100)+1)), nil
	default:
		return 0, fmt.Errorf("unknown mode %q", selector.Mode)
	}
}

// share rounds up, so that a few percent of a few pods is one.
func share(of, percent int) int { return (of*percent + 99) / 100 }

func (f *fault) candidates(ctx context.Context, spec v1alpha1.PodSelectorSpec) ([]*corev1.Pod, error) {
	if len(spec.Pods) > 0 { // pods that are named override every other field
		return f.listPods(ctx, slices.Collect(maps.Keys(spec.Pods)), metav1.ListOptions{}, func(pod *corev1.Pod) bool {
			return slices.Contains(spec.Pods[pod.Namespace], pod.Name)
		})
	}
	byLabel, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchLabels: spec.LabelSelectors, MatchExpressions: spec.ExpressionSelectors})
	if err != nil {
		return nil, err
	}
	nodes := slices.Clone(spec.Nodes)
	if len(spec.NodeSelectors) > 0 {
		labelled, err := f.Kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: labels.Set(spec.NodeSelectors).String()})
		if err != nil {
			return nil, err
		}
		for _, node := range labelled.Items {
			nodes = append(nodes, node.Name)
		}
	}
	spec.DefaultNamespace(f.Kube.Namespace)
	options := metav1.ListOptions{LabelSelector: byLabel.String(), FieldSelector: fields.Set(spec.FieldSelectors).String()}
	byAnnotation := labels.SelectorFromValidatedSet(spec.AnnotationSelectors)
	return f.listPods(ctx, spec.Namespaces, options, func(pod *corev1.Pod) bool {
		return byAnnotation.Matches(labels.Set(pod.Annotations)) &&
			(len(spec.Nodes)+len(spec.NodeSelectors) == 0 || slices.Contains(nodes, pod.Spec.NodeName)) &&
			inPhases(spec.PodPhaseSelectors, pod.Status.Phase)
	})
}

// inPhases takes phases to pick, and with a leading ! phases to leave out.
func inPhases(selectors []string, phase corev1.PodPhase) bool {
	picks := slices.ContainsFunc(selectors, func(s string) bool { return !strings.HasPrefix(s, "!") })
	return (!picks || slices.Contains(selectors, string(phase))) && !slices.Contains(selectors, "!"+string(phase))
}

func (f *fault) listPods(ctx context.Context, namespaces []string, options metav1.ListOptions, keep func(*corev1.Pod) bool) ([]*corev1.Pod, error) {
	var pods []*corev1.Pod
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values(namespaces))) {
		list, err := f.Kube.CoreV1().Pods(namespace).List(ctx, options)
		if err != nil {
			return nil, err
		}
		for i := range list.Items {
			if keep(&list.Items[i]) {
				pods = append(pods, &list.Items[i])
			}
		}
	}
	return pods, nil
}
