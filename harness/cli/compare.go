package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/reports"
)

func compareCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "compare DIR DIR...",
		Short: "Show the verdicts of several reports side by side",
		Long: `Compare shows the verdicts of the same runs on several backends or versions, and
exits with 1 if any differ. A skipped run differs from none. If a report lacks
runs, or has one that was skipped for want of something, the exit code is 3.`,
		Args: cobra.MinimumNArgs(2),
		RunE: compare,
	}
}

func compare(cmd *cobra.Command, dirs []string) error {
	verdicts := map[string][]string{}
	var incomplete []string
	for column, dir := range dirs {
		report, err := reports.Read(dir)
		if err != nil {
			return err
		}
		if report.Partial() || slices.ContainsFunc(report.Runs, blocked) {
			incomplete = append(incomplete, dir)
		}
		for _, run := range report.Runs {
			if verdicts[run.ID] == nil {
				verdicts[run.ID] = make([]string, len(dirs))
			}
			if cell := &verdicts[run.ID][column]; !strings.Contains(*cell, string(run.Verdict)) {
				*cell = strings.TrimPrefix(*cell+"+"+string(run.Verdict), "+")
			}
		}
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "RUN\t%s\t\n", strings.Join(dirs, "\t"))
	differing := 0
	for _, id := range slices.Sorted(maps.Keys(verdicts)) {
		distinct, row := map[string]bool{}, []string{oneLine(id)}
		for _, verdict := range verdicts[id] {
			distinct[verdict], row = true, append(row, cmp.Or(verdict, "absent"))
		}
		if delete(distinct, string(reports.Skipped)); len(distinct) > 1 {
			differing, row = differing+1, append(row, "DIFFERS")
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	if err := table.Flush(); err != nil {
		return noAnswer(err)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "\n%d runs, %d differ\n", len(verdicts), differing)
	if differing == 0 && len(incomplete) > 0 {
		return noAnswer(fmt.Errorf("no full answer: not every run was made in %s", strings.Join(incomplete, ", ")))
	}
	return exit(min(differing, exitFailed))
}

func blocked(run reports.Run) bool { return run.Blocked }
