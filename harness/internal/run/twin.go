package run

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilrand "k8s.io/apimachinery/pkg/util/rand"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/check"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// tryTwins creates a deleted resource again under another name, and deletes that
// too, if something with no owner has stayed. See check.Judge.Twins.
func (r *run) tryTwins(ctx context.Context, deadline time.Time) error {
	if r.runner.Backend.Traits().Shared {
		return nil // there it could cost what the scenario never asked for
	}
	var twins []*unstructured.Unstructured
	var originals []history.Ref
	found, err := r.monitor.await(ctx, deadline, func() (bool, time.Duration) {
		twins, originals = nil, nil
		return ask(r.monitor, func(judge *check.Judge) bool {
			resources, known := judge.Twins()
			for _, resource := range resources {
				twins, originals = append(twins, twinOf(resource)), append(originals, resource.Ref)
			}
			_, unrest := judge.Rest(r.history.Now())
			return known && (len(resources) == 0 || unrest == "")
		}), recheck
	})
	if !found || err != nil {
		return err
	}
	for i, twin := range twins {
		if err := r.tryTwin(ctx, originals[i], twin); err != nil {
			return err
		}
	}
	return nil
}

// twinOf has a name that is no longer, and has nothing of the resource's in it.
func twinOf(resource *graph.Object) *unstructured.Unstructured {
	twin := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(resource.LastState)}
	delete(twin.Object, "status")
	delete(twin.Object, "metadata")
	twin.SetNamespace(resource.Namespace)
	twin.SetName("a" + utilrand.String(max(3, min(7, len(resource.Name)-1))))
	return twin
}

// tryTwin learns nothing if the cluster refuses the twin, as it does a singleton's.
func (r *run) tryTwin(ctx context.Context, original history.Ref, twin *unstructured.Unstructured) error {
	r.mark(history.Mark{Kind: history.Twin, Objects: []history.Ref{original, history.RefOf(twin)}})
	timed, cancel := context.WithTimeout(ctx, r.scenario.Timeout)
	defer cancel()
	if _, err := r.kube.Apply(timed, twin); err != nil {
		return context.Cause(ctx)
	}
	// Alone, without what its original had beside it, it may never get ready.
	r.acted = time.Now()
	if _, err := r.monitor.await(ctx, r.acted.Add(r.scenario.Timeout/3), r.settledAfter((*check.Judge).Patience)); err != nil {
		return err
	}
	if err := r.remove(ctx, history.RefOf(twin)); err != nil {
		return err
	}
	r.acted = time.Now()
	_, err := r.monitor.await(ctx, r.acted.Add(r.scenario.Timeout/3), r.settled)
	return err
}
