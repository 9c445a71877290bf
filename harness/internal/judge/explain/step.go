package explain

import (
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// triedObjects bounds how many of a failed step's objects are explained.
const triedObjects = 8

// Step explains a failed step by the object whose story explains most.
func (e *Explainer) Step(step *history.Step) *Story {
	if step.Traits.Has(history.Installs) {
		return e.install(step)
	}
	best := &Story{}
	if e.tellWebhook(best, step.Message+strings.Join(step.Details, " ")); best.Reason != "" || step.Traits.Has(history.Submits) {
		// A write that the API server refused says nothing of what the operator did.
		e.tellContext(best)
		return best
	}
	if len(step.Objects) == 0 {
		// Nothing ties the step to a resource, so what is known of one is no cause.
		best = e.Object(history.Ref{})
		best.Reason = ""
		return best
	}
	objects := UnreadyFirst(e.world, step.Objects)
	for i, ref := range objects[:min(len(objects), triedObjects)] {
		if story := e.Object(ref); i == 0 || story.weight > best.weight {
			best = story
		}
	}
	if step.Traits.Has(history.Invariant) && best.weight < owed {
		best.Reason = "" // pods on their way up are no reason for a broken invariant
	}
	return best
}

// UnreadyFirst orders the objects of a failed step by how likely they are to
// matter. A condition on a whole selection names the healthy ones too.
func UnreadyFirst(w *activity.World, refs []history.Ref) []history.Ref {
	var unready, others []history.Ref
	for _, ref := range refs {
		if o := w.Get(ref); o != nil && o.Flaw != nil {
			unready = append(unready, ref)
		} else {
			others = append(others, ref)
		}
	}
	return append(unready, others...)
}

func (e *Explainer) install(step *history.Step) *Story {
	s := &Story{}
	for _, ref := range step.Objects {
		if o := e.world.Get(ref); o != nil && s.weight < owed {
			e.tell(s, o, 0)
		}
	}
	for _, op := range e.world.Operators {
		if op.Phase != history.Installing && op.Phase != history.Upgrading {
			continue
		}
		if lines := slices.Concat(op.Log.Lines, op.Log.Errors); len(lines) > 0 {
			last := lines[len(lines)-1]
			s.say("operator %s logged at %s: %s", op.Name, graph.Clock(last.At), last.Gist)
		}
		e.tellDenial(s, op, nil)
	}
	if s.weight < owed {
		s.Reason = ""
	}
	e.tellShared(s)
	e.tellContext(s)
	return s
}
