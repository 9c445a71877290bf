package reports

import (
	"encoding/json"
	"errors"
	"io"
	"path/filepath"

	"github.com/seatrial/seatrial/reports/internal/atomicfile"
)

// WriteOptions add to what Write shows. The zero value adds nothing.
type WriteOptions struct {
	// Comparison is the report's comparison with a baseline.
	Comparison *Comparison
	// Timeline gives a run's timeline, or nil if it has none. An error is shown in
	// the timeline's place and does not fail Write.
	Timeline func(Run) (*Timeline, error)
}

var formats = []struct {
	file  string
	write func(io.Writer, *Report, WriteOptions) error
}{
	{reportFile, writeJSON},
	{"junit.xml", writeJUnit},
	{"summary.md", writeMarkdown},
	{"index.html", writePage},
}

// Write writes report.json, junit.xml, summary.md and index.html into dir. Each
// is replaced whole or not at all, and no other file is touched.
func Write(dir string, report *Report, options WriteOptions) error {
	report = report.complete()
	var errs []error
	for _, format := range formats {
		errs = append(errs, atomicfile.Write(filepath.Join(dir, format.file), 0o644, func(w io.Writer) error {
			return format.write(w, report, options)
		}))
	}
	return errors.Join(errs...)
}

func writeJSON(w io.Writer, report *Report, options WriteOptions) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		*Report
		Comparison *Comparison `json:"comparison,omitempty"`
	}{report, options.Comparison})
}

// complete returns a copy that has its version, and no null where readers expect
// a list or a map.
func (r *Report) complete() *Report {
	report := *r
	report.Version = Version
	report.Runs = append([]Run{}, r.Runs...)
	for i := range report.Runs {
		run := &report.Runs[i]
		if run.Vars == nil {
			run.Vars = map[string]any{}
		}
		run.Faults = append([]Fault{}, run.Faults...)
		run.Findings = append([]Finding{}, run.Findings...)
		for j := range run.Findings {
			run.Findings[j].Explanation = append([]string{}, run.Findings[j].Explanation...)
		}
	}
	return &report
}
