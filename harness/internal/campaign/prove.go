package campaign

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/check"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// Outcome is what a run says of a catches entry.
type Outcome string

// The outcomes.
const (
	Holds    Outcome = "holds"
	Broken   Outcome = "broken"
	Unproven Outcome = "unproven" // the run ended without a verdict on the operator
	Skipped  Outcome = "skipped"
)

// Proven is one catches entry and the run that tried it.
type Proven struct {
	Catch   scenario.Catch
	Run     reports.Run
	Outcome Outcome
	// Finding is the one that the entry asks for, if it appeared.
	Finding *reports.Finding
}

// ProofCases returns the cases that proofs need, each once.
func ProofCases(proofs []scenario.Proof) []scenario.Case {
	var cases []scenario.Case
	for _, proof := range proofs {
		c := proof.Case
		if !slices.ContainsFunc(cases, func(other scenario.Case) bool { return other.ID == c.ID }) {
			cases = append(cases, c)
		}
	}
	return cases
}

func proofID(c scenario.Case) string {
	if flags := c.Flags(); len(flags) > 0 {
		return fmt.Sprintf("%s[%s]", c.File.Name, strings.Join(flags, ","))
	}
	return c.File.Name
}

// Prove runs cases from ProofCases, and calls done for each entry that a run tries.
func (s *Session) Prove(ctx context.Context, proofs []scenario.Proof, cases []scenario.Case, done func(Proven)) []reports.Run {
	broken := map[string]bool{} // by the run's folder
	runs := s.RunAll(ctx, s.Jobs(cases...), func(_ Job, run reports.Run) {
		for _, proof := range proofs {
			if proof.ID == run.ID {
				proven := weigh(proof.Catch, run)
				broken[run.Dir] = broken[run.Dir] || proven.Outcome == Broken
				done(proven)
			}
		}
	})
	for i, run := range runs {
		if broken[run.Dir] {
			runs[i].Proof = reports.ProofBroken
		} else if run.Verdict == reports.Pass || run.Verdict == reports.Fail {
			runs[i].Proof = reports.ProofHolds
		}
	}
	return runs
}

func weigh(catch scenario.Catch, run reports.Run) Proven {
	catch.Object = strings.ReplaceAll(catch.Object, "${namespace}", run.Namespace)
	proven := Proven{Catch: catch, Run: run, Outcome: Broken}
	found := slices.IndexFunc(run.Findings, func(f reports.Finding) bool { return check.Matches(history.FindingPattern(catch.Finding), f) })
	switch {
	case run.Verdict == reports.Skipped:
		proven.Outcome = Skipped
	case run.Verdict == reports.Error, run.Verdict == reports.Inconclusive:
		proven.Outcome = Unproven
	case catch.Passes && run.Verdict == reports.Pass:
		proven.Outcome = Holds
	case !catch.Passes && found >= 0:
		proven.Outcome, proven.Finding = Holds, &run.Findings[found]
	}
	return proven
}
