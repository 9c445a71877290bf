// Package harness runs Seatrial scenarios from Go: in a program, in a test, or
// as a feature of sigs.k8s.io/e2e-framework, for which it also provides clusters.
//
// The sim backend starts the running program again, as a cluster's process. That
// copy never reaches main or TestMain, but it may run other packages' init.
package harness

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"strconv"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// Options are the flags of seatrial run. The zero value runs on sim.
type Options struct {
	// Backend is sim, kind or existing.
	Backend string
	// Context names the kubeconfig context of an existing cluster.
	Context string
	// Kubernetes is a version such as 1.24 or v1.24.3, for sim and kind.
	Kubernetes string
	// ControlPlane is a folder with another version's programs, for sim.
	ControlPlane string
	// NodeImage replaces kind's default node image.
	NodeImage string
	// Offline pulls no image. SEATRIAL_OFFLINE=1 sets it too.
	Offline bool
	// Vars set variables and pin matrix axes.
	Vars map[string]string
	// Seed is that of every random choice; 1 by default.
	Seed int64
	// Out is the report's folder: by default a test's ArtifactDir, or for Run, seatrial-out.
	Out string
	// Log takes the progress. By default there is none.
	Log *slog.Logger
}

func (o Options) settings() campaign.Settings {
	offline, _ := strconv.ParseBool(os.Getenv("SEATRIAL_OFFLINE"))
	return campaign.Settings{
		Backend: cmp.Or(o.Backend, "sim"), Out: o.Out, Seed: cmp.Or(o.Seed, 1), Repeat: 1,
		Cluster: cluster.Options{
			Context: o.Context, Kubernetes: o.Kubernetes, ControlPlane: o.ControlPlane, NodeImage: o.NodeImage,
			Offline: o.Offline || offline, Log: cmp.Or(o.Log, slog.New(slog.DiscardHandler)),
		},
	}
}

// Suite is valid scenarios, and how to run them.
type Suite struct {
	settings campaign.Settings
	cases    []scenario.Case
}

// Load reads and validates the scenarios in files and folders. Its error lists
// every mistake. It starts no cluster.
func Load(options Options, paths ...string) (*Suite, error) {
	settings := options.settings()
	if err := campaign.CheckBackend(settings.Backend, settings.Cluster); err != nil {
		return nil, err
	}
	setting, err := campaign.SettingOf(context.Background(), settings.Backend, settings.Cluster)
	if err != nil {
		return nil, err
	}
	cases, err := campaign.Selection{Paths: paths, Vars: options.Vars, Setting: setting}.Cases()
	if err != nil {
		return nil, err
	}
	return &Suite{settings: settings, cases: cases}, nil
}

// Run runs every case and writes the report. A run that fails is no error:
// reports.ExitCode sums up the verdicts. If ctx ends, Run cleans up and reports
// the runs that had finished. There is a report, also beside an error, unless
// Out cannot be made, is in use, or has the user's files in a report's place.
func (s *Suite) Run(ctx context.Context) (*reports.Report, error) {
	session, err := s.open(ctx, cmp.Or(s.settings.Out, "seatrial-out"))
	if err != nil {
		return nil, err
	}
	return finish(ctx, session, session.RunAll(ctx, session.Jobs(s.cases...), func(campaign.Job, reports.Run) {}))
}

func (s *Suite) open(ctx context.Context, out string) (*campaign.Session, error) {
	settings := s.settings
	settings.Out = out
	return campaign.Begin(ctx, settings)
}

func finish(ctx context.Context, session *campaign.Session, runs []reports.Run) (*reports.Report, error) {
	report := campaign.NewReport(runs)
	report.Interrupted = ctx.Err() != nil
	return report, errors.Join(session.Close(ctx), campaign.Write(session.Output, report, nil))
}
