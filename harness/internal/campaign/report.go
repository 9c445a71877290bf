package campaign

import (
	"errors"
	"runtime/debug"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/campaign/shard"
	"github.com/seatrial/seatrial/harness/internal/render/timeline"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

const module = "github.com/seatrial/seatrial"

// release is stamped by make dist. Other builds know their version from the go command.
var release string

// Version is this program's version.
func Version() string {
	info, ok := debug.ReadBuildInfo()
	if release != "" || !ok {
		return release
	}
	for _, m := range append(info.Deps, &info.Main) {
		if m.Path == module {
			return m.Version
		}
	}
	return "(devel)"
}

// NewReport returns a report of runs.
func NewReport(runs []reports.Run) *reports.Report {
	return &reports.Report{Version: reports.Version, Seatrial: Version(), Runs: runs}
}

// Write writes every format of a report, with timelines from the histories beside
// it, and closes output.
func Write(output *reports.Output, report *reports.Report, comparison *reports.Comparison) error {
	err := output.Write(report, reports.WriteOptions{Comparison: comparison, Timeline: timeline.In(output.Dir)})
	return errors.Join(err, output.Close())
}

// Shards divides the ids of cases, balanced by their times in an earlier report, which may be nil.
func Shards(cases []scenario.Case, count int, earlier *reports.Report) [][]string {
	ids := make([]string, len(cases))
	for i, c := range cases {
		ids[i] = c.ID
	}
	return shard.Split(ids, count, shard.Seconds(earlier))
}

// Only keeps the cases with these ids.
func Only(cases []scenario.Case, ids []string) []scenario.Case {
	return slices.DeleteFunc(slices.Clone(cases), func(c scenario.Case) bool { return !slices.Contains(ids, c.ID) })
}
