package activity

import (
	"cmp"
	"slices"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// Fault is a fault that has begun to take effect.
type Fault struct {
	Name, Kind, Operator string
	Traits               history.Traits
	// Proof is what was seen when it fired.
	Proof        string
	Objects      []history.Ref
	Began, Ended time.Duration
	Healed       bool
}

// ActiveSince reports whether the fault was in effect at any time from then on.
func (f *Fault) ActiveSince(then time.Duration) bool { return !f.Healed || f.Ended >= then }

// MayHit reports whether the fault is aimed at that operator, or at none.
func (f *Fault) MayHit(operator string) bool { return f.Operator == "" || f.Operator == operator }

// Faulted reports whether any fault is in effect.
func (w *World) Faulted() bool {
	return slices.ContainsFunc(w.Faults, func(f *Fault) bool { return !f.Healed })
}

func (w *World) observeFault(record *history.Fault) {
	if record.Phase == history.Armed {
		return
	}
	i := slices.IndexFunc(w.Faults, func(f *Fault) bool { return f.Name == record.Name })
	if i < 0 {
		if record.Phase == history.Healed {
			return
		}
		i = len(w.Faults)
		w.Faults = append(w.Faults, &Fault{Name: record.Name, Kind: record.Kind, Traits: record.Traits, Began: w.Now})
	}
	fault := w.Faults[i]
	fault.Operator = cmp.Or(record.Operator, fault.Operator)
	fault.Objects = append(fault.Objects, record.Objects...)
	if record.Phase == history.Healed {
		fault.Healed, fault.Ended = true, w.Now
		w.Unexpect(func(o *graph.Object) bool { return o.Flaw != nil && o.Flaw.Since >= fault.Began })
		clear(w.failures)
	} else {
		fault.Proof = cmp.Or(record.Proof, fault.Proof)
	}
}
