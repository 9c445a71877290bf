package campaign_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

const life = "../../../scenarios/verdicts/site-life.yaml"

func open(t *testing.T) *campaign.Session {
	if testing.Short() {
		t.Skip("needs a cluster")
	}
	session := campaign.Open(t.Context(), campaign.Settings{Backend: "sim", Cluster: cluster.Options{Offline: true}, Out: t.TempDir(), Seed: 1, Repeat: 1})
	t.Cleanup(func() { assert.NoError(t, session.Close(t.Context())) })
	return session
}

func said(run reports.Run) string {
	var text strings.Builder
	reports.PrintRunInFull(&text, run)
	return text.String()
}

func TestBrokenOperatorsFailAndCorrectOnesPass(t *testing.T) {
	session := open(t)
	proofs, err := campaign.Selection{Paths: []string{life}}.Proofs()
	require.NoError(t, err)
	tried := 0
	session.Prove(t.Context(), proofs, campaign.ProofCases(proofs), func(proven campaign.Proven) {
		tried++
		assert.Equal(t, campaign.Holds, proven.Outcome, said(proven.Run))
	})
	assert.Equal(t, len(proofs), tried)
}

func TestVerdictsThatTheScenarioOrAStubDecides(t *testing.T) {
	session := open(t)
	files, err := scenario.Load([]string{life})
	require.NoError(t, err)
	then := func(steps ...scenario.Step) func(*scenario.Scenario) {
		return func(s *scenario.Scenario) { s.Steps = append(s.Steps[:2], steps...) }
	}
	failed := scenario.Condition{Selection: scenario.Selection{Object: "Site/shop"}, Match: scenario.Object{"status": scenario.Object{"phase": "Failed"}}}
	many := filepath.Join(t.TempDir(), "many.yaml")
	var manifest strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&manifest, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c%d}}\n", i)
	}
	require.NoError(t, os.WriteFile(many, []byte(manifest.String()), 0o644))

	wanted := []struct {
		habit   string
		edit    func(*scenario.Scenario)
		verdict reports.Verdict
		says    string
	}{
		{"does-nothing", nil, reports.Inconclusive, "nothing shows that an operator worked on Site/shop"},
		{"asks-its-pods", nil, reports.Inconclusive, "the stub for example.org/web:1 cannot speak the protocol of port 8080"},
		{"phase-failed", then(scenario.Step{Expect: &scenario.Expect{Condition: failed}}), reports.Pass, "as the scenario expects"},
		{"stays-pending", func(s *scenario.Scenario) { s.Ready = map[string]string{"Site": "self.status.phase == 'Pending'"} }, reports.Pass, "by the scenario's rule"},
		{"staged", func(s *scenario.Scenario) { s.Ready = map[string]string{"Sight": "true"} }, reports.Error, `ready names the kind "Sight"`},
		{"none", func(s *scenario.Scenario) {
			s.Timeout, s.Steps = 2*time.Second, []scenario.Step{
				{Apply: &scenario.Apply{Path: many}},
				{Exec: &scenario.Exec{Command: []string{"sleep", "3"}, Timeout: time.Minute}},
			}
		}, reports.Pass, "PASS"},
	}
	var jobs []campaign.Job
	for _, want := range wanted {
		cases, err := scenario.Cases(files, map[string]string{"habit": want.habit})
		require.NoError(t, err)
		jobs = append(jobs, campaign.Job{Case: cases[0], Dir: want.habit, Edit: want.edit})
	}
	for i, run := range session.RunAll(t.Context(), jobs, func(campaign.Job, reports.Run) {}) {
		assert.Equal(t, wanted[i].verdict, run.Verdict, said(run))
		assert.Contains(t, said(run)+run.Message, wanted[i].says)
	}
}
