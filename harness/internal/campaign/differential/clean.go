package differential

import (
	"context"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/endstate"
	"github.com/seatrial/seatrial/harness/internal/run"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

const (
	// cleanDirs matches the folders of a run's clean runs, inside its own.
	cleanDirs = "clean-[0-9]"
	// cleanRuns is the least number from which noise can be learnt.
	cleanRuns = 2
)

// Clean is an undisturbed run.
type Clean struct {
	history string
	// states are as its steps left it, and as its experiments did.
	states []*endstate.State
}

// ReadClean reads the run that is saved in dir.
func ReadClean(dir string) (Clean, error) {
	path := filepath.Join(dir, history.FileName)
	states, err := statesOf(path, 0)
	return Clean{history: path, states: states}, err
}

// statesOf reads a clean run as it stood before a write, or with 0 at its end.
func statesOf(path string, write int) ([]*endstate.State, error) {
	state, err := endstate.Of(before(write, history.Read(path)))
	if err != nil || write > 0 {
		return []*endstate.State{state}, err
	}
	later, err := endstate.AtTeardown(history.Read(path))
	return []*endstate.State{state, later}, err
}

func stateIn(dir string) (*endstate.State, error) {
	return endstate.Of(history.Read(filepath.Join(dir, history.FileName)))
}

// before ends a history where its nth step that writes begins. With 0 it is whole.
func before(n int, records iter.Seq2[history.Record, error]) iter.Seq2[history.Record, error] {
	return func(yield func(history.Record, error) bool) {
		begun := 0
		for r, err := range records {
			if r.Step != nil && r.Step.Phase == history.Began && r.Step.Traits.Writes() {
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

func comparesWithClean(s *scenario.Scenario) bool {
	return s.Checks[endstate.SameEndState].Level != "ignore" && len(run.Undisturbed(s.Steps)) < len(s.Steps)
}

func cleanDir(dir string, i int) string { return filepath.Join(dir, fmt.Sprintf("clean-%d", i)) }

// runClean runs the scenario undisturbed. If even that does not pass, there is nothing
// to compare with, and unclean says why.
func (t Trial) runClean(ctx context.Context) (clean []Clean, unclean string, err error) {
	for i := range cleanRuns {
		result, err := t.runBeside(ctx, cleanDir(t.Job.Dir, i), func(s *scenario.Scenario) { s.Steps = run.Undisturbed(s.Steps) })
		if err != nil {
			return nil, "", fmt.Errorf("the clean run to compare with: %w", err)
		}
		if result.Failed() {
			failures := slices.DeleteFunc(result.Findings, func(f reports.Finding) bool { return f.Severity != reports.SeverityFail })
			return nil, append(failures, result.Doubts...)[0].Message, clearBeside(t.Job.Dir)
		}
		saved, err := ReadClean(cleanDir(t.Job.Dir, i))
		if err != nil {
			return nil, "", err
		}
		clean = append(clean, saved)
	}
	return clean, "", nil
}

// reference holds the run in dir to clean runs.
type reference struct {
	dir    string
	config history.CheckConfig
	clean  []Clean
}

func (r reference) Compare(write int) (differs, final bool, err error) {
	var states []*endstate.State
	for _, clean := range r.clean {
		if write > 0 {
			if clean.states, err = statesOf(clean.history, write); err != nil {
				return false, false, err
			}
		}
		states = append(states, clean.states...)
	}
	now, err := stateIn(r.dir)
	if err != nil {
		return false, false, err
	}
	differences := endstate.Compare(states, now, endstate.Options{Check: endstate.SameEndState, Config: r.config})
	// What was made too often stays so.
	return len(differences) > 0, !slices.ContainsFunc(differences, func(f reports.Finding) bool { return f.Reason != "CountDiffers" }), nil
}

// keep puts the clean histories beside the run's, where Judge compares them.
func (r reference) keep() error {
	for i, clean := range r.clean {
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

// Compare finds where the run in dir, which may still be going on, is unlike clean runs at their end.
func Compare(dir string, clean []Clean, config history.CheckConfig) ([]endstate.Difference, error) {
	if len(clean) == 0 {
		return nil, nil
	}
	var states []*endstate.State
	for _, run := range clean {
		states = append(states, run.states...)
	}
	now, err := stateIn(dir)
	if err != nil {
		return nil, err
	}
	return endstate.Differences(states, now, endstate.Options{Check: endstate.SameEndState, Config: config}), nil
}
