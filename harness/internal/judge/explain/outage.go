package explain

import (
	"slices"
	"time"

	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/judge/quiescence"
)

// Outage explains an operator that is not at work.
func (e *Explainer) Outage(outage quiescence.Outage) *Story {
	s := &Story{Stalled: outage.Since}
	e.tellOutage(s, outage)
	e.tellExits(s, outage.Operator, outage.Operator.PhaseAt)
	e.tellContext(s)
	return s
}

func (e *Explainer) tellOutage(s *Story, outage quiescence.Outage) {
	op := outage.Operator
	s.say("%s", outage)
	s.relate(outage.Object)
	for _, instance := range slices.Backward(op.Instances) {
		if instance.HasExited() && instance.Exited >= op.PhaseAt {
			s.say("%s last exited at %s, with code %d", instance.Writer, graph.Clock(instance.Exited), instance.ExitCode)
			break
		}
	}
	for _, lock := range e.world.Locks(op) {
		if lock.Ref == outage.Object && lock.Holder != nil {
			s.say("%s was last renewed at %s, by %s", lock.Ref, graph.Clock(lock.Renewed), lock.Holder.Writer)
		}
	}
	for _, ref := range op.Objects {
		if o := e.world.Get(ref); o != nil && o.IsWorkload() && (o.Flaw != nil || len(e.flawed(o)) > 0) {
			story := &Story{}
			e.tell(story, o, 0)
			story.Reason = ""
			s.append(story)
		}
	}
	if lines := op.Log.Errors; len(lines) > 0 {
		s.say("the last error that operator %s logged, at %s: %s", op.Name, graph.Clock(lines[len(lines)-1].At), lines[len(lines)-1].Gist)
	}
	if last := op.Last; last != nil && outage.Reason == quiescence.NotWatching {
		s.say("operator %s has been silent for %s: its last request was at %s, to %s%s",
			op.Name, graph.Span(e.now-last.At), graph.Clock(last.At), e.world.Describe(last.Request), e.detail(last))
		ref := e.world.RefOf(last.Request)
		if s.relate(ref); e.rootOf(ref) != nil {
			s.relate(e.rootOf(ref).Ref)
		}
	}
	s.blame(conduct, outage.Reason, op.Ref())
	e.tellDenial(s, op, nil)
}

// tellExits tells of an operator that has kept exiting since then. It is silent,
// or away, only because of that.
func (e *Explainer) tellExits(s *Story, op *activity.Operator, then time.Duration) {
	exits := op.Exits
	if exits.Count < 2 || exits.Last < then || e.now >= e.world.Lapses(exits) {
		return
	}
	s.say("operator %s has exited by itself %d times since %s, last at %s", op.Name, exits.Count, graph.Clock(exits.Since), graph.Clock(exits.Last))
	if s.weight < owed || s.Reason == OperatorSilent || s.Culprit == op.Ref() && s.Reason != Forbidden {
		s.blame(conduct, Crashes, op.Ref())
	}
}

// stuckOn is the unready resource that the operator's very last request was
// about, if it has made none since root gave it work. One hang stops them all.
func (e *Explainer) stuckOn(op *activity.Operator, root *graph.Object) *graph.Object {
	if op.Last == nil || op.Last.At >= e.disturbed(root) {
		return nil
	}
	if other := e.rootOf(e.world.RefOf(op.Last.Request)); other != nil && other != root && other.Flaw != nil {
		return other
	}
	return nil
}
