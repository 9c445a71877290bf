package reports

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/seatrial/seatrial/reports/internal/plain"
)

// shownFacts bounds the lines between a headline and its replay command.
const shownFacts = 4

// PrintRun prints a run's verdict and what it rests on or, unless it passed, the
// cause, the few facts that show it, and how to replay it.
func PrintRun(w io.Writer, run Run) {
	var t text
	causes, title := run.causes(), verdictWords[run.Verdict]+" "+plain.Line(run.name())
	var facts []string
	switch {
	case run.Verdict == Pass:
		t.line(0, "%s  %.1fs  %s", title, run.Seconds, plain.Line(run.grounds()))
	case len(causes) == 0 || !causes[0][0].fails():
		t.line(0, "%s  %s", title, run.Message)
	default:
		first := causes[0][0]
		t.line(0, "%s  %s [%s]", title, plain.Line(first.lead()), first.Check)
		if facts, causes = first.Facts, causes[1:]; first.Headline == "" {
			facts = first.Explanation
		}
	}
	var others []string
	switch {
	case len(causes) > 0 && run.Verdict == Pass:
		others = []string{"warning " + causes[0][0].headline() + andMore(len(causes)-1)}
	case len(causes) > 0:
		others = []string{"also " + causes[0][0].headline() + andMore(len(causes)-1)}
	}
	// The last fact may be the step or the cure, so room is made at the other end.
	facts = facts[:min(len(facts), shownFacts)]
	for _, fact := range slices.Concat(facts[max(0, len(facts)+len(others)-shownFacts):], others) {
		t.line(1, "%s", plain.Line(fact))
	}
	t.leftBehind(run)
	t.tests(run)
	if run.Replay != "" && run.Verdict != Pass && run.Verdict != Skipped {
		t.line(1, "replay: %s", run.Replay)
	}
	t.printTo(w)
}

func (t *text) leftBehind(run Run) {
	shown := run.LeftBehind[:min(len(run.LeftBehind), shownFacts)]
	for _, object := range shown {
		t.line(1, "left behind: %s", plain.Line(object))
	}
	if more := len(run.LeftBehind) - len(shown); more > 0 {
		t.line(1, "left behind: %d more, in %s", more, reportFile)
	}
}

func andMore(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(" (and %d more)", n)
}

// lead states a finding's cause.
func (f Finding) lead() string { return cmp.Or(f.Headline, f.sentence()) }

// lead is the cause of a run's first failure, if it is known, or else its headline.
func (r Run) lead() string {
	for _, f := range r.Findings {
		if f.Headline != "" && f.headline() == r.headline() {
			return f.Headline
		}
	}
	return r.headline()
}

// grounds says in a line what a pass rests on.
func (r Run) grounds() string {
	if len(r.Evidence) == 0 {
		return "on its steps alone: no custom resource was judged"
	}
	return r.Evidence[0].Object + " " + plain.Cut(r.Evidence[0].Why, 120) + andMore(len(r.Evidence)-1)
}
