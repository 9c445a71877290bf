package explore

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

func TestPlansGetPastOnlyAFlawThatLeavesTheResourceWorking(t *testing.T) {
	failed := func(checks ...string) reports.Run {
		run := reports.Run{Verdict: reports.Fail}
		for _, check := range checks {
			run.Findings = append(run.Findings, reports.Finding{Check: check, Severity: reports.SeverityFail, Reason: "Why", Object: "Service/s"})
		}
		return run
	}
	f := &flaws{waived: map[string]scenario.CheckConfig{}}
	for _, run := range []reports.Run{failed("converges"), failed(cleansUp, noCrash), {Verdict: reports.Error}} {
		_, can := f.tolerate(run, false)
		assert.False(t, can, run)
	}
	loss, can := f.tolerate(failed(cleansUp, quiesces), false)
	assert.True(t, can)
	assert.Contains(t, loss, "cleans-up or quiesces")
	loss, _ = f.tolerate(failed(cleansUp), false)
	assert.Empty(t, loss, "it is reported once")

	var s scenario.Scenario
	f.waive(&s)
	assert.Equal(t, map[string]scenario.CheckConfig{cleansUp: {Level: "ignore"}, quiesces: {Except: []scenario.Exception{{Object: "Service"}}}}, s.Checks)
}

func TestARaceInAReferenceRunIsABugAndNotTheEnd(t *testing.T) {
	races := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(races, firstRaces), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(races, firstRaces, "lost"), nil, 0o600))
	session, report := explorePair(t, races, Options{only: "deletion of ConfigMap/second"})
	assert.Equal(t, 1, reports.ExitCode(report, nil))
	assert.Equal(t, 1, report.Exploration.Played)
	require.Len(t, report.Exploration.Bugs, 1)
	bug := report.Exploration.Bugs[0]
	assert.Equal(t, "failed in 1 of 4 tries", bug.Rate())
	loadCase(t, session.Path(bug.Scenario), nil)
}
