package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

type runFlags struct {
	selected selectFlags
	sessions sessionFlags
	baseline baselineFlag
	failed   string
}

func runCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run PATH...",
		Short: "Run scenarios",
		Example: `  seatrial run seatrial.yaml
  seatrial run scenarios --backend kind --label case=upgrade --var installer=helm
  seatrial run scenarios --failed seatrial-out`,
		RunE: flags.run,
	}
	flags.selected.add(cmd)
	flags.sessions.add(cmd)
	flags.baseline.add(cmd, "fail only on what is worse than in this earlier report `FILE`; its times also balance shards")
	cmd.Flags().StringVar(&flags.failed, "failed", "", "make only the runs that did not pass in the report in `DIR`")
	return cmd
}

func (f *runFlags) run(cmd *cobra.Command, paths []string) error {
	cases, err := f.selected.cases(cmd, paths)
	if err != nil {
		return err
	}
	baseline, err := f.baseline.read()
	if err != nil {
		return err
	}
	if f.failed != "" {
		earlier, err := reports.Read(f.failed)
		if err != nil {
			return fmt.Errorf("--failed: %w", err)
		}
		if cases = campaign.Failed(cases, earlier); len(cases) == 0 {
			fmt.Fprintf(cmd.OutOrStdout(), "None of these runs failed in %s.\n", oneLine(f.failed))
			return nil
		}
	}
	// Runs that the user has left out by name are not runs that went missing.
	if baseline != nil && (f.failed != "" || len(f.selected.names) > 0 || len(f.selected.labels) > 0) {
		baseline.Runs = slices.DeleteFunc(baseline.Runs, func(run reports.Run) bool {
			return !slices.ContainsFunc(cases, func(c scenario.Case) bool { return c.ID == run.ID })
		})
	}
	session, err := f.sessions.open(cmd)
	if err != nil {
		return err
	}
	runs := session.RunAll(cmd.Context(), session.Jobs(f.sessions.shard.pick(cases, baseline)...), func(_ campaign.Job, run reports.Run) {
		printRun(cmd, run)
	})
	return conclude(cmd, session.Output, f.sessions.finish(cmd, session, runs), baseline)
}

// finish closes a session, and returns the report of its runs.
func (f *sessionFlags) finish(cmd *cobra.Command, session *campaign.Session, runs []reports.Run) *reports.Report {
	if err := session.Close(cmd.Context()); err != nil {
		session.Cluster.Log.Warn("a cluster is left behind; seatrial clean removes it", "cause", err)
	}
	report := campaign.NewReport(runs)
	report.Shard, report.Interrupted = f.shard.Shard, cmd.Context().Err() != nil
	return report
}

// conclude writes a report, prints its summary, and gives its exit code.
func conclude(cmd *cobra.Command, out *reports.Output, report, baseline *reports.Report) error {
	comparison := reports.Compare(baseline, report)
	code := reports.ExitCode(report, comparison)
	summarize := func() { reports.PrintSummary(cmd.OutOrStdout(), report, comparison) }
	if report.Exploration == nil {
		summarize()
	} else {
		defer summarize() // the share of plans that ran is the last line
	}
	if os.Getenv("GITHUB_ACTIONS") != "" {
		reports.PrintAnnotations(cmd.OutOrStdout(), report, comparison)
	}
	return save(cmd, out, report, comparison, code)
}

// save writes a report. One that cannot be written is no answer, but hides no failure.
func save(cmd *cobra.Command, out *reports.Output, report *reports.Report, comparison *reports.Comparison, code int) error {
	if err := campaign.Write(out, report, comparison); err != nil {
		if code == 0 {
			code = exitNoAnswer
		}
		return &exitError{code: code, cause: fmt.Errorf("writing the report: %w", err)}
	}
	fmt.Fprintf(cmd.OutOrStdout(), "report: %s\n", oneLine(filepath.Join(out.Dir, "index.html")))
	return exit(code)
}
