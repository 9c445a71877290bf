package kind

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
)

// conditionTaints is the prefix of the taints that mirror a node's conditions.
const conditionTaints = "node.kubernetes.io/"

func nodeReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

func nodeUsable(node *corev1.Node) bool {
	return nodeReady(node) && !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		return strings.HasPrefix(t.Key, conditionTaints)
	})
}

// awaitNode watches a node until holds is true. goal says what that means, for the error.
func (s *kindCluster) awaitNode(ctx context.Context, name, goal string, holds func(*corev1.Node) bool) error {
	source := cache.NewListWatchFromClient(s.kube.CoreV1().RESTClient(), "nodes", "", fields.OneTermEqualSelector("metadata.name", name))
	_, err := watchtools.UntilWithSync(ctx, source, &corev1.Node{}, nil, func(event watch.Event) (bool, error) {
		return event.Type != watch.Deleted && holds(event.Object.(*corev1.Node)), nil
	})
	if err != nil {
		return fmt.Errorf("waiting for node %s to %s: %w", name, goal, context.Cause(ctx))
	}
	return nil
}

// awaitSystemPods watches the pods of kube-system until check finds no fault with them.
func (s *kindCluster) awaitSystemPods(ctx context.Context, check func([]*corev1.Pod) error) error {
	var store cache.Store
	last := errors.New("they cannot be listed")
	holds := func(watch.Event) (bool, error) {
		var pods []*corev1.Pod
		for _, object := range store.List() {
			pods = append(pods, object.(*corev1.Pod))
		}
		last = check(pods)
		return last == nil, nil
	}
	source := cache.NewListWatchFromClient(s.kube.CoreV1().RESTClient(), "pods", metav1.NamespaceSystem, fields.Everything())
	_, err := watchtools.UntilWithSync(ctx, source, &corev1.Pod{}, func(synced cache.Store) (bool, error) {
		store = synced
		return holds(watch.Event{})
	}, holds)
	if err != nil {
		return fmt.Errorf("waiting for the pods of kube-system: %w: %w", context.Cause(ctx), last)
	}
	return nil
}
