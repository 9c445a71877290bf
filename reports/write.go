package reports

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/google/renameio/v2/maybe"
)

// WriteOptions add to what Write shows. The zero value adds nothing.
type WriteOptions struct {
	// Comparison is the report's comparison with a baseline.
	Comparison *Comparison
	// Timeline gives a run's timeline, or nil if it has none. An error is shown in
	// the timeline's place and does not fail Write.
	Timeline func(Run) (*Timeline, error)
}

// format is one file of a report.
type format struct {
	file  string
	write func(io.Writer, *Report, WriteOptions) error
	// wrote tells what write gives, in any release, from a user's file of that name.
	wrote func(content []byte) bool
}

// formats end with report.json: once that is in place, so are the others.
var formats = []format{
	{"index.html", writePage, begins(`<!doctype html>[^{]*content="default-src [^"]*">\s*<title>Seatrial: `)},
	{"summary.md", writeMarkdown, begins(`## Seatrial: .*\s+\d+ (of \d+ plan|run)`)},
	{"junit.xml", writeJUnit, begins(`<\?xml.*\s*<testsuites>\s*(</testsuites>|<testsuite name="[^"]*" package="seatrial")`)},
	{reportFile, writeJSON, isReport},
}

func begins(pattern string) func([]byte) bool { return regexp.MustCompile(`\A` + pattern).Match }

func isReport(content []byte) bool {
	_, err := decode(content)
	return err == nil
}

func (f format) mayReplace(dir string) bool {
	path := filepath.Join(dir, f.file)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return errors.Is(err, fs.ErrNotExist)
	}
	content, err := os.ReadFile(path)
	return err == nil && f.wrote(content)
}

// Write is Output.Write, into a folder that it opens and closes.
func Write(dir string, report *Report, options WriteOptions) error {
	output, err := OpenOutput(dir)
	if err != nil {
		return err
	}
	return errors.Join(output.Write(report, options), output.Close())
}

// Write writes report.json, junit.xml, summary.md and index.html. Each is replaced
// whole or not at all, and no file that Seatrial did not write is touched.
func (o *Output) Write(report *Report, options WriteOptions) error {
	report = report.complete()
	var errs []error
	for _, format := range formats {
		path := filepath.Join(o.Dir, format.file)
		if !format.mayReplace(o.Dir) {
			errs = append(errs, fmt.Errorf("%s is left as it is: Seatrial did not write it", path))
			continue
		}
		var content bytes.Buffer
		err := format.write(&content, report, options)
		if err == nil {
			err = maybe.WriteFile(path, content.Bytes(), 0o644)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("write %s: %w", path, err))
		}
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
