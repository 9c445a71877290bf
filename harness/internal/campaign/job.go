package campaign

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	utilrand "k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/campaign/credential"
	"github.com/seatrial/seatrial/harness/internal/campaign/differential"
	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/history/redact"
	"github.com/seatrial/seatrial/harness/internal/plumbing/stopwatch"
	"github.com/seatrial/seatrial/harness/internal/render/artifact"
	"github.com/seatrial/seatrial/harness/internal/run"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
	"github.com/seatrial/seatrial/reports"
)

// Job is one run of a case.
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
	// Clean are runs whose end state this one must reach. If it is nil, a scenario
	// with a step that disturbs makes its own.
	Clean []differential.Clean
	// Reuse, Manifests and Follow are those of run.Job.
	Manifests *manifest.Cache
	Reuse     *cluster.Reuse
	Follow    func(*history.Log)
	// Quiet keeps its steps out of the log.
	Quiet bool
	// Inspect is called before teardown, if every step has passed.
	Inspect func(ctx context.Context, admin *rest.Config, namespace string)
}

// Run runs one job. If ctx ends first, it cleans up and the verdict is error.
func (s *Session) Run(ctx context.Context, job Job) reports.Run {
	ctx, elapsed := stopwatch.Start(ctx)
	report := reports.Run{
		ID: job.Case.ID, Scenario: job.Case.File.Name, File: job.Case.File.Path, Labels: job.Case.File.Labels,
		Seed: job.Seed, Repeat: job.Repeat, Backend: s.Backend, Began: time.Now().UTC(),
	}
	credentials := credential.Named(job.Case)
	bound, err := s.bind(job)
	if err == nil {
		credentials, err = s.execute(ctx, job, bound, &report)
	}
	if decide(&report, err); bound != nil && report.Verdict != reports.Pass {
		credential.LearnUnreached(credentials, job.Case, bound, s.Cluster.Offline)
	}
	s.conceal(job, &report, credentials)
	report.Seconds = elapsed().Round(10 * time.Millisecond).Seconds()
	return report
}

// execute fills in report, and returns the credentials that it has learnt of. An
// error is the harness's or the cluster's, never the operator's.
func (s *Session) execute(ctx context.Context, job Job, bound *scenario.Scenario, report *reports.Run) (*redact.Set, error) {
	if len(bound.Skip) > 0 {
		return run.Credentials(job.Case.ID, bound), &cluster.UnsupportedError{Reason: bound.Skip[0].Reason}
	}
	if backend, ok := s.runner.Backend.(cluster.Screener); ok {
		if err := backend.Screen(bound); err != nil {
			return run.Credentials(job.Case.ID, bound), err
		}
	}
	dir := s.Path(job.Dir)
	result, err := differential.Trial{
		Runner: s.runner, Clean: job.Clean, Bind: func() (*scenario.Scenario, error) { return s.bind(job) },
		Job: run.Job{
			ID: job.Case.ID, Scenario: bound, Seed: job.Seed, Dir: dir, Keep: job.Keep, Quiet: job.Quiet, Inspect: job.Inspect,
			Reuse: job.Reuse, Manifests: job.Manifests, Follow: job.Follow,
		},
	}.Run(ctx)
	report.Dir, report.Kubernetes, report.Namespace = filepath.ToSlash(job.Dir), result.Kubernetes, result.Namespace
	report.LeftBehind = result.LeftBehind
	report.Emulated, report.Cost, report.Faults = result.Emulated, result.Cost, result.Faults
	if err == nil {
		err = identify(result.Findings, dir, bound)
	}
	setOutcome(report, result.Outcome)
	if result.Recorded {
		err = cmp.Or(err, artifact.Write(dir, err != nil || len(result.Findings)+len(result.Doubts) > 0))
	}
	if result.Credentials == nil {
		return run.Credentials(job.Case.ID, bound), err
	}
	s.credentials.LoadOrStore(job.Case.ID, result.Credentials)
	return result.Credentials, err
}

func (s *Session) bind(job Job) (*scenario.Scenario, error) {
	bound, err := job.Case.Bind(scenario.Setting{Namespace: "seatrial-" + utilrand.String(5), Backend: s.Backend, Offline: s.Cluster.Offline})
	if err == nil && job.Edit != nil {
		job.Edit(bound)
	}
	return bound, err
}
