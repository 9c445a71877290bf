package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/reports/internal/plain"
)

// PrintSummary prints the runs that need attention, the counts and the
// conclusion. comparison is nil without a baseline.
func PrintSummary(w io.Writer, report *Report, comparison *Comparison) {
	var t text
	t.WriteString("\n")
	for _, note := range notes(report, comparison) {
		t.line(0, "%s: %s", note.label, plain.Line(note.name))
		for _, detail := range note.details {
			t.line(1, "%s", detail)
		}
	}
	if exploration := report.Exploration; exploration != nil {
		exploration.print(&t)
	}
	for _, doubt := range doubts(report, comparison) {
		t.line(0, "incomplete: %s", doubt)
	}
	t.line(0, "%s: %s", conclusion(report, comparison), report.tally())
	t.printTo(w)
}

// note is a run that a summary names.
type note struct {
	runKey  runKey
	label   string
	name    string
	details []string
}

// notes names what changed since the baseline or, without one, what did not pass.
func notes(report *Report, comparison *Comparison) []note {
	var notes []note
	severalClusters := report.severalClusters()
	add := func(runKey runKey, label string, details []string) {
		name := runKey.id
		if severalClusters && runKey.cluster() != "" {
			name += " on " + runKey.cluster()
		}
		notes = append(notes, note{runKey, label, name, details})
	}

	if comparison == nil {
		byRun := report.byRun()
		slices.SortStableFunc(byRun, func(a, b runs) int { return a.verdict().rank() - b.verdict().rank() })
		for _, repeats := range byRun {
			switch verdict := repeats.verdict(); {
			case repeats.flaky():
				add(repeats[0].runKey(), string(Flaky), []string{fmt.Sprintf("%d of %d repeats failed", repeats.count(Fail), len(repeats))})
			case verdict.rank() < Pass.rank() && !report.Exploration.untested(repeats[0].ID, verdict) && !report.Exploration.repeatsBug(repeats[0].ID):
				add(repeats[0].runKey(), verdictPast[verdict], nil)
			}
		}
		return notes
	}
	for _, status := range statuses {
		for _, change := range comparison.with(status) {
			switch {
			case status != Unchanged && status != NewPass && !report.Exploration.untested(change.ID, change.Now):
				add(change.runKey(), string(status), change.details())
			case len(change.Costlier) > 0:
				add(change.runKey(), "costlier", change.Costlier)
			}
		}
	}
	return notes
}

func (c Change) details() []string {
	var details []string
	if c.Status == Flaky || c.Status == Undecided || c.Status == NoLongerRun {
		now := verdictPast[c.Now]
		if c.Status == Flaky {
			now = "its repeats disagree"
		}
		details = append(details, fmt.Sprintf("baseline: %s; now: %s", verdictPast[c.Was], now))
	}
	for _, finding := range c.NewFindings {
		details = append(details, "new finding: "+finding.headline())
	}
	return append(details, c.Costlier...)
}

var verdictPast = map[Verdict]string{Pass: "passed", Fail: "failed", Inconclusive: "inconclusive", Error: "in error", Skipped: "skipped", "": "absent"}

func (v Verdict) rank() int { return slices.Index(verdicts, v) }

// severalClusters ignores runs that ended before they knew their cluster's version.
func (r *Report) severalClusters() bool {
	started := runs(r.Runs).where(func(run Run) bool { return run.Kubernetes != "" })
	return len(groupBy(started, func(run Run) string { return run.runKey().cluster() })) > 1
}

func (r *Report) tally() string {
	var counts []string
	for _, verdict := range verdicts {
		if n := runs(r.Runs).count(verdict); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, verdictPast[verdict]))
		}
	}
	tally := plural(len(r.Runs), "run")
	if r.Exploration != nil {
		tally = r.Exploration.share()
	}
	if r.Shard != nil {
		tally += " in shard " + r.Shard.String()
	}
	return strings.Join(append([]string{tally}, counts...), ", ")
}
