package explain

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// repeatedly is how often something must happen to be more than chance.
const repeatedly = 3

// tellOperators says what the operators last did about a resource, which is nil
// if none is known. Later causes override earlier ones.
func (e *Explainer) tellOperators(s *Story, root, focus *graph.Object) {
	if root != nil && e.world.Abandoned(root) {
		s.say("no operator that is still installed reconciles %s", root.Ref)
		return
	}
	if root != nil {
		failing := e.tellLog(s, root)
		s.aside(func() {
			e.tellRequests(s, root, focus, failing)
			e.tellRereads(s, root)
		})
		if loop := e.loops[root]; loop != nil {
			s.say("%s does not stay as it is: operators have changed it %d times since %s", loop.Ref, loop.Writes.Count, graph.Clock(loop.Writes.Since))
			s.blame(conduct, KeepsChanging, loop.Ref)
		}
	}
	rejections := e.rejections[root]
	if len(rejections) == 0 && root != nil && (len(e.roots) == 1 || s.weight < conduct) {
		rejections = e.rejections[nil]
	}
	if len(rejections) > 0 {
		e.tellRejection(s, rejections[len(rejections)-1])
	}
	for _, op := range e.world.Operators {
		if op.Present() && len(rejections) == 0 {
			e.tellDenial(s, op, root)
		}
	}
	for _, outage := range e.outages {
		if root == nil || outage.Operator.Reads(root) || !slices.ContainsFunc(e.world.Operators, func(op *activity.Operator) bool { return op.Reads(root) }) {
			e.tellOutage(s, outage)
		}
	}
	for _, op := range e.world.Operators {
		if root != nil && op.Reads(root) {
			e.tellExits(s, op, root.SpecChanged)
		}
	}
}

// disturbed is when an operator last had cause to go over a resource again.
func (e *Explainer) disturbed(root *graph.Object) time.Duration {
	at := root.SpecChanged
	if root.Deletion != nil {
		at = max(at, root.Deletion.At)
	}
	for _, op := range e.world.Operators {
		for _, instance := range op.Running() {
			at = max(at, instance.Started)
		}
	}
	return at
}

// recent reports whether something that happened then may still be going on. A
// back-off that doubles is idle for up to half of the time that it has run.
func (e *Explainer) recent(then time.Duration, root *graph.Object) bool {
	header := e.world.Header
	return e.now-then <= max(2*header.Quiet, min(e.now-e.disturbed(root), header.Timeout)*3/5)
}

func (e *Explainer) rereads(target *activity.Target, root *graph.Object) bool {
	return target.Reads >= repeatedly && !activity.Writes(target.Last.Request) && e.recent(target.Last.At, root)
}

// tellRequests tells of the last write about a resource, and of silence after it.
func (e *Explainer) tellRequests(s *Story, root, focus *graph.Object, failing bool) {
	if len(e.world.Operators) == 0 || slices.ContainsFunc(e.world.Operators, func(op *activity.Operator) bool { return op.Unproxied }) {
		return
	}
	var previous, last, write *activity.Call
	for _, target := range e.targets[root] {
		previous, last = last, target.Last
		if target.Write != nil && (write == nil || target.Write.At >= write.At) {
			write = target.Write
		}
	}
	if write != nil && write != last {
		s.say("the operator last wrote at %s (%s)", graph.Clock(write.At), e.world.Describe(write.Request))
	}
	hung := false
	switch {
	case failing && (last == nil || !e.recent(last.At, root)): // its log shows that it is not silent
	case last == nil:
		s.say("no operator has made any request about %s", root.Ref)
	case e.recent(last.At, root) && len(e.rejections[root]) > 0:
		return
	case e.recent(last.At, root):
		s.say("the operator's latest request about %s was at %s, to %s%s", root.Ref, graph.Clock(last.At), e.world.Describe(last.Request), e.detail(last))
		return
	default:
		s.say("operator %s has been silent about %s for %s: its last request was at %s, to %s%s",
			last.Operator, root.Ref, graph.Span(e.now-last.At), graph.Clock(last.At), e.world.Describe(last.Request), e.detail(last))
		if previous != nil && previous != write && activity.Writes(last.Request) {
			s.say("before that, at %s, it asked to %s%s", graph.Clock(previous.At), e.world.Describe(previous.Request), e.detail(previous))
		}
		s.relate(e.world.RefOf(last.Request))
		s.Stalled = max(s.Stalled, last.At)
		hung = !failing && e.tellUnfinished(s, root, last)
	}
	if failing || s.Reason == GateClosed || !hung && !e.owes(s, root, focus, last) {
		return
	}
	s.blame(conduct, OperatorSilent, root.Ref)
	for _, op := range e.world.Operators {
		if other := e.stuckOn(op, root); other != nil && op.Reads(root) {
			s.say("operator %s has asked for nothing at all since %s, when it came to %s", op.Name, graph.Clock(op.Last.At), other.Ref)
			s.blame(conduct, OperatorSilent, other.Ref)
		}
	}
}

