package fault

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/seatrial/seatrial/harness/internal/history"
)

// await watches an object until holds is true of it. A nil one is absent.
func await[T any](ctx context.Context, client dynamic.ResourceInterface, name string, holds func(*T) bool) error {
	selector := fields.OneTermEqualSelector("metadata.name", name).String()
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			// A cached copy could be older than the write that is waited on.
			options.FieldSelector, options.ResourceVersion = selector, ""
			return client.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.FieldSelector = selector
			return client.Watch(ctx, options)
		},
	}
	absent := func(store cache.Store) (bool, error) { return len(store.ListKeys()) == 0 && holds(nil), nil }
	_, err := watchtools.UntilWithSync(ctx, source, &unstructured.Unstructured{}, absent, func(event watch.Event) (bool, error) {
		if event.Type == watch.Deleted {
			return holds(nil), nil
		}
		var object T
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(event.Object.(*unstructured.Unstructured).Object, &object)
		return err == nil && holds(&object), err
	})
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// awaitPod waits until holds is true of a pod, or that pod is gone.
func (f *fault) awaitPod(ctx context.Context, pod *corev1.Pod, what string, holds func(*corev1.Pod) bool) error {
	pods := f.Kube.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(pod.Namespace)
	err := await(ctx, pods, pod.Name, func(now *corev1.Pod) bool { return now == nil || now.UID != pod.UID || holds(now) })
	if err != nil {
		return fmt.Errorf("waiting for Pod/%s to %s: %w", pod.Name, what, err)
	}
	return nil
}

func refsOf(pods ...*corev1.Pod) []history.Ref {
	var refs []history.Ref
	for _, pod := range pods {
		refs = append(refs, history.Ref{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name})
	}
	return refs
}
