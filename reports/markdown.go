package reports

import (
	"fmt"
	"io"
	"strings"

	"github.com/seatrial/seatrial/reports/internal/plain"
)

// These bounds keep a summary under the 1 MiB that GitHub takes from a step.
const (
	markdownItems    = 200
	markdownDetails  = 5
	markdownLine     = 500
	markdownFailures = 25
	markdownFailure  = 6000
)

// writeMarkdown puts all that users wrote into code spans and blocks, where
// nothing is markup, a link or a mention.
func writeMarkdown(w io.Writer, report *Report, options WriteOptions) error {
	title, _ := heading(report, options.Comparison)
	parts := []string{fmt.Sprintf("## Seatrial: %s\n\n%s.\n", strings.ToLower(title), report.tally())}
	if report.Exploration != nil {
		parts = append(parts, "Explored "+report.Exploration.tally()+".\n")
	}
	code := func(text string) string { return plain.Code(plain.Cut(text, markdownLine)) }

	var items []string
	for _, doubt := range doubts(report, options.Comparison) {
		items = append(items, "- **incomplete**: "+code(doubt)+"\n")
	}
	notes := notes(report, options.Comparison)
	for _, note := range notes {
		item := fmt.Sprintf("- **%s**: %s\n", note.label, code(note.name))
		for _, detail := range note.details[:min(len(note.details), markdownDetails)] {
			item += "  - " + code(detail) + "\n"
		}
		items = append(items, item)
	}
	if len(items) > markdownItems {
		items = append(items[:markdownItems], fmt.Sprintf("- and %d more\n", len(items)-markdownItems))
	}
	if len(items) > 0 {
		parts = append(parts, strings.Join(items, ""))
	}

	worst := map[runKey]Run{}
	for _, repeats := range report.byRun() {
		worst[repeats[0].runKey()] = repeats.worst()
	}
	shown := 0
	for _, note := range notes {
		run, ran := worst[note.runKey]
		if !ran || run.Verdict == Pass || run.Verdict == Skipped || report.Exploration.untested(run.ID, run.Verdict) {
			continue
		}
		if shown++; shown > markdownFailures {
			parts = append(parts, "The other runs are in `index.html`.\n")
			break
		}
		parts = append(parts, "### "+code(note.name)+"\n", plain.Block(plain.Cut(describe(run).String(), markdownFailure)))
	}
	_, err := io.WriteString(w, strings.Join(parts, "\n"))
	return err
}
