package run

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// recompare is the least pause between comparisons while a run has not recovered.
const recompare = time.Second

// Reference is the state of undisturbed runs.
type Reference interface {
	// Compare sets the run's history on disk beside theirs, as they stood before their
	// write-th step that writes, or with 0 at their end. final means that no wait can change the answer.
	Compare(write int) (differs, final bool, err error)
}

// Undisturbed returns steps without those that disturb.
func Undisturbed(steps []scenario.Step) []scenario.Step {
	return slices.DeleteFunc(slices.Clone(steps), func(s scenario.Step) bool {
		return s.Disturbs || s.Heal != "" && slices.ContainsFunc(steps, func(other scenario.Step) bool {
			return other.Disturbs && other.Fault != nil && other.Fault.Name == s.Heal
		})
	})
}

// awaitEndState leaves out a run that failed: it may not have got through its steps.
func (r *run) awaitEndState(ctx context.Context) error {
	if r.job.Reference == nil || r.failed() || r.differs {
		return nil
	}
	return r.awaitState(ctx, 0)
}

// awaitState gives the operator all of timeout to reach the reference: one that
// recovers at its next poll is at rest until then.
func (r *run) awaitState(ctx context.Context, write int) (err error) {
	var compared time.Time
	began := time.Now()
	differs, final, edits := true, false, 0
	_, waited := r.monitor.await(ctx, time.Now().Add(r.scenario.Timeout), func() (bool, time.Duration) {
		if settled, again := r.settled(); !settled || time.Since(compared) < max(recompare, time.Since(began)/10) {
			return false, again
		}
		if edits == r.monitor.edited() { // the answer would be the same
			return false, recompare
		}
		edits = r.monitor.edited()
		r.history.Flush()
		differs, final, err = r.job.Reference.Compare(write)
		compared = time.Now()
		return err != nil || final, recompare
	})
	r.differs = differs
	return cmp.Or(waited, err)
}

// strays reports whether the run fails to reach the state that the reference had
// before a step. That step could cover up what a fault has broken, as a scale-up
// reuses the PVC that the scale-down left.
func (r *run) strays(ctx context.Context, next int) (bool, error) {
	done, s := r.scenario.Steps[:next], r.scenario.Steps[next]
	if r.job.Reference == nil || s.Disturbs || !Traits(s).Writes() || !rests(done) || !r.recovering(done) {
		return false, nil
	}
	write := 1
	for _, earlier := range Undisturbed(done) {
		if Traits(earlier).Writes() {
			write++
		}
	}
	if err := r.awaitState(ctx, write); err != nil || !r.differs {
		return false, err
	}
	r.mark(history.Mark{Kind: history.Strayed, Write: write})
	return true, nil
}

// rests reports whether steps have settled since their last write.
func rests(steps []scenario.Step) bool {
	for _, s := range slices.Backward(steps) {
		if s.Settle != nil || Traits(s).Writes() {
			return s.Settle != nil && !s.Settle.Lenient
		}
	}
	return false
}

// recovering reports whether one of steps has disturbed the run, and no fault lasts.
func (r *run) recovering(steps []scenario.Step) bool {
	faults := r.faults.Results()
	return !slices.ContainsFunc(faults, func(f reports.Fault) bool { return f.Fired && !f.Healed }) &&
		slices.ContainsFunc(steps, func(s scenario.Step) bool {
			return s.Disturbs && (s.Fault == nil || slices.ContainsFunc(faults, func(f reports.Fault) bool { return f.Name == s.Fault.Name && f.Fired }))
		})
}
