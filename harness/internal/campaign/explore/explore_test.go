package explore

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// writePair writes a scenario that installs the operator of Pairs, and goes on with steps.
func writePair(t *testing.T, steps string) string {
	if testing.Short() {
		t.Skip("needs a cluster")
	}
	self, err := os.Executable()
	require.NoError(t, err)
	crd, err := filepath.Abs("testdata/crd.yaml")
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "pair.yaml")
	require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, `seatrial: v1
name: pair
vars: {manner: hasty}
timeout: 15s
steps:
  - install: {name: op, run: [%q, %s, "${manner}"], manifests: [%q]}%s`, self, asOperator, crd, steps), 0o644))
	return path
}

func TestFindsABugAcrossAnInterrupt(t *testing.T) {
	path := writePair(t, `
  - apply: {apiVersion: example.com/v1, kind: Pair, metadata: {name: p}}
`)
	cases := []scenario.Case{loadCase(t, path, nil)}
	session := campaign.Open(t.Context(), campaign.Settings{Backend: "sim", Out: t.TempDir(), Repeat: 1})
	t.Cleanup(func() { assert.NoError(t, session.Close(t.Context())) })

	// Each exploration is interrupted as soon as it knows of a cause.
	explore := func() (found reports.Run, before int, count *reports.Exploration) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		before = -1
		_, count, err := Explore(ctx, session, cases, Options{
			Kinds: []Kind{Faults}, only: "crash after",
			Found: func(run reports.Run) { found = run; interrupt() },
			Progress: func(p Progress) {
				if before < 0 {
					before = p.Played
				}
			},
		})
		require.NoError(t, err)
		require.NotNil(t, count, found.Message)
		require.NotEmpty(t, count.Found)
		return found, before, count
	}
	found, before, first := explore()
	assert.Zero(t, before)
	require.NotEmpty(t, found.Findings)
	assert.Equal(t, "ObjectMissing ConfigMap/second", found.Findings[0].Reason+" "+found.Findings[0].Object)

	require.NoError(t, os.Chtimes("testdata/crd.yaml", found.Began, found.Began), "as a new checkout does")
	_, before, second := explore()
	assert.Equal(t, first.Played, before, "no plan is run twice")
	assert.Equal(t, first.Found, second.Found)

	jobs := session.Jobs(loadCase(t, session.Path(first.Found[0]), nil), loadCase(t, session.Path(first.Found[0]), map[string]string{"manner": "careful"}))
	jobs[1].Dir += "-careful"
	runs := session.RunAll(t.Context(), jobs, func(campaign.Job, reports.Run) {})
	assert.Equal(t, reports.Fail, runs[0].Verdict, "%+v", first.Bugs)
	assert.Equal(t, reports.Pass, runs[1].Verdict, runs[1].Message)
}

func TestARunWithNothingToCompareWithDoesNotPass(t *testing.T) {
	path := writePair(t, `
  - {disturbs: true, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: needed}}}
  - {name: it is there, expect: {object: ConfigMap/needed, within: 1s}}
  - apply: {apiVersion: example.com/v1, kind: Pair, metadata: {name: p}}
`)
	session := campaign.Open(t.Context(), campaign.Settings{Backend: "sim", Out: t.TempDir(), Repeat: 1})
	t.Cleanup(func() { assert.NoError(t, session.Close(t.Context())) })
	run := session.Run(t.Context(), session.Jobs(loadCase(t, path, nil))[0])
	assert.Equal(t, reports.Inconclusive, run.Verdict)
	assert.Contains(t, run.Message, "did not pass undisturbed")
}

func TestALaterWriteCoversNothingUp(t *testing.T) {
	path := writePair(t, `
  - {disturbs: true, fault: {crash: op, when: {verb: create, resource: configmaps}}}
  - apply: {apiVersion: example.com/v1, kind: Pair, metadata: {name: p}}
  - settle: {}
  - delete: Pair/p
`)
	session := campaign.Open(t.Context(), campaign.Settings{Backend: "sim", Out: t.TempDir(), Repeat: 1})
	t.Cleanup(func() { assert.NoError(t, session.Close(t.Context())) })
	run := session.Run(t.Context(), session.Jobs(loadCase(t, path, nil))[0])
	require.Equal(t, reports.Fail, run.Verdict, run.Message)
	assert.Equal(t, "ObjectMissing ConfigMap/second", run.Findings[0].Reason+" "+run.Findings[0].Object)
}
