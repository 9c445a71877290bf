package activity

import (
	"slices"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// Experiment is something that the harness did to settle a doubt.
type Experiment struct {
	history.Mark
	At time.Duration
}

func (w *World) observeStep(step *history.Step) {
	switch step.Phase {
	case history.Began:
		if w.Step = *step; !step.Traits.Has(history.Reads) {
			clear(w.failures)
		}
	case history.Passed:
		if step.Traits.Has(history.Submits) {
			w.Adopt(step.Objects)
		}
		// What a resource names may be what it lacked, and a new release may know better.
		w.Unexpect(func(o *graph.Object) bool {
			return step.Traits.Has(history.Installs) || slices.ContainsFunc(step.Objects, func(ref history.Ref) bool { return ref != o.Ref && o.State.Mentions(ref.Name) })
		})
		for _, state := range step.Expected {
			w.Expect(state)
		}
	}
}

func (w *World) observeMark(mark *history.Mark) {
	switch mark.Kind {
	case history.Teardown:
		w.TornDown, w.Step = true, history.Step{Verb: "teardown"}
	case history.Resync, history.Restart, history.Mute, history.Unmute, history.Twin:
		w.Experiments = append(w.Experiments, Experiment{*mark, w.Now})
	}
}

// Latest is the latest experiment of a kind. Its Kind is empty if there was none.
func (w *World) Latest(kind history.MarkKind) Experiment {
	for _, experiment := range slices.Backward(w.Experiments) {
		if experiment.Kind == kind {
			return experiment
		}
	}
	return Experiment{}
}
