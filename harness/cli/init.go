package cli

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/harness/internal/scenario/scaffold"
)

func initCommand() *cobra.Command {
	var options scaffold.Options
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a first scenario for the operator in a repository",
		Long: `Write a first scenario for the operator in a repository, and list what was guessed.
A flag overrides each guess. Its paths are relative to DIR.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Offline = offline(cmd)
			draft, err := scaffold.New(append(args, ".")[0], options)
			if err == nil && !dryRun {
				err = draft.Write()
			}
			if err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			if err := printDraft(out, draft); err != nil {
				return err
			}
			for _, s := range draft.Scenarios {
				if dryRun {
					fmt.Fprintf(out, "---\n%s", s.YAML)
				} else {
					fmt.Fprintf(out, "Wrote %s. Run it with: seatrial run %[1]s\n", s.Path)
				}
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Installer, "installer", "", "the Kustomization, chart, bundle or manifests at `PATH`; commas join manifests")
	flags.StringVar(&options.Values, "values", "", "give a chart the values in `FILE`")
	flags.StringVar(&options.CRDs, "crds", "", "apply the CRDs at `PATH` before the install")
	flags.StringVar(&options.Image, "image", "", "the operator's `IMAGE`, among those of the install")
	flags.StringArrayVar(&options.Programs, "program", nil, "a Go main package or an executable for the operator's image, or for another: `[IMAGE=]PATH`")
	flags.StringArrayVar(&options.Samples, "sample", nil, "apply the resources in `FILE`; may be repeated")
	flags.StringVar(&options.Change, "change", "", "how to change the first sample, as `FIELD=VALUE`")
	flags.StringVar(&options.Suite, "suite", "", "the `COMMAND` that runs the repository's own tests, for a second scenario")
	flags.BoolVar(&dryRun, "dry-run", false, "print the scenario, and write nothing")
	return cmd
}

// printDraft lists what was guessed in a repository, and what could not be used.
func printDraft(out io.Writer, draft *scaffold.Draft) error {
	fmt.Fprintln(out, "Guessed (the flag overrides it):")
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, guess := range draft.Guesses {
		const widest = 60
		gap := "\t"
		if len(guess.Value) > widest {
			gap = "  "
		}
		fmt.Fprintf(table, "  --%s %s%s%s\n", guess.Flag, oneLine(guess.Value), gap, oneLine(guess.Why))
	}
	err := table.Flush()
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintln(out, title)
		}
		for _, line := range lines {
			fmt.Fprintln(out, " ", oneLine(line))
		}
	}
	section("Not used:", draft.Unused)
	section("Lacking:", draft.Lacks)
	return err
}
