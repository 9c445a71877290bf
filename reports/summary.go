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
