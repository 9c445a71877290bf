package reports

import (
	"fmt"
	"io"
	"strings"

	"github.com/seatrial/seatrial/reports/internal/plain"
)

// A flood must fit a screen. shownEffects bounds the findings that are listed under
// the one with their cause.
const (
	shownCauses  = 5
	shownEffects = 3
)

var verdictWords = map[Verdict]string{Pass: "PASS", Fail: "FAIL", Inconclusive: "INCONCLUSIVE", Error: "ERROR", Skipped: "SKIP"}

// text is lines that are safe to show in a terminal or a CI log.
type text struct{ strings.Builder }

// line adds a line at a depth. Further lines in its content go one deeper.
func (t *text) line(depth int, format string, args ...any) {
	for i, line := range plain.Lines(fmt.Sprintf(format, args...)) {
		t.WriteString(strings.Repeat("  ", depth+min(i, 1)) + plain.Log(strings.TrimRight(line, " ")) + "\n")
	}
}

// printTo writes once, so that runs which end together do not interleave. A closed
// terminal must not keep the report's files from being written.
func (t *text) printTo(w io.Writer) { _, _ = io.WriteString(w, t.String()) }

// PrintRunInFull is PrintRun with each cause, its whole chain, and all the evidence.
func PrintRunInFull(w io.Writer, run Run) {
	t := describe(run)
	t.tests(run)
	if run.Verdict == Pass {
		for _, evidence := range run.Evidence[:min(len(run.Evidence), shownCauses)] {
			t.line(1, "%s %s", evidence.Object, evidence.Why)
		}
		if len(run.Unjudged) > 0 {
			t.line(1, "nothing to judge: %s", strings.Join(run.Unjudged, ", "))
		}
	}
	t.printTo(w)
}

func describe(run Run) *text {
	var t text
	headline := run.headline()
	if run.Verdict == Pass {
		headline = fmt.Sprintf("%.1fs", run.Seconds)
	}
	t.line(0, "%s %s  %s", verdictWords[run.Verdict], plain.Line(run.name()), headline)
	causes := run.causes()
	for i, findings := range causes[:min(len(causes), shownCauses)] {
		first, depth := findings[0], 2
		switch {
		case i == 0 && run.Verdict != Pass && first.fails():
			depth = 1
		case first.fails():
			t.line(1, "also %s", first.headline())
		default:
			t.line(1, "warning %s", first.headline())
		}
		t.cause(depth, findings)
	}
	if more := len(causes) - shownCauses; more > 0 {
		t.line(1, "and %s in %s", plural(more, "more cause"), reportFile)
	}
	t.leftBehind(run)
	if run.Verdict == Pass || run.Verdict == Skipped {
		return &t
	}
	for _, fault := range run.Faults {
		t.line(1, "fault %s: %s", fault.Name, fault.state())
	}
	if len(run.Emulated) > 0 {
		t.line(1, "emulated: %s", strings.Join(run.Emulated, "; "))
	}
	if run.Replay != "" {
		t.line(1, "replay: %s", run.Replay)
	}
	return &t
}

// cause adds the first finding's chain, and the other findings in a line each.
func (t *text) cause(depth int, findings []Finding) {
	first, effects := findings[0], findings[1:]
	for _, link := range chain(findings) {
		t.line(depth, "%s", link)
	}
	for _, effect := range effects[:min(len(effects), shownEffects)] {
		t.line(depth, "same cause, %s", effect.headline())
	}
	if more := len(effects) - shownEffects; more > 0 {
		t.line(depth, "same cause, %d more in %s", more, reportFile)
	}
	if place := first.place(); place != "" {
		t.line(depth, "at %s", place)
	}
}

// chain is the explanation of the first finding that has one.
func chain(findings []Finding) []string {
	for _, finding := range findings {
		if len(finding.Explanation) > 0 {
			return finding.Explanation
		}
	}
	return nil
}

func (f Finding) place() string {
	var parts []string
	if f.Step != "" {
		parts = append(parts, fmt.Sprintf("step %q", f.Step))
	}
	if f.File != "" && f.Line > 0 {
		parts = append(parts, fmt.Sprintf("%s:%d", f.File, f.Line))
	}
	return strings.Join(parts, ", ")
}

func (f Fault) state() string {
	switch {
	case !f.Fired:
		return "never fired"
	case !f.Healed:
		return "fired, not healed"
	default:
		return "fired and healed"
	}
}

// name tells a run from its repeats.
func (r Run) name() string {
	if r.Repeat == 0 {
		return r.ID
	}
	return fmt.Sprintf("%s (repeat %d)", r.ID, r.Repeat)
}
