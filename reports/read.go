package reports

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

const reportFile = "report.json"

// Read reads a report.json or a baseline. path may be the folder that holds it.
func Read(path string) (*Report, error) {
	path = reportPath(path)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	report, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return report, nil
}

func reportPath(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, reportFile)
	}
	return path
}

func decode(data []byte) (*Report, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	// The version comes first, because a later one may have changed any field.
	var head struct {
		Version int             `json:"version"`
		Runs    json.RawMessage `json:"runs"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, notAReport(data, err)
	}
	if head.Version > Version {
		return nil, fmt.Errorf("the report has version %d, and this release reads version %d; upgrade seatrial", head.Version, Version)
	}
	if head.Version < 1 || head.Runs == nil {
		return nil, errors.New(`not a Seatrial report: it lacks "version" or "runs"`)
	}
	var report Report
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&report); err != nil {
		return nil, notAReport(data, err)
	}
	return &report, report.validate()
}

func notAReport(data []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("not a Seatrial report: line %d: %w", line(syntax.Offset), err)
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mistyped.Field == "" {
			return fmt.Errorf("not a Seatrial report: it holds a JSON %s", mistyped.Value)
		}
		return fmt.Errorf("not a Seatrial report: line %d: unexpected %s in %q", line(mistyped.Offset), mistyped.Value, mistyped.Field)
	}
	return fmt.Errorf("not a Seatrial report: %w", err)
}

// maxShards keeps a damaged count from making Merge list shards without end.
const maxShards = 100_000

func (r *Report) validate() error {
	for i, run := range r.Runs {
		if run.ID == "" {
			return fmt.Errorf("runs[%d] has no id", i)
		}
		if !slices.Contains(verdicts, run.Verdict) {
			return fmt.Errorf("runs[%d] (%q) has the unknown verdict %q", i, run.ID, run.Verdict)
		}
	}
	shards := slices.Clone(r.MissingShards)
	if r.Shard != nil {
		shards = append(shards, *r.Shard)
	}
	for _, shard := range shards {
		if shard.Index < 0 || shard.Index >= shard.Count || shard.Count > maxShards {
			return fmt.Errorf("there is no shard %s: shards count from 0, and there are at most %d", shard, maxShards)
		}
	}
	return nil
}
