package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/reports"
)

type reportFlags struct {
	out, saveBaseline string
	baseline          baselineFlag
	judge             bool
}

func reportCommand() *cobra.Command {
	var flags reportFlags
	cmd := &cobra.Command{
		Use:   "report DIR...",
		Short: "Merge results, compare them with a baseline, and write them again",
		Example: `  seatrial report shard-* --out merged --baseline baseline.json
  seatrial report seatrial-out --judge`,
		Args: some("the folder of a report"),
		RunE: flags.run,
	}
	cmd.Flags().StringVar(&flags.out, "out", "", "write the report into `DIR` (default: the folder given, or "+defaultOut+" for several)")
	cmd.Flags().BoolVar(&flags.judge, "judge", false, "judge each run again from its saved history")
	cmd.Flags().StringVar(&flags.saveBaseline, "save-baseline", "", "also write a small baseline to `FILE`")
	flags.baseline.add(cmd, "fail only on what is worse than in this earlier report `FILE`")
	return cmd
}

func (f *reportFlags) run(cmd *cobra.Command, dirs []string) error {
	baseline, err := f.baseline.read()
	if err != nil {
		return err
	}
	paths := reportsIn(dirs)
	out, err := reports.OpenOutput(f.folder(dirs))
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	defer out.Close()
	report, err := out.Merge(paths...)
	if err != nil {
		return err
	}
	for i := range report.Runs {
		// One history cannot overrule what other runs have shown of a plan: an excuse, a known cause, a doubt.
		if run := report.Runs[i]; f.judge && (report.Exploration == nil || run.Verdict == reports.Pass || run.Verdict == reports.Fail && len(run.Findings) > 0) {
			if err := campaign.Rejudge(out.Dir, &report.Runs[i]); err != nil {
				return err
			}
		}
		printRun(cmd, report.Runs[i])
	}
	concluded := conclude(cmd, out, report, baseline)
	if f.saveBaseline != "" {
		if err := reports.WriteBaseline(f.saveBaseline, report); err != nil {
			return fmt.Errorf("--save-baseline: %w", err)
		}
	}
	return concluded
}

// reportsIn lets a folder with no report of its own stand for the reports directly in it.
func reportsIn(paths []string) []string {
	var found []string
	for _, path := range paths {
		inner, _ := fs.Glob(os.DirFS(path), "*/report.json")
		if _, err := os.Stat(filepath.Join(path, "report.json")); err == nil || len(inner) == 0 {
			inner = []string{""}
		}
		for _, file := range inner {
			found = append(found, filepath.Join(path, filepath.Dir(file)))
		}
	}
	return found
}

func (f *reportFlags) folder(dirs []string) string {
	if f.out != "" {
		return f.out
	}
	if info, err := os.Stat(filepath.Join(dirs[0], "report.json")); len(dirs) == 1 && err == nil && !info.IsDir() {
		return dirs[0]
	}
	return defaultOut
}
