// Package run runs one scenario on one cluster, and records its history.
package run

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"

	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/history/redact"
	"github.com/seatrial/seatrial/harness/internal/judge/check"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
	"github.com/seatrial/seatrial/reports"
)

// Runner runs jobs on the clusters of one backend. It is safe for concurrent use.
type Runner struct {
	Backend cluster.Backend
	Offline bool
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
	ID       string
	Scenario *scenario.Scenario
	Seed     int64
	// Dir is an existing folder for the history and the cluster's logs.
	Dir string
	// Keep leaves the cluster running afterwards.
	Keep bool
	// Quiet keeps its steps out of the log.
	Quiet bool
	// Reuse, if set, lets the run have a cluster that another has had.
	Reuse *cluster.Reuse
	// Manifests, if set, has what installs have read in other runs of the scenario.
	Manifests *manifest.Cache
	// Follow, if set, is given the history as soon as it is open.
	Follow func(*history.Log)
	// Reference, if set, is a state that the run must reach.
	Reference Reference
	// Inspect is called before teardown, if every step has passed.
	Inspect func(ctx context.Context, admin *rest.Config, namespace string)
}

// Result is what a run leaves beside its history.
type Result struct {
	Kubernetes, Namespace string
	Emulated              []string
	Cost                  *reports.Cost
	Faults                []reports.Fault
	// Credentials are those that it has learnt of.
	Credentials *redact.Set
	// Outcome has findings that are not redacted. Those for a report come from the saved history.
	check.Outcome
	// Recorded means that it got as far as to have a history.
	Recorded bool
	// LeftBehind names what is still on a shared cluster.
	LeftBehind []string
	// Differs means that it did not reach the state of its Reference.
	Differs bool
}

// Failed reports whether a finding or a doubt keeps the run from passing.
func (r Result) Failed() bool { return len(r.Doubts) > 0 || slices.ContainsFunc(r.Findings, fails) }

func fails(f reports.Finding) bool { return f.Severity == reports.SeverityFail }

// Run runs a job, and cleans up even if ctx ends first. An error is the harness's
// or the cluster's, never the operator's.
func (rn *Runner) Run(ctx context.Context, job Job) (Result, error) {
	r := &run{runner: rn, job: job, scenario: job.Scenario, dir: job.Dir, credentials: Credentials(job.ID, job.Scenario)}
	err := r.execute(ctx)
	return r.result(), r.redacted(err)
}
