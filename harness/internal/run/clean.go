package run

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/endstate"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

const (
	// cleanDirs matches the folders of a run's clean runs, inside its own.
	cleanDirs = "clean-[0-9]"
	// cleanRuns is the least number from which noise can be learnt.
	cleanRuns = 2
	// recompare is the pause between comparisons while a run has not recovered.
	recompare = time.Second
)

// Clean is an undisturbed run.
type Clean struct {
	history string
	state   *endstate.State
}

// ReadClean reads the run that is saved in dir.
func ReadClean(dir string) (Clean, error) { return readClean(filepath.Join(dir, history.FileName), 0) }

func readClean(path string, write int) (Clean, error) {
	state, err := endstate.Of(before(write, history.Read(path)))
	return Clean{history: path, state: state}, err
}

// Undisturbed returns steps without those that disturb.
func Undisturbed(steps []scenario.Step) []scenario.Step {
	return slices.DeleteFunc(slices.Clone(steps), func(s scenario.Step) bool {
		return s.Disturbs || s.Heal != "" && slices.ContainsFunc(steps, func(other scenario.Step) bool {
			return other.Disturbs && other.Fault != nil && other.Fault.Name == s.Heal
		})
	})
}

func comparesWithClean(s *scenario.Scenario) bool {
	return s.Checks[endstate.SameEndState].Level != "ignore" && len(Undisturbed(s.Steps)) < len(s.Steps)
}

func cleanDir(dir string, i int) string { return filepath.Join(dir, fmt.Sprintf("clean-%d", i)) }

// runClean runs the scenario undisturbed. If even that fails, there is
// nothing to compare with, and the run itself will show why.
func (p *Runner) runClean(ctx context.Context, job Job, dir string) ([]Clean, error) {
	var clean []Clean
	for i := range cleanRuns {
		executed, err := p.runBeside(ctx, job, cleanDir(dir, i), Undisturbed)
		if err != nil {
			return nil, fmt.Errorf("the clean run to compare with: %w", err)
		}
		if executed.failed() {
			return nil, clearBeside(dir)
		}
		saved, err := ReadClean(executed.dir)
		if err != nil {
			return nil, err
		}
		clean = append(clean, saved)
	}
	return clean, nil
}

func (r *run) awaitCleanState(ctx context.Context) error {
	switch {
	case len(r.job.Clean) == 0:
		return nil
	case r.failed():
		// It may not have run all its steps, so its end state says nothing.
		return clearBeside(r.dir)
	case r.differs:
		return nil
	}
	return r.awaitState(ctx, r.job.Clean)
}

// awaitState gives the operator all of timeout to reach the state of clean runs:
// one that recovers at its next poll is at rest until then.
func (r *run) awaitState(ctx context.Context, clean []Clean) (err error) {
	var differences []reports.Finding
	var compared time.Time
	_, waited := r.monitor.await(ctx, time.Now().Add(r.scenario.Timeout), func() (bool, time.Duration) {
		if settled, again := r.settled(); !settled || time.Since(compared) < recompare {
			return false, again
		}
		differences, err = r.differences(clean)
		compared = time.Now()
		// What was made too often stays so.
		return err != nil || !slices.ContainsFunc(differences, func(f reports.Finding) bool { return f.Reason != "CountDiffers" }), recompare
	})
	switch {
	case waited != nil:
		return waited
	case err != nil, len(differences) == 0 && !compared.IsZero():
		return err
	}
	return r.keepClean()
}

func (r *run) differences(from []Clean) ([]reports.Finding, error) {
	r.history.Flush()
	now, err := ReadClean(r.dir)
	if err != nil {
		return nil, err
	}
	var clean []*endstate.State
	for _, c := range from {
		clean = append(clean, c.state)
	}
	return endstate.Compare(clean, now.state, endstate.Options{Check: endstate.SameEndState, Config: r.scenario.Checks[endstate.SameEndState]}), nil
}

// keepClean puts the clean histories beside the run's, where Judge compares them.
func (r *run) keepClean() error {
	r.differs = true
	for i, clean := range r.job.Clean {
		path := filepath.Join(cleanDir(r.dir, i), history.FileName)
		if path == clean.history {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.Link(clean.history, path); err != nil {
			return fmt.Errorf("keeping a clean run's history: %w", err)
		}
	}
	return nil
}
