package check

import (
	"slices"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// deprived reports whether a fault or a step has taken the operator's lease or
// permissions, or its installer has not given it those permissions yet.
func deprived(v view, op *activity.Operator) bool {
	lately := v.now - leaseMemory
	if denied := op.Denied; denied != nil && denied.At >= lately && (v.PermissionsRevoked(op) || op.Phase != history.Installed || denied.At < op.PhaseAt) {
		return true
	}
	locks := v.Locks(op)
	if op.LockFaulted > max(lately, 0) || slices.ContainsFunc(locks, func(lock *activity.Lock) bool { return v.Usurped(lock, lately) }) {
		return true
	}
	// Without the proxy there is no telling whether it has a lease.
	return (len(locks) > 0 || op.Unproxied) && slices.ContainsFunc(v.Faults, func(fault *activity.Fault) bool {
		cutsOff := fault.Traits.Has(history.Freezes) && fault.MayHit(op.Name) || fault.Traits.Has(history.StopsAPIServer, history.HitsNodes) ||
			fault.Traits.Has(history.HitsPods) && hits(fault, op.Instances)
		return cutsOff && fault.ActiveSince(lately)
	})
}

// killed reports whether a fault ended the process, or froze it until its probes did.
func killed(v view, c crash) bool {
	return slices.ContainsFunc(v.Faults, func(fault *activity.Fault) bool {
		if fault.Began > c.at || !fault.ActiveSince(c.at-killMemory) {
			return false
		}
		switch {
		case fault.Traits.Has(history.Kills):
			// A process that fails by itself after the kill has a code of its own.
			return fault.MayHit(c.writer.Operator) && activity.Signalled(c.code)
		case fault.Traits.Has(history.HitsPods):
			return hits(fault, v.Operator(c.writer.Operator).Instances)
		}
		return fault.Traits.Has(history.HitsNodes)
	})
}

// hits reports whether a fault may have hit one of these pods. One that names no
// object yet may have hit any.
func hits(fault *activity.Fault, instances []*activity.Instance) bool {
	return len(fault.Objects) == 0 || slices.ContainsFunc(fault.Objects, func(ref history.Ref) bool {
		return slices.ContainsFunc(instances, func(i *activity.Instance) bool { return i.Instance == ref.Name })
	})
}

// slowToStart reports whether a kubelet's probe ended a pod before its first request,
// as on a busy machine. If it never gets that far, it is not running, and that is found.
func slowToStart(v view, op *activity.Operator, c crash) bool {
	return activity.Signalled(c.code) && (op.Last == nil || op.Last.Instance != c.writer.Instance) && slices.ContainsFunc(v.Pods(op), func(pod *graph.Object) bool {
		event, _ := v.Event(pod)
		return pod.Name == c.writer.Instance && (event.Reason == "Unhealthy" || event.Reason == "BackOff")
	})
}
