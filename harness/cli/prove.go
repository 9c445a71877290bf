package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

func proveCommand() *cobra.Command {
	var (
		selected selectFlags
		sessions sessionFlags
	)
	cmd := &cobra.Command{
		Use:   "prove PATH...",
		Short: "Run each catches entry, to show that the scenarios can fail for the right reason",
		Long: `Prove runs each catches entry of the scenarios, and exits with 0 only if each ends
as it says. The report keeps the runs' own verdicts, so most of them are failures.`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			selection, err := selected.selection(cmd, paths)
			if err != nil {
				return err
			}
			proofs, err := selection.Proofs()
			if err != nil {
				return err
			}
			session, err := sessions.open(cmd)
			if err != nil {
				return err
			}
			count := map[campaign.Outcome]int{}
			runs := session.Prove(cmd.Context(), proofs, sessions.shard.pick(campaign.ProofCases(proofs), nil), func(proven campaign.Proven) {
				count[proven.Outcome]++
				printProven(cmd, proven)
			})
			report := sessions.finish(cmd, session, runs)
			fmt.Fprintf(cmd.OutOrStdout(), "\n%d hold, %d broken, %d unproven, %d skipped\n",
				count[campaign.Holds], count[campaign.Broken], count[campaign.Unproven], count[campaign.Skipped])
			code := 0
			if count[campaign.Broken] > 0 {
				code = exitFailed
			} else if count[campaign.Unproven] > 0 || count[campaign.Holds] == 0 || slices.ContainsFunc(runs, blocked) {
				code = exitNoAnswer
			}
			if code == exitNoAnswer {
				fmt.Fprintln(cmd.OutOrStdout(), "No full answer: an entry could not be tried")
			}
			return save(cmd, session.Output, report, nil, code)
		},
	}
	selected.add(cmd)
	sessions.add(cmd)
	return cmd
}

func printProven(cmd *cobra.Command, p campaign.Proven) {
	label := strings.ToUpper(string(p.Outcome))
	say := func(format string, args ...any) {
		fmt.Fprintln(cmd.OutOrStdout(), oneLine(fmt.Sprintf("%s %s  ", label, p.Run.ID)+fmt.Sprintf(format, args...)))
	}
	switch {
	case p.Outcome == campaign.Skipped:
		say("%s", p.Run.Message)
	case p.Finding != nil:
		found := scenario.Finding{Check: p.Finding.Check, Step: p.Finding.Step, Object: p.Finding.Object, Reason: p.Finding.Reason}
		say("caught by %s (%.1fs)", describeFinding(found), p.Run.Seconds)
	case p.Outcome == campaign.Holds:
		say("the control passes (%.1fs)", p.Run.Seconds)
	case p.Catch.Passes:
		say("%s: the control must pass, but:", p.Catch.Pos)
		printRun(cmd, p.Run)
	default:
		say("%s: it must be caught by %s, but:", p.Catch.Pos, describeFinding(p.Catch.Finding))
		printRun(cmd, p.Run)
	}
}

func describeFinding(f scenario.Finding) string {
	text := f.Check
	for _, part := range [][2]string{{" at step %q", f.Step}, {" on %s", f.Object}, {", %s", f.Reason}} {
		if part[1] != "" {
			text += fmt.Sprintf(part[0], part[1])
		}
	}
	return text
}
