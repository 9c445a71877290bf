// Package differential holds a run to other runs of its scenario: undisturbed
// ones, and a fresh install in place of an upgrade.
package differential

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/judge/endstate"
	"github.com/seatrial/seatrial/harness/internal/render/artifact"
	"github.com/seatrial/seatrial/harness/internal/run"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// Trial is a run, and what it takes to make the runs that it is compared with.
type Trial struct {
	Runner *run.Runner
	Job    run.Job
	// Bind returns the job's scenario again, in another namespace.
	Bind func() (*scenario.Scenario, error)
	// Clean are runs whose end state the job must reach. If it is nil, a scenario
	// with a step that disturbs makes its own.
	Clean []Clean
}

// Run makes all the runs, in the job's folder. The result's findings come from
// disk, so they are redacted, and equal to those that Judge gives later.
func (t Trial) Run(ctx context.Context) (result run.Result, err error) {
	s, dir := t.Job.Scenario, t.Job.Dir
	if err := errors.Join(artifact.Prepare(dir), clearBeside(dir)); err != nil {
		return result, err
	}
	var unclean string
	if t.Clean == nil && comparesWithClean(s) {
		if t.Clean, unclean, err = t.runClean(ctx); err != nil {
			return result, err
		}
	}
	clean := reference{dir, run.CheckConfigs(s)[endstate.SameEndState], t.Clean}
	if len(t.Clean) > 0 {
		t.Job.Reference = clean
	}
	switch result, err = t.Runner.Run(ctx, t.Job); {
	case err != nil:
	case result.Differs:
		err = clean.keep()
	case result.Failed():
		err = clearBeside(dir) // it may not have got through its steps, so its end state says nothing
	case unclean != "":
		err = &cluster.InconclusiveError{Reason: "its end state was compared with nothing, since it did not pass undisturbed: " + unclean}
	case comparesWithFresh(s):
		err = t.runFresh(ctx)
	}
	if err == nil && (len(result.Findings)+len(result.Doubts) > 0 || result.Differs || comparesWithFresh(s)) {
		result.Outcome, err = Judge(dir)
	}
	return result, err
}

// clearBeside removes the histories that Judge would compare the run in dir with.
func clearBeside(dir string) error {
	var errs []error
	for _, history := range append(historiesIn(dir, freshDirs), historiesIn(dir, cleanDirs)...) {
		errs = append(errs, artifact.Clear(filepath.Dir(history)))
	}
	return errors.Join(errs...)
}

// runBeside runs an edited scenario that the job is compared with. Its own
// failures are not the user's to look at.
func (t Trial) runBeside(ctx context.Context, dir string, edit func(*scenario.Scenario)) (run.Result, error) {
	s, err := t.Bind()
	if err != nil {
		return run.Result{}, err
	}
	edit(s)
	if err := artifact.Prepare(dir); err != nil {
		return run.Result{}, err
	}
	runner := &run.Runner{Backend: t.Runner.Backend, Offline: t.Runner.Offline, Log: t.Runner.Log}
	return runner.Run(ctx, run.Job{ID: t.Job.ID, Scenario: s, Seed: t.Job.Seed, Dir: dir, Quiet: t.Job.Quiet, Reuse: t.Job.Reuse})
}