// owes reports whether silence is a fault. An operator with nothing to do is
// silent too, and so is one that has said in the status what it waits for.
func (e *Explainer) owes(s *Story, root, focus *graph.Object, last *activity.Call) bool {
	switch {
	case last == nil, root.Deletion != nil, s.Reason == graph.PodsOutdated, root.Flaw != nil && root.Flaw.Reason == graph.GenerationBehind:
		return true
	case activity.Writes(last.Request) || last.At < e.disturbed(root):
		return false
	case root.Flaw != nil:
		// To say that it has failed is not to be silent.
		return s.weight < owed && root.Status.Tone != graph.Bad
	}
	if focus == nil || focus == root {
		return false
	}
	if other, at := e.revisited(root, last.At); other != nil {
		s.say("the operator came back to %s at %s, whose spec had not changed, but not to %s", other.Ref, graph.Clock(at), root.Ref)
		return true
	}
	// A pass began, ended on a read, and never came to the object in question.
	lineage := e.world.Lineage(focus)
	return !slices.ContainsFunc(e.targets[root], func(target *activity.Target) bool {
		o := e.world.Find(e.world.RefOf(target.Last.Request))
		return o != root && target.Last != last && target.Last.At >= e.disturbed(root) && slices.Contains(lineage, o)
	})
}

// revisited finds another resource of root's kind that the operator went over by
// itself long after then. It would have done so for root, had that pass ended.
func (e *Explainer) revisited(root *graph.Object, then time.Duration) (*graph.Object, time.Duration) {
	for _, other := range e.roots {
		if targets := e.targets[other]; other.Kind == root.Kind && other.Flaw == nil && other.SpecChanged < then && len(targets) > 0 {
			if at := targets[len(targets)-1].Last.At; at-then >= e.world.Header.Timeout/3 {
				return other, at
			}
		}
	}
	return nil, 0
}

// detail says what the operator got from its last request.
func (e *Explainer) detail(call *activity.Call) string {
	o := e.world.Get(e.world.RefOf(call.Request))
	switch {
	case !activity.Accepted(call.Request):
		return ", which failed: " + answer(call.Request)
	case o != nil && o.Is("PersistentVolumeClaim"):
		return ", which is " + o.State.String("status", "phase") + " and asks for " + o.State.String("spec", "resources", "requests", "storage")
	}
	return ""
}

func answer(r *history.Request) string {
	return cmp.Or(field.Clip(r.Message, 400), strings.ToLower(http.StatusText(r.Code)), "no answer")
}

// tellRereads tells of an object that the operator keeps reading, and that is
// missing or not ready. Reading what is in order says nothing.
func (e *Explainer) tellRereads(s *Story, root *graph.Object) {
	targets := e.targets[root]
	if len(e.roots) == 1 {
		targets = slices.Concat(e.targets[nil], targets)
	}
	for _, target := range slices.Backward(targets) {
		ref := e.world.RefOf(target.Last.Request)
		o := e.world.Get(ref)
		missing := target.Last.Code == http.StatusNotFound && o == nil
		if ref.Name == "" || o == root || !e.rereads(target, root) || !missing && (o == nil || o.Flaw == nil) {
			continue
		}
		s.say("the operator has read %s %d times since %s, last at %s", ref, target.Reads, graph.Clock(target.ReadSince), graph.Clock(target.Last.At))
		s.relate(ref)
		if missing {
			e.tellAbsence(s, ref)
			// Operators also ask for what they only want gone, so it must be an input or end the pass.
			needed := ref.Kind == "Secret" || ref.Kind == "ConfigMap" || target == targets[len(targets)-1]
			if s.Reason == FinalizerStuck || needed && root.Flaw != nil && (s.weight != owed || s.Reason == ReconcileFailing) {
				s.blame(conduct, missingReason(ref), ref)
			}
		}
		return
	}
}
