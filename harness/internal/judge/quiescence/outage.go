package quiescence

import (
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// The reasons for which an operator is not at work.
const (
	OperatorNotRunning = "OperatorNotRunning"
	OldPodRemains      = "OldPodRemains"
	NoLease            = "NoLease"
	NotWatching        = "NotWatching"
)

// Outage is an operator that is not at work, so that its silence means nothing.
type Outage struct {
	Operator     *activity.Operator
	Reason, Text string
	// Since is when that began, and Object the pod or lock at fault, if any is.
	Since  time.Duration
	Object history.Ref
}

// trailing is how long the record of an exit may come after the first requests
// of the process that took over.
const trailing = 2 * time.Second

// Outages lists the operators that should be at work and are not. One whose
// permissions the scenario took cannot be, and is left out.
func (t *Tracker) Outages(now time.Duration) []Outage {
	var outages []Outage
	for _, op := range t.world.Operators {
		if !t.world.Expected(op) || t.world.PermissionsRevoked(op) {
			continue
		}
		if outage := t.outage(op, now); outage.Reason != "" {
			outage.Operator, outage.Text = op, "operator "+op.Name+" "+outage.Text
			outages = append(outages, outage)
		}
	}
	return outages
}

func (t *Tracker) outage(op *activity.Operator, now time.Duration) Outage {
	w, running := t.world, op.Running()
	if len(running) == 0 {
		outage := Outage{Reason: OperatorNotRunning, Text: "is not running", Since: op.PhaseAt}
		for _, instance := range op.Instances {
			outage.Since = max(outage.Since, instance.Exited)
		}
		return outage
	}
	for _, pod := range w.Pods(op) {
		if pod.Deletion != nil {
			return Outage{Reason: OldPodRemains, Text: "still has a replaced pod, " + pod.String(), Since: pod.Deletion.At, Object: pod.Ref}
		}
	}
	if op.Unproxied {
		return Outage{}
	}
	locks := w.Locks(op)
	for _, lock := range locks {
		if !w.Held(lock, now) && t.needs(op, lock, locks, now) {
			return Outage{Reason: NoLease, Text: "does not hold " + lock.String(), Since: lock.Renewed, Object: lock.Ref}
		}
	}
	// A copy that stands by for another install's leader has nothing to watch.
	waits := func(i *activity.Instance) bool {
		return standsBy(i, locks) && slices.ContainsFunc(locks, func(l *activity.Lock) bool { return l.Holder != nil && l.Holder.Operator != op.Name })
	}
	var since time.Duration
	for _, instance := range running {
		if waits(instance) || !standsBy(instance, locks) && t.listens(instance) {
			return Outage{}
		}
		since = max(since, instance.Started)
	}
	return Outage{Reason: NotWatching, Text: "runs, but neither watches nor polls", Since: since}
}

// needs reports whether an operator waits for a lock that nobody holds. One that
// holds another, writes without it, or is a new release that has never asked
// for it, does not.
func (t *Tracker) needs(op *activity.Operator, lock *activity.Lock, locks []*activity.Lock, now time.Duration) bool {
	asked := false
	for _, instance := range op.Instances {
		sought, found := lock.Sought[instance]
		switch {
		case !instance.Running():
			asked = asked || found && instance.Exited > op.PhaseAt
		case slices.ContainsFunc(locks, func(l *activity.Lock) bool { return l.Holder == instance && t.world.Held(l, now) }):
			if found {
				return false
			}
		case lock.Holder != instance && instance.Wrote > max(lock.Renewed, instance.Exited)+trailing && instance.Wrote > sought:
			return false
		default:
			asked = asked || found
		}
	}
	return asked
}

// standsBy reports whether an instance asks for a lock and holds none.
func standsBy(instance *activity.Instance, locks []*activity.Lock) bool {
	asks := false
	for _, lock := range locks {
		if lock.Holder == instance {
			return false
		}
		_, sought := lock.Sought[instance]
		asks = asks || sought && lock.Holder != nil && lock.Holder.Running()
	}
	return asks
}

// listens reports whether an instance would learn of a change: it has a watch,
// or it polls and has done so since the last change to a custom resource.
func (t *Tracker) listens(instance *activity.Instance) bool {
	since := time.Duration(0)
	if instance.HasExited() {
		since = instance.Exited - trailing
	}
	if watchedSince(instance, since) {
		return true
	}
	poll := t.pulse(instance)
	return poll != nil && poll.Count >= 2 && poll.Last >= t.specChanged
}

func watchedSince(instance *activity.Instance, then time.Duration) bool {
	for _, opened := range instance.Watches {
		if opened >= then {
			return true
		}
	}
	return false
}

func (o Outage) String() string { return fmt.Sprintf("%s, since %s", o.Text, graph.Clock(o.Since)) }
