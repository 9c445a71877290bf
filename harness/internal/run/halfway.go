package run

import (
	"context"
	"iter"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// A later write can cover up what a fault has broken: a scale-up reuses the PVC
// that the scale-down left. So a run is also compared wherever it rests halfway.

// writes reports whether a verb changes the cluster in a clean run too.
func writes(verb string) bool { return !verbs()[verb].waits && verb != "fault" && verb != "heal" }

// strays reports whether the run fails to reach the state that the clean runs
// had before a step.
func (r *run) strays(ctx context.Context, next int) (bool, error) {
	executed, s := r.scenario.Steps[:next], r.scenario.Steps[next]
	if len(r.job.Clean) == 0 || s.Disturbs || !writes(s.Verb()) || !rests(executed) || !r.recovering(executed) {
		return false, nil
	}
	write := 1
	for _, earlier := range Undisturbed(executed) {
		if writes(earlier.Verb()) {
			write++
		}
	}
	var clean []Clean
	for _, whole := range r.job.Clean {
		part, err := readClean(whole.history, write)
		if err != nil {
			return false, err
		}
		clean = append(clean, part)
	}
	if err := r.awaitState(ctx, clean); err != nil || !r.differs {
		return false, err
	}
	r.mark(history.Mark{Kind: history.Strayed, Write: write})
	return true, nil
}

// rests reports whether steps have settled since their last write.
func rests(steps []scenario.Step) bool {
	for _, s := range slices.Backward(steps) {
		if s.Settle != nil || writes(s.Verb()) {
			return s.Settle != nil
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

// before ends a clean run's history where its nth step that writes begins. With 0 it is whole.
func before(n int, records iter.Seq2[history.Record, error]) iter.Seq2[history.Record, error] {
	return func(yield func(history.Record, error) bool) {
		begun := 0
		for r, err := range records {
			if r.Step != nil && r.Step.Phase == history.Began && writes(r.Step.Verb) {
				if begun++; begun == n {
					return
				}
			}
			if !yield(r, err) {
				return
			}
		}
	}
}
