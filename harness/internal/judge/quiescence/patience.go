package quiescence

import (
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// An operator that is about to act is silent too. The waits in this file are for
// something that it will probably do next. A correct operator need not do it, so
// each ends by itself, well within timeout.

// patience is how many times quiet, but no more than a third of timeout.
func (t *Tracker) patience(quiets time.Duration) time.Duration {
	return min(quiets*t.world.Header.Quiet+t.slack(), t.world.Header.Timeout/3)
}

// observeAnswer follows which custom resources still wait for a first reaction.
func (t *Tracker) observeAnswer(edit *graph.Edit) {
	o := edit.Object
	switch {
	case o.Custom && !o.Gone && o.SpecChanged == edit.At && !edit.Writer.Known():
		t.unanswered[o], t.specChanged = struct{}{}, edit.At
	case o.Custom && o.Gone:
		delete(t.unanswered, o)
	}
}

func (t *Tracker) answer(o *graph.Object) {
	if len(t.unanswered) > 0 {
		for _, above := range t.world.Lineage(o) {
			delete(t.unanswered, above)
		}
	}
}

// Unanswered lists the custom resources for which no operator has written
// anything since their spec changed.
func (t *Tracker) Unanswered() []*graph.Object { return graph.Set(t.unanswered).Sorted() }

// awaitOperators extends unrest, given the time of the last activity.
func (t *Tracker) awaitOperators(unrest *Unrest, now, last time.Duration) {
	w := t.world
	if at, found := w.Unseen(now - t.patience(5)); found {
		unrest.extend(at+t.patience(5), now, func() string {
			return "the change that an operator made at " + graph.Clock(at) + " has not been seen yet"
		})
	}
	for _, rejection := range w.Rejections() {
		if rejection.Count < activity.Insistent {
			unrest.extend(rejection.Last+t.patience(12), now, func() string {
				return fmt.Sprintf("operator %s may try again to %s", rejection.Call.Operator, w.Describe(rejection.Call.Request))
			})
		}
	}
	for _, op := range w.Operators {
		if w.Expected(op) && !op.Unproxied && !w.PermissionsRevoked(op) {
			t.awaitReaction(unrest, now, op)
			t.awaitRecovery(unrest, now, op)
			t.awaitPoll(unrest, now, last, op)
		}
	}
}

func (t *Tracker) awaitReaction(unrest *Unrest, now time.Duration, op *activity.Operator) {
	if now-t.specChanged >= t.patience(5) {
		return
	}
	for _, resource := range t.Unanswered() {
		if op.Reads(resource) {
			unrest.extend(resource.SpecChanged+t.patience(5), now, func() string {
				return fmt.Sprintf("operator %s has not reacted to %s yet", op.Name, resource.Ref)
			})
		}
	}
}

func (t *Tracker) awaitRecovery(unrest *Unrest, now time.Duration, op *activity.Operator) {
	w, bound := t.world, t.world.Header.Timeout/3
	say := func(format string, args ...any) func() string {
		return func() string { return "operator " + op.Name + " " + fmt.Sprintf(format, args...) }
	}
	if op.Faulted != nil {
		unrest.extend(op.Faulted.At+bound, now, say("has not tried again to %s, which fault %s failed", w.Describe(op.Faulted.Request), op.Faulted.Fault))
	}
	var outage, thawed time.Duration
	for _, fault := range w.Faults {
		switch {
		case fault.Traits.Has(history.Freezes) && fault.MayHit(op.Name) && !fault.Healed:
			unrest.extend(fault.Began+w.Header.Timeout/2, now, say("is paused by fault %s", fault.Name))
		case fault.Traits.Has(history.Freezes) && fault.MayHit(op.Name):
			thawed = max(thawed, fault.Ended)
		case fault.Traits.Has(history.StopsAPIServer):
			outage, thawed = fault.Began, max(thawed, fault.Ended)
		}
	}
	locks := w.Locks(op)
	for _, lock := range locks {
		unrest.extend(lock.Acquired+w.Header.Quiet, now, say("took %s at %s", lock.Ref, graph.Clock(lock.Acquired)))
		if lock.Renewed < thawed && w.Held(lock, now) {
			unrest.extend(thawed+bound, now, say("has not renewed %s since the fault ended", lock.Ref))
		}
	}
	for _, instance := range op.Running() {
		if standsBy(instance, locks) {
			continue
		}
		// Watches opened just before an exit was recorded may be the old process's.
		if len(instance.Watches) > 0 && instance.HasExited() && !watchedSince(instance, instance.Exited) {
			unrest.extend(instance.Exited+bound, now, say("has not watched anything since it exited"))
		}
		var broken []string
		for resource, opened := range instance.Watches {
			if opened < outage && opened >= instance.Exited {
				broken = append(broken, resource.Resource)
			}
		}
		if len(broken) > 0 {
			unrest.extend(max(outage, thawed)+bound, now, say("has not watched %s again since the API server restarted", slices.Min(broken)))
		}
	}
}

// awaitPoll lets an operator that polls finish a pass that began after the last
// activity, since only such a pass can show that it has nothing left to do.
func (t *Tracker) awaitPoll(unrest *Unrest, now, last time.Duration, op *activity.Operator) {
	locks := t.world.Locks(op)
	for _, instance := range op.Running() {
		poll := t.pulse(instance)
		if poll == nil || poll.Previous > last || standsBy(instance, locks) {
			continue
		}
		until := last + t.world.Header.Timeout/3
		if poll.Last > last {
			until = poll.Last + t.world.Header.Quiet
		}
		unrest.extend(until, now, func() string { return "operator " + op.Name + " has not finished a poll since the last change" })
	}
}

// pulse is the request with which an instance polls: that which it makes most
// often for a custom kind, a list if possible. It is nil if the instance watches
// a custom kind, or watches anything and never reads a custom kind.
func (t *Tracker) pulse(instance *activity.Instance) *activity.Poll {
	for resource := range instance.Watches {
		if t.world.IsCustom(resource) {
			return nil
		}
	}
	var best *activity.Poll
	bestRank := 0
	for key, poll := range instance.Polls {
		rank := 1
		if t.world.IsCustom(key.GroupResource) {
			rank += 2
		} else if len(instance.Watches) > 0 {
			continue
		}
		if key.Verb == "list" {
			rank++
		}
		if rank > bestRank || rank == bestRank && (poll.Count > best.Count || poll.Count == best.Count && poll.Last > best.Last) {
			best, bestRank = poll, rank
		}
	}
	return best
}
