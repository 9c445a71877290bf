package run

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/run/recorder"
)

func (r *run) Delete(ctx context.Context, s step) ([]history.Ref, error) {
	if err := r.collector.catchUp(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, r.scenario.Timeout)
	defer cancel()
	selected, items, err := r.list(ctx, s.Delete.Selection)
	if err != nil {
		return nil, err
	}
	if len(items) == 0 && s.Disturbs {
		return nil, &cluster.InconclusiveError{Reason: fmt.Sprintf("%s: the step is to disturb, but there is no %s to delete", s.Pos, describeSelection(s.Delete.Selection))}
	}
	// Background is kubectl's default; the API's differs from kind to kind.
	propagation := cmp.Or(s.Delete.Propagation, metav1.DeletePropagationBackground)
	var deleted []history.Ref
	doomed := map[types.UID]bool{}
	for _, item := range items {
		ref, uid := history.RefOf(&item), item.GetUID()
		options := metav1.DeleteOptions{PropagationPolicy: &propagation, Preconditions: &metav1.Preconditions{UID: &uid}}
		err := kube.Retry(ctx, func() error { return selected.client.Delete(ctx, ref.Name, options) })
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			return nil, rejected(ref, fmt.Errorf("%s: %w", ref, err))
		}
		deleted, doomed[uid] = append(deleted, ref), true
	}
	if len(deleted) == 0 || s.Delete.Wait != nil && !*s.Delete.Wait {
		return deleted, nil
	}
	return deleted, r.awaitGone(ctx, selected, doomed)
}

// awaitGone goes by UID, since a controller may put a namesake in an object's place.
func (r *run) awaitGone(ctx context.Context, selected *selection, doomed map[types.UID]bool) error {
	var left []*unstructured.Unstructured
	seen := view{err: errNoAnswer}
	// By name only: an object that loses its labels has not gone.
	unlabelled := *selected
	unlabelled.options.LabelSelector = ""
	unlabelled.await(ctx, func(u recorder.Update) bool {
		seen.update(u)
		left = left[:0]
		for _, obj := range seen.objects {
			if doomed[obj.GetUID()] {
				left = append(left, obj)
			}
		}
		return seen.err != nil || len(left) > 0
	})
	if seen.err == nil && len(left) == 0 {
		return nil
	}
	failed := &failure{
		reason: "NotDeleted", message: fmt.Sprintf("%s is still there after %s", selected.ref, r.scenario.Timeout), timedOut: true,
	}
	for _, obj := range left {
		failed.objects = append(failed.objects, history.RefOf(obj))
		if finalizers := obj.GetFinalizers(); len(finalizers) > 0 {
			failed.details = append(failed.details, fmt.Sprintf("%s waits for the finalizer %s", history.RefOf(obj), strings.Join(finalizers, ", ")))
		}
	}
	return failed
}
