package reports

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"
)

type baselineRun struct {
	ID         string            `json:"id"`
	Repeat     int               `json:"repeat,omitempty"`
	Backend    string            `json:"backend"`
	Kubernetes string            `json:"kubernetes,omitempty"`
	Verdict    Verdict           `json:"verdict"`
	Seconds    float64           `json:"seconds"`
	Cost       *Cost             `json:"cost,omitempty"`
	Findings   []baselineFinding `json:"findings,omitempty"`
}

type baselineFinding struct {
	Check    string   `json:"check"`
	Reason   string   `json:"reason"`
	Severity Severity `json:"severity"`
	Step     string   `json:"step,omitempty"`
	Object   string   `json:"object,omitempty"`

	Fingerprint *Fingerprint `json:"fingerprint,omitempty"`
}

// WriteBaseline writes the part of a report that Compare and sharding use, sorted
// and with one run to a line, to be kept under version control. Read reads it. It
// refuses a report that lacks runs, because their absence would become the norm.
func WriteBaseline(path string, report *Report) error {
	if report.Partial() || len(report.Runs) == 0 {
		return fmt.Errorf("%s is left as it is: %s", path, strings.Join(doubts(report, nil), "; "))
	}
	if report.Shard != nil && report.Shard.Count > 1 {
		return fmt.Errorf("%s is left as it is: the report is only shard %s", path, report.Shard)
	}
	sorted := slices.SortedStableFunc(slices.Values(report.Runs), func(a, b Run) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.runKey().cluster(), b.runKey().cluster()), cmp.Compare(a.Repeat, b.Repeat))
	})
	var lines []string
	for _, run := range sorted {
		line, err := json.Marshal(baselineOf(run))
		if err != nil {
			return fmt.Errorf("run %s: %w", run.ID, err)
		}
		lines = append(lines, string(line))
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return maybe.WriteFile(path, fmt.Appendf(nil, "{\"version\": %d, \"runs\": [\n%s\n]}\n", Version, strings.Join(lines, ",\n")), 0o644)
}

func baselineOf(run Run) baselineRun {
	tenths := func(seconds float64) float64 { return math.Round(seconds*10) / 10 }
	small := baselineRun{
		ID: run.ID, Repeat: run.Repeat, Backend: run.Backend, Kubernetes: run.Kubernetes, Verdict: run.Verdict, Seconds: tenths(run.Seconds),
	}
	if run.Cost != nil {
		small.Cost = new(*run.Cost)
		small.Cost.ConvergeSeconds = tenths(run.Cost.ConvergeSeconds)
	}
	for _, f := range run.Findings {
		if f.fails() {
			small.Findings = append(small.Findings, baselineFinding{f.Check, f.Reason, f.Severity, f.Step, f.Object, f.Fingerprint})
		}
	}
	return small
}
