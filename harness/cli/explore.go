package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/seatrial/seatrial/harness/internal/campaign/explore"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/scaffold"
	"github.com/seatrial/seatrial/reports"
)

type exploreFlags struct {
	selected selectFlags
	sessions sessionFlags
	baseline baselineFlag
	budget   time.Duration
	plans    []string
}

func exploreCommand() *cobra.Command {
	var flags exploreFlags
	cmd := &cobra.Command{
		Use:   "explore FILE|DIR",
		Short: "Look for bugs: derive plans from clean runs of a scenario, and run them",
		Long: `Explore aims a fault at each window that clean runs of a scenario show. It changes the spec
of each resource, takes it through its life cycle, and disturbs its pods. For each bug it writes
the smallest scenario that still fails to found/ in the report's folder.

A repository with no scenario first gets one, as with init.
After an interrupt, the same command goes on where it was.`,
		Example: `  seatrial explore resize.yaml --budget 10m
  seatrial explore . --plans spec,lifecycle`,
		RunE: flags.run,
	}
	flags.selected.add(cmd)
	flags.sessions.add(cmd)
	flags.baseline.add(cmd, "fail only on what is worse than in this earlier report `FILE`")
	cmd.Flags().DurationVar(&flags.budget, "budget", 0, "run no plan beyond this `DURATION` (default: run all)")
	cmd.Flags().StringSliceVar(&flags.plans, "plans", explore.KindNames, "the kinds of plan, as a `LIST`")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("plans", cobra.FixedCompletions(explore.KindNames, cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

func (f *exploreFlags) run(cmd *cobra.Command, paths []string) error {
	for _, name := range []string{"repeat", "keep", "keep-on-failure", "pause-on-failure"} {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s does not go with explore; use it with run on a scenario that was found", name)
		}
	}
	if f.budget < 0 {
		return fmt.Errorf("--budget is %s, and cannot be negative", f.budget)
	}
	kinds, err := explore.ParseKinds(f.plans)
	if err != nil {
		return err
	}
	for i := range paths {
		if paths[i], err = scenarioFor(cmd, paths[i]); err != nil {
			return err
		}
	}
	cases, err := f.selected.cases(cmd, paths)
	if err != nil {
		return err
	}
	baseline, err := f.baseline.read()
	if err != nil {
		return err
	}
	session, err := f.sessions.open(cmd)
	if err != nil {
		return err
	}
	file, isFile := cmd.ErrOrStderr().(*os.File)
	bar := progressBar{out: cmd.ErrOrStderr(), redraws: isFile && term.IsTerminal(int(file.Fd()))}
	if f.sessions.quiet {
		bar.out = io.Discard
	}
	runs, exploration, err := explore.Explore(cmd.Context(), session, cases, explore.Options{
		Kinds: kinds, Budget: f.budget, Shard: f.sessions.shard.Shard, Progress: bar.draw,
		Found: func(run reports.Run) {
			bar.erase()
			printRun(cmd, run)
		},
	})
	bar.erase()
	report := f.sessions.finish(cmd, session, runs)
	report.Exploration = exploration
	if err != nil {
		report.Gaps = append(report.Gaps, err.Error())
	}
	return conclude(cmd, session.Output, report, baseline)
}

// scenarioFor returns path, unless that is a folder with no scenario. It then writes one there.
func scenarioFor(cmd *cobra.Command, path string) (string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return path, nil //nolint:nilerr // loading it gives the better error
	}
	if _, err := scenario.Load([]string{path}); !errors.Is(err, scenario.ErrNoScenario) {
		return path, nil
	}
	draft, err := scaffold.New(path, scaffold.Options{Offline: offline(cmd)})
	if err != nil {
		return "", fmt.Errorf("%s has no scenario, and none can be written for it: %w", path, err)
	}
	if err := errors.Join(draft.Write(), printDraft(cmd.OutOrStdout(), draft)); err != nil {
		return "", err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. To override a guess, remove it and run seatrial init with that flag.\n", oneLine(draft.Scenarios[0].Path))
	return draft.Scenarios[0].Path, nil
}

// progressBar is one line on a terminal, and a line for each plan in a log.
type progressBar struct {
	out     io.Writer
	redraws bool
}

func (b progressBar) draw(p explore.Progress) {
	const width = 30
	filled := width * p.Played / max(p.Total, 1)
	line := fmt.Sprintf("[%s%s] %d/%d plans, %d found", strings.Repeat("#", filled), strings.Repeat("-", width-filled), p.Played, p.Total, p.Found)
	if p.Left > 0 {
		line += fmt.Sprintf(", about %s left", p.Left.Round(time.Second))
	}
	if b.erase(); !b.redraws {
		line += "\n"
	}
	fmt.Fprint(b.out, line)
}

func (b progressBar) erase() {
	if b.redraws {
		fmt.Fprint(b.out, "\r\033[K")
	}
}
