package check

import (
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/judge/explain"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/judge/quiescence"
)

const (
	hotLoop    = "HotLoop"
	neverRests = "NeverRests"
	spins      = "Spins"
)

// quiesces promises that the operator comes to rest.
type quiesces struct{ flaps }

func (q quiesces) broken(v view) []violation {
	violations := q.violations(v)
	// What may be a loop is worth waiting for, but is not yet worth a finding.
	loops := slices.DeleteFunc(v.tracker.Loops(v.now), func(loop *quiescence.Churn) bool { return v.closing && !v.tracker.Certain(loop) })
	// Objects that come and go beside a loop on one object are taken for its effect.
	named := slices.ContainsFunc(loops, func(loop *quiescence.Churn) bool { return loop.Name != "" })
	for _, loop := range loops {
		if (loop.Name != "" || !named) && !slices.ContainsFunc(violations, func(flap violation) bool { return flap.object == loop.Ref }) {
			violations = append(violations, loopViolation(loop))
		}
	}
	for _, beat := range v.tracker.SelfFed(v.now) {
		o, change := beat.Edit.Object, beat.Edit.Fields[0]
		violations = append(violations, violation{
			reason: hotLoop, object: o.Ref, since: beat.Since, cause: explain.Cause(explain.KeepsChanging, o.Ref), story: setting(o),
			message: fmt.Sprintf("operator %s keeps rewriting %s of %s", beat.Edit.Writer.Operator, change.Path, o.Ref),
			facts: []string{fmt.Sprintf("it has done so %d times since %s", beat.Count, graph.Clock(beat.Since)),
				"each write sets off the next: they stopped while the operator got no events of that kind"},
		})
	}
	for _, spin := range v.tracker.Spins(v.now) {
		if len(violations) == 0 && !v.Faulted() && (!v.closing || v.tracker.Sustained(spin)) {
			violations = append(violations, spinViolation(v, spin))
		}
	}
	return violations
}

func spinViolation(v view, spin *quiescence.Spin) violation {
	ref := v.RefOf(spin.Call.Request)
	return violation{
		reason: spins, object: ref, since: spin.Since, story: setting(v.Get(ref)),
		message: fmt.Sprintf("operator %s spins: it asks to %s without pause, and nothing changes", spin.Call.Operator, v.Describe(spin.Call.Request)),
		facts:   []string{fmt.Sprintf("it has done so %d times in %s, since %s", spin.Count, graph.Span(spin.Last-spin.Since), graph.Clock(spin.Since))},
	}
}

func loopViolation(loop *quiescence.Churn) violation {
	found := violation{reason: hotLoop, object: loop.Ref, since: loop.Writes.Since, cause: explain.Cause(explain.KeepsChanging, loop.Ref), story: setting(loop.Object)}
	writer := "operator " + loop.Writer.Operator
	switch {
	case loop.Name == "":
		found.reason, found.message = neverRests, fmt.Sprintf("%s keeps making or deleting objects of kind %s", writer, loop.Kind)
		found.facts = []string{"the latest is " + loop.Object.String()}
	case loop.Sample.Path == nil:
		found.message = fmt.Sprintf("%s keeps making or deleting %s", writer, loop.Ref)
	default:
		found.message = fmt.Sprintf("%s keeps rewriting %s of %s", writer, explain.Some(loop.Fields()), loop.Ref)
		found.facts = []string{fmt.Sprintf("the last change to %s: %s", loop.Sample.Path, loop.Sample.Describe())}
	}
	found.facts = append(found.facts, fmt.Sprintf("it has made %d such changes from %s to %s, with no step in between",
		loop.Writes.Count, graph.Clock(loop.Writes.Since), graph.Clock(loop.Writes.Last)))
	if step := graph.StepName(loop.Step); step != "" {
		found.facts = append(found.facts, fmt.Sprintf("it began after step %q", step))
	}
	return found
}
