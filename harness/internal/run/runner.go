// Package run runs one scenario on one cluster, and gives its verdict.
package run

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync/atomic"
	"time"

	utilrand "k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/render/artifact"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// Runner runs jobs on the clusters of one backend. It is safe for concurrent use.
type Runner struct {
	Backend cluster.Backend
	// BackendName is sim, kind or existing.
	BackendName string
	Offline     bool
	// Out is the report's folder.
	Out string
	// Log takes each step at level Info.
	Log *slog.Logger
	// KeepOnFailure keeps the cluster of the first run that fails, as it failed.
	KeepOnFailure bool
	// Pause is called with a failed run's cluster, before teardown.
	Pause func(ctx context.Context, id, kubeconfig string)

	kept atomic.Bool
}

// Job is one run.
type Job struct {
	Case   scenario.Case
	Seed   int64
	Repeat int
	// Dir is the run's folder, relative to Out.
	Dir string
	// Keep leaves the cluster running afterwards.
	Keep bool
	// Edit changes the scenario before it is run.
	Edit func(*scenario.Scenario)
	// Clean are runs whose end state this one must reach. Without any, a scenario
	// with a step that disturbs runs its own.
	Clean []Clean
	// Quiet keeps its steps out of the log.
	Quiet bool
	// Inspect is called before teardown, if every step has passed.
	Inspect func(ctx context.Context, admin *rest.Config, namespace string)
}

// Run runs a job. If ctx ends first, it cleans up and the verdict is error.
func (p *Runner) Run(ctx context.Context, job Job) reports.Run {
	began := time.Now()
	result := reports.Run{
		ID: job.Case.ID, Scenario: job.Case.File.Name, File: job.Case.File.Path, Labels: job.Case.File.Labels,
		Vars: job.Case.Vars, Seed: job.Seed, Repeat: job.Repeat, Backend: p.BackendName, Began: began.UTC(),
	}
	decide(&result, p.execute(ctx, job, &result))
	result.Seconds = time.Since(began).Round(10 * time.Millisecond).Seconds()
	return result
}

// execute fills in result. An error is the harness's or the cluster's, never the operator's.
func (p *Runner) execute(ctx context.Context, job Job, result *reports.Run) error {
	s, err := p.bind(job)
	if err != nil {
		return err
	}
	if len(s.Skip) > 0 {
		return &cluster.UnsupportedError{Reason: s.Skip[0].Reason}
	}
	dir := filepath.Join(p.Out, job.Dir)
	if err := errors.Join(artifact.Prepare(dir), clearBeside(dir)); err != nil {
		return err
	}
	result.Dir = filepath.ToSlash(job.Dir)

	if job.Clean == nil && comparesWithClean(s) {
		if job.Clean, err = p.runClean(ctx, job, dir); err != nil {
			return err
		}
	}
	first := &run{runner: p, job: job, scenario: s, dir: dir}
	err = first.execute(ctx)
	first.describe(result)
	if err == nil && !first.failed() && !first.differs && comparesWithFresh(s) {
		err = p.runFresh(ctx, job, dir)
	}
	if err == nil && (first.hasFindings() || first.differs || comparesWithFresh(s)) {
		// From disk, so that findings are redacted and equal to those of a later report.
		result.Findings, err = Judge(dir)
	}
	if first.history != nil {
		if saved := artifact.Write(dir, err != nil || len(result.Findings) > 0); err == nil {
			err = saved
		}
	}
	return first.redacted(err)
}

func (p *Runner) bind(job Job) (*scenario.Scenario, error) {
	s, err := job.Case.Bind(scenario.Setting{Namespace: "seatrial-" + utilrand.String(5), Backend: p.BackendName, Offline: p.Offline})
	if err == nil && job.Edit != nil {
		job.Edit(s)
	}
	return s, err
}

// clearBeside removes the histories that Judge would compare the run in dir with.
func clearBeside(dir string) error {
	var errs []error
	for _, history := range append(historiesIn(dir, freshDir), historiesIn(dir, cleanDirs)...) {
		errs = append(errs, artifact.Clear(filepath.Dir(history)))
	}
	return errors.Join(errs...)
}

// runBeside runs an edited scenario that a run is compared with, into a
// folder of that run. Its own failures are not the user's to look at.
func (p *Runner) runBeside(ctx context.Context, job Job, dir string, edit func([]scenario.Step) []scenario.Step) (*run, error) {
	job.Inspect, job.Keep, job.Clean = nil, false, nil
	s, err := p.bind(job)
	if err != nil {
		return nil, err
	}
	s.Steps = edit(s.Steps)
	if err := artifact.Prepare(dir); err != nil {
		return nil, err
	}
	beside := &run{runner: &Runner{Backend: p.Backend, BackendName: p.BackendName, Offline: p.Offline, Log: p.Log}, job: job, scenario: s, dir: dir}
	err = beside.execute(ctx)
	return beside, beside.redacted(err)
}
