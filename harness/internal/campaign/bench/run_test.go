package bench

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// execute does all that seatrial run does with a scenario, which must pass, and
// returns the path of its history. inspect, unless nil, is called before teardown.
func execute(b *testing.B, text string, inspect func()) string {
	dir := b.TempDir()
	path := filepath.Join(dir, "bench.yaml")
	require.NoError(b, os.WriteFile(path, []byte("seatrial: v1\nname: bench\n"+text), 0o644))
	cases, err := campaign.Selection{Paths: []string{path}, Setting: scenario.Setting{Backend: "sim"}}.Cases()
	require.NoError(b, err)

	session, err := campaign.Begin(b.Context(), campaign.Settings{Backend: "sim", Out: dir, Repeat: 1})
	require.NoError(b, err)
	job := session.Jobs(cases...)[0]
	if inspect != nil {
		job.Inspect = func(context.Context, *rest.Config, string) { inspect() }
	}
	run := session.Run(b.Context(), job)
	require.NoError(b, session.Close(b.Context()))
	require.NoError(b, campaign.Write(session.Output, campaign.NewReport([]reports.Run{run}), nil))
	var said strings.Builder
	reports.PrintRun(&said, run)
	require.Equal(b, reports.Pass, run.Verdict, said.String())
	return filepath.Join(dir, run.Dir, history.FileName)
}

// stepTime is the time from the end of the step named warm to the end of the scenario's own steps.
func stepTime(b *testing.B, historyPath string) time.Duration {
	var warm time.Duration
	var ends []time.Duration
	for record, err := range history.Read(historyPath) {
		require.NoError(b, err)
		if step := record.Step; step != nil && step.Phase == history.Passed {
			if ends = append(ends, record.At); step.Name == "warm" {
				warm = record.At
			}
		}
	}
	require.Positive(b, warm)
	return ends[len(ends)-2] - warm // the runner adds the last settle
}

// compare takes turns at the floor and the harness, and reports both with their ratio.
func compare(b *testing.B, floor, harness func() time.Duration) {
	var floors, ours time.Duration
	for b.Loop() {
		floors += floor()
		ours += harness()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(floors.Seconds()/float64(b.N), "bare-s")
	b.ReportMetric(ours.Seconds()/float64(b.N), "seatrial-s")
	b.ReportMetric(float64(ours)/float64(floors), "seatrial/bare")
}
