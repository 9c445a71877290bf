package reports

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/reports/internal/plain"
)

var (
	annotationMessage  = strings.NewReplacer("%", "%25", "\n", "%0A")
	annotationProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

type annotation struct {
	level, file string
	line        int
	title, text string
}

// PrintAnnotations prints GitHub Actions commands that show each cause on the line
// of its step. A failure that the baseline already had is only a warning.
// comparison is nil without a baseline.
func PrintAnnotations(w io.Writer, report *Report, comparison *Comparison) {
	var all []annotation
	changes := comparison.byKey()
	for _, repeats := range report.byRun() {
		run := repeats.worst()
		if i := slices.IndexFunc(repeats, func(r Run) bool { return r.Proof == ProofBroken }); i >= 0 {
			all = append(all, annotation{"error", run.File, 0, run.ID, brokenProof + "\n" + describe(repeats[i]).String()})
		}
		if run.Proof != "" {
			continue
		}
		change := changes[run.runKey()]
		for _, findings := range run.causes() {
			first, level := findings[0], "warning"
			if first.fails() && (comparison == nil || change.Worse) {
				level = "error"
			}
			var t text
			t.line(0, "%s", first.headline())
			t.cause(0, findings)
			t.line(0, "replay: %s", run.Replay)
			all = append(all, annotation{level, cmp.Or(first.File, run.File), first.Line, run.ID, t.String()})
		}
		unexplained := run.Verdict == Fail && !slices.ContainsFunc(run.Findings, Finding.fails)
		if unexplained || run.Verdict == Error || run.Verdict == Inconclusive && !report.Exploration.untested(run.ID, run.Verdict) {
			all = append(all, annotation{"error", run.File, 0, run.ID, describe(run).String()})
		}
		for _, warning := range change.Costlier {
			all = append(all, annotation{"warning", run.File, 0, run.ID, warning})
		}
	}
	for _, doubt := range doubts(report, comparison) {
		all = append(all, annotation{level: "error", title: "Seatrial has no full answer", text: doubt})
	}
	var t text
	for _, annotation := range all {
		t.WriteString(annotation.command())
	}
	t.printTo(w)
}

func (a annotation) command() string {
	property := func(value string) string { return annotationProperty.Replace(Line(value)) }
	place := ""
	if a.file != "" {
		place = fmt.Sprintf("file=%s,line=%d,", property(inWorkspace(a.file)), max(a.line, 1))
	}
	message := annotationMessage.Replace(plain.Log(strings.Join(plain.Lines(a.text), "\n")))
	return fmt.Sprintf("::%s %stitle=%s::%s\n", a.level, place, property(a.title), message)
}

// inWorkspace spells a path from the repository's root, where GitHub looks for it.
func inWorkspace(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		if relative, err := filepath.Rel(os.Getenv("GITHUB_WORKSPACE"), absolute); err == nil && filepath.IsLocal(relative) {
			path = relative
		}
	}
	return filepath.ToSlash(filepath.Clean(path))
}
