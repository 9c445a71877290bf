package reports

import (
	"fmt"
	"slices"
)

const (
	exitPassed      = 0
	exitFailed      = 1
	exitUndecided   = 3
	exitInterrupted = 130
)

// ExitCode is 130 for an interrupted report; 1 if an operator failed or, given a
// comparison, if something got worse; 3 if the report is no full answer; and
// otherwise 0. comparison is nil without a baseline.
func ExitCode(report *Report, comparison *Comparison) int {
	switch {
	case report.Interrupted:
		return exitInterrupted
	case comparison == nil && runs(report.Runs).has(Fail):
		return exitFailed
	case slices.ContainsFunc(report.Runs, func(run Run) bool { return run.Proof == ProofBroken }):
		return exitFailed
	case comparison != nil && slices.ContainsFunc(comparison.Changes, func(c Change) bool { return c.Worse }):
		return exitFailed
	case len(doubts(report, comparison)) > 0:
		return exitUndecided
	default:
		return exitPassed
	}
}

// Partial reports whether the report lacks runs that were to be made.
func (r *Report) Partial() bool { return r.Interrupted || len(r.MissingShards)+len(r.Gaps) > 0 }

// omissions are the doubts that no run's verdict shows.
func (r *Report) omissions() []string {
	var omissions []string
	if r.Interrupted {
		omissions = append(omissions, "interrupted before the last run")
	}
	for _, shard := range r.MissingShards {
		omissions = append(omissions, fmt.Sprintf("shard %s is missing", shard))
	}
	omissions = slices.Concat(omissions, r.Gaps, r.Exploration.doubts())
	if n := len(runs(r.Runs).where(func(run Run) bool { return run.Blocked })); n > 0 {
		omissions = append(omissions, plural(n, "run")+" had to be skipped, for want of something that the scenario or the machine must supply")
	}
	return omissions
}

// doubts are the reasons why a report is no full answer.
func doubts(report *Report, comparison *Comparison) []string {
	doubts := report.omissions()
	all, exploring := runs(report.Runs), report.Exploration != nil
	if n := all.count(Error); n > 0 {
		doubts = append(doubts, "the cluster or the harness broke in "+plural(n, "run"))
	}
	if n := all.count(Inconclusive); n > 0 && !exploring {
		doubts = append(doubts, plural(n, "run")+" ended inconclusive")
	}
	if all.verdict() == Skipped {
		doubts = append(doubts, "all runs were skipped")
	}
	if len(all) == 0 && !exploring && !report.Partial() {
		doubts = append(doubts, "nothing ran")
	}
	lost := 0
	for _, change := range comparison.with(NoLongerRun) {
		if change.Lost {
			lost++
		}
	}
	if lost > 0 {
		doubts = append(doubts, plural(lost, "run")+" that passed in the baseline did not run")
	}
	return doubts
}

// conclusion puts the exit code into words.
func conclusion(report *Report, comparison *Comparison) string {
	switch code := ExitCode(report, comparison); {
	case code == exitInterrupted:
		return "Interrupted"
	case code == exitUndecided:
		return "No full answer"
	case code == exitFailed && comparison != nil:
		return "Worse than the baseline"
	case code == exitFailed:
		return "Failed"
	case comparison != nil:
		return "Nothing got worse"
	default:
		return "Passed"
	}
}

// heading is the conclusion and its tone, except that in a report of prove it is
// the proofs that count and not the verdicts.
func heading(report *Report, comparison *Comparison) (string, Verdict) {
	proofs := map[Proof]int{}
	for _, run := range report.Runs {
		proofs[run.Proof]++
	}
	switch code := ExitCode(report, comparison); {
	case proofs[ProofBroken] > 0:
		return plural(proofs[ProofBroken], "broken proof"), Fail
	case proofs[ProofHolds] > 0 && len(doubts(report, comparison)) > 0:
		return "No full answer", Inconclusive
	case proofs[ProofHolds] > 0 && proofs[""] == runs(report.Runs).count(Skipped):
		return "Every proof holds", Pass
	case code == exitPassed:
		return conclusion(report, comparison), Pass
	case code == exitFailed:
		return conclusion(report, comparison), Fail
	default:
		return conclusion(report, comparison), Inconclusive
	}
}

// String is I/N, as --shard takes it.
func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
