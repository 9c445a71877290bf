// Package runner plays one scenario on one cluster, and gives its verdict.
package runner

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync/atomic"
	"time"

	utilrand "k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/artifact"
	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// Player plays jobs on the clusters of one backend. It is safe for concurrent use.
type Player struct {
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
	// Edit changes the scenario before it is played.
	Edit func(*scenario.Scenario)
	// Inspect is called before teardown, if every step has passed.
	Inspect func(ctx context.Context, admin *rest.Config, namespace string)
}

// Play plays a job. If ctx ends first, it cleans up and the verdict is error.
func (p *Player) Play(ctx context.Context, job Job) reports.Run {
	began := time.Now()
	result := reports.Run{
		ID: job.Case.ID, Scenario: job.Case.File.Name, File: job.Case.File.Path, Labels: job.Case.File.Labels,
		Vars: job.Case.Vars, Seed: job.Seed, Repeat: job.Repeat, Backend: p.BackendName, Began: began.UTC(),
	}
	decide(&result, p.play(ctx, job, &result))
	result.Seconds = time.Since(began).Round(10 * time.Millisecond).Seconds()
	return result
}

// play fills in result. An error is the harness's or the cluster's, never the operator's.
func (p *Player) play(ctx context.Context, job Job, result *reports.Run) error {
	s, err := p.bind(job)
	if err != nil {
		return err
	}
	if len(s.Skip) > 0 {
		return &cluster.UnsupportedError{Reason: s.Skip[0].Reason}
	}
	dir := filepath.Join(p.Out, job.Dir)
	if err := errors.Join(artifact.Prepare(dir), artifact.Clear(filepath.Join(dir, freshDir))); err != nil {
		return err
	}
	result.Dir = filepath.ToSlash(job.Dir)

	first := &run{player: p, job: job, scenario: s, dir: dir}
	err = first.play(ctx)
	first.describe(result)
	if err == nil && !first.failed() && comparesWithFresh(s) {
		err = p.playFresh(ctx, job, dir)
	}
	if err == nil && (first.hasFindings() || comparesWithFresh(s)) {
		// From disk, so that findings are redacted and equal to those of a later report.
		result.Findings, err = Judge(dir)
	}
	if first.history != nil {
		if saved := artifact.Write(dir, err != nil || first.failed()); err == nil {
			err = saved
		}
	}
	return first.redacted(err)
}

func (p *Player) bind(job Job) (*scenario.Scenario, error) {
	s, err := job.Case.Bind(scenario.Setting{Namespace: "seatrial-" + utilrand.String(5), Backend: p.BackendName, Offline: p.Offline})
	if err == nil && job.Edit != nil {
		job.Edit(s)
	}
	return s, err
}
