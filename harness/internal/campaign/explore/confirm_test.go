package explore

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// explorePair explores the creation of a Pair.
func explorePair(t *testing.T, manner string, options Options) (*campaign.Session, *reports.Report) {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs a cluster")
	}
	t.Parallel()
	path := writePair(t, `
  - apply: {apiVersion: example.com/v1, kind: Pair, metadata: {name: p}}
`)
	session := campaign.Open(t.Context(), campaign.Settings{Backend: "sim", Out: t.TempDir(), Repeat: 1})
	t.Cleanup(func() { assert.NoError(t, session.Close(t.Context())) })
	options.Kinds = []Kind{Faults}
	options.Found, options.Progress = func(reports.Run) {}, func(Progress) {}
	runs, exploration, err := Explore(t.Context(), session, []scenario.Case{loadCase(t, path, map[string]string{"manner": manner})}, options)
	require.NoError(t, err)
	require.NotNil(t, exploration, "%+v", runs)
	return session, &reports.Report{Runs: runs, Exploration: exploration}
}

func TestAnExplorationThatRanNothingIsNoPass(t *testing.T) {
	_, report := explorePair(t, "careful", Options{Budget: time.Millisecond})
	assert.Positive(t, report.Exploration.Left)
	assert.Equal(t, 3, reports.ExitCode(report, nil))
}

func TestARaceIsTriedAgainAndKeepsItsEvidence(t *testing.T) {
	for name, test := range map[string]struct {
		races          []string
		failures, code int
	}{
		"once":         {[]string{"lost"}, 1, 3},
		"now and then": {[]string{"lost", "won", "won", "lost", "won", "lost"}, 3, 1},
	} {
		t.Run(name, func(t *testing.T) {
			races := t.TempDir()
			for i, outcome := range test.races {
				require.NoError(t, os.WriteFile(filepath.Join(races, fmt.Sprint(i, outcome)), nil, 0o600))
			}
			session, report := explorePair(t, races, Options{only: "error on create configmaps first"})
			assert.Equal(t, test.code, reports.ExitCode(report, nil))
			bugs := append(report.Exploration.Bugs, report.Exploration.Unsettled...)
			require.Len(t, bugs, 1)
			assert.Equal(t, [2]int{test.failures, raceTries}, [2]int{bugs[0].Failures, bugs[0].Tries})

			run := report.Runs[0]
			require.NotEmpty(t, run.Findings)
			assert.Contains(t, run.Findings[0].Message, "lost a race")
			assert.Contains(t, run.Message, bugs[0].Rate())
			path := session.Path(cmp.Or(bugs[0].Scenario, run.Dir+"/plan.yaml"))
			assert.Contains(t, run.Replay, path+" --repeat 10")
			loadCase(t, path, nil)
		})
	}
}
