package activity

import (
	"maps"
	"slices"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// Lock is a Lease, or the like, that operators have asked for.
type Lock struct {
	history.Ref
	// Holder wrote it last, at Renewed. It is nil if no operator has.
	Holder  *Instance
	Renewed time.Duration
	// Acquired is when it passed to the holder.
	Acquired time.Duration
	// Sought holds when each instance last asked for it.
	Sought map[*Instance]time.Duration
	// Refused means that an operator's request for it has been denied.
	Refused bool
}

// observeLock reports whether a request was for a lock.
func (w *World) observeLock(instance *Instance, r *history.Request) bool {
	ref := w.RefOf(r)
	if r.Group == "coordination.k8s.io" {
		ref.Kind = "Lease"
	} else if o := w.Get(ref); o == nil || !o.Elects() {
		return o != nil && o.IsLock()
	}
	if r.Name == "" {
		return true
	}
	lock := w.locks[ref]
	if lock == nil {
		lock = &Lock{Ref: ref, Sought: map[*Instance]time.Duration{}}
		w.locks[ref] = lock
	}
	lock.Sought[instance] = w.Now
	lock.Refused = lock.Refused || Denies(r)
	if Writes(r) && Accepted(r) {
		if lock.Holder != instance || lock.Renewed < instance.Exited {
			lock.Acquired = w.Now
		}
		lock.Holder, lock.Renewed = instance, w.Now
	}
	return true
}

// Locks lists the leader locks that an operator has asked for. A Lease that
// operators only read, or keep for a custom resource, is none.
func (w *World) Locks(op *Operator) []*Lock {
	var locks []*Lock
	for _, ref := range slices.SortedFunc(maps.Keys(w.locks), graph.CompareRefs) {
		lock := w.locks[ref]
		if o := w.Find(ref); lock.Holder == nil && !lock.Refused && (o == nil || o.Foreign) || o != nil && w.Root(o) != nil {
			continue
		}
		if slices.ContainsFunc(op.Instances, func(i *Instance) bool { _, sought := lock.Sought[i]; return sought }) {
			locks = append(locks, lock)
		}
	}
	return locks
}

// Held reports whether a running instance holds the lock at that time.
func (w *World) Held(lock *Lock, now time.Duration) bool {
	if lock.Holder == nil || !lock.Holder.Running() || lock.Renewed < lock.Holder.Exited {
		return false
	}
	o := w.Find(lock.Ref)
	if o == nil {
		return true
	}
	term := time.Duration(o.State.Int("spec", "leaseDurationSeconds")) * time.Second
	released := o.State.At("spec", "holderIdentity") == ""
	return !released && (term == 0 || now-lock.Renewed <= term)
}

// Usurped reports whether anybody but an operator has deleted or written the
// lock since then.
func (w *World) Usurped(lock *Lock, then time.Duration) bool {
	o := w.Find(lock.Ref)
	if o == nil {
		return false
	}
	return o.Gone || o.Born >= then && o.Born > lock.Acquired || o.Changed >= then && slices.ContainsFunc(o.Edits, func(e *graph.Edit) bool { return !e.Writer.Known() })
}
