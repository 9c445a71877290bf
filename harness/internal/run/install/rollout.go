package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// awaitRollout returns once each workload has its new pods, and no others, with
// their containers running. It does not ask for readiness: a copy that waits
// for the lease, or has lost its permissions, may rightly report that it is unready.
func (r *release) awaitRollout(ctx context.Context) error {
	for _, workload := range r.workloads {
		_, resource, err := r.set.live(ctx, workload)
		if err != nil {
			return err
		}
		var stuck *NotRunningError
		err = await(ctx, []source{r.podSource(workload.GetNamespace()), named(resource, workload.GetName())}, func() (bool, error) {
			found, err := r.rolloutOf(ctx, workload)
			if err != nil {
				return false, err
			}
			stuck = found
			return stuck == nil, nil
		})
		if stuck != nil && errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
			stuck.Operator = r.name
			return stuck
		}
		if err != nil {
			return fmt.Errorf("wait for %s: %w", history.RefOf(workload), err)
		}
	}
	return nil
}

// rolloutOf says what a workload still waits for, or nil. It reads the pods
// after the workload, and neither from a cache, so they are at least as new.
func (r *release) rolloutOf(ctx context.Context, workload *unstructured.Unstructured) (*NotRunningError, error) {
	ref := history.RefOf(workload)
	live, _, err := r.set.live(ctx, workload)
	if err != nil {
		return nil, err
	}
	if live == nil && r.installer.name == bySuite.name {
		return nil, nil // the suite has uninstalled it
	}
	if live == nil {
		return &NotRunningError{Reason: ref.String() + " is gone", Objects: []history.Ref{ref}}, nil
	}
	pods, err := r.podsOf(ctx, live)
	if err != nil {
		return nil, err
	}
	for _, pod := range pods {
		if why := r.pods.whyNotRunning(pod); why != "" {
			return &NotRunningError{Reason: fmt.Sprintf("%s %s", podRef(pod), why), Objects: []history.Ref{ref, podRef(pod)}}, nil
		}
	}
	if why := whyNotRolledOut(live.Object, int64(len(pods))); why != "" {
		return &NotRunningError{Reason: fmt.Sprintf("%s %s", ref, why), Objects: []history.Ref{ref}}, nil
	}
	return nil, nil
}

func whyNotRolledOut(workload graph.Fields, pods int64) string {
	n := workload.Replicas()
	if workload.String("kind") == "ReplicaSet" || workload.String("spec", "updateStrategy", "type") == "OnDelete" {
		n.Updated = pods
	}
	switch {
	case workload.String("kind") == "Pod":
		return ""
	case workload.Int("status", "observedGeneration") < workload.Int("metadata", "generation"):
		return "has not been seen by its controller"
	case pods == n.Wanted && n.Updated == n.Wanted && workload.Int("status", "replicas") <= n.Wanted:
		return ""
	case pods > n.Wanted:
		return "keeps an old pod until the new one is ready"
	}
	return fmt.Sprintf("has %d of %d new pods%s", min(pods, n.Updated), n.Wanted, graph.Says(workload.Condition("ReplicaFailure")))
}

func (r *release) awaitPodsGone(ctx context.Context, workloads []*unstructured.Unstructured) error {
	for _, workload := range workloads {
		// An installer may have left the workload to another that took it over.
		if live, _, err := r.set.live(ctx, workload); err != nil {
			return err
		} else if live != nil && live.GetDeletionTimestamp() == nil {
			continue
		}
		err := await(ctx, []source{r.podSource(workload.GetNamespace())}, func() (bool, error) {
			pods, err := r.podsOf(ctx, workload)
			return err == nil && len(pods) == 0, err
		})
		if err != nil {
			return fmt.Errorf("the pods of %s are not gone: %w", history.RefOf(workload), err)
		}
	}
	return nil
}

// podsOf returns the pods of a workload that have not ended for good.
func (o *operator) podsOf(ctx context.Context, workload *unstructured.Unstructured) ([]*corev1.Pod, error) {
	pods, err := o.listPods(ctx, workload.GetNamespace())
	if err != nil {
		return nil, err
	}
	if workload.GetKind() == "Pod" {
		return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return pod.Name != workload.GetName() }), nil
	}
	declared, err := decode[metav1.LabelSelector](mapAt(workload.Object, "spec", "selector"))
	if err != nil {
		return nil, err
	}
	selector, err := metav1.LabelSelectorAsSelector(declared)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
		ended := pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
		return !selector.Matches(labels.Set(pod.Labels)) || !controlledBy(pod, workload) || ended && pod.DeletionTimestamp == nil
	}), nil
}

// controlledBy tells apart the pods of workloads whose selectors overlap.
func controlledBy(pod *corev1.Pod, workload *unstructured.Unstructured) bool {
	owner := metav1.GetControllerOf(pod)
	if owner == nil {
		return false
	}
	if workload.GetKind() == "Deployment" {
		return strings.TrimSuffix(owner.Name, "-"+pod.Labels["pod-template-hash"]) == workload.GetName()
	}
	return owner.Name == workload.GetName()
}

func (o *operator) listPods(ctx context.Context, namespace string) ([]*corev1.Pod, error) {
	list, err := o.set.env.Kube.CoreV1().Pods(namespace).List(ctx, o.podSource(namespace).options)
	if err != nil {
		return nil, err
	}
	pods := make([]*corev1.Pod, len(list.Items))
	for i := range list.Items {
		pods[i] = &list.Items[i]
	}
	return pods, nil
}

func (o *operator) podSource(namespace string) source {
	return source{
		o.set.env.Kube.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(namespace),
		metav1.ListOptions{LabelSelector: labels.Set{kube.OperatorLabel: o.name}.String()},
	}
}

func podRef(pod *corev1.Pod) history.Ref {
	return history.Ref{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}
}
