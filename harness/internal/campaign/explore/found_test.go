package explore

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

func loadCase(t *testing.T, path string, vars map[string]string) scenario.Case {
	t.Helper()
	files, err := scenario.Load([]string{path})
	require.NoError(t, err)
	cases, err := scenario.Cases(files, vars)
	require.NoError(t, err)
	return cases[0]
}

func TestAFoundScenarioRunsFromWhereItLiesAndKeepsItsVariables(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "db.yaml"), []byte(`
seatrial: v1
name: db
vars: {bug: none, strict: true, replicas: 2}
steps:
  - install: {name: op, run: [operator, "--bug=${bug}", "--strict=${strict}"], manifests: [crd.yaml]}
  - expect: {objects: Pod, count: "${replicas}"}
`), 0o600))
	e := &explorer{session: &campaign.Session{Settings: campaign.Settings{Backend: "sim", Out: filepath.Join(dir, "out")}}}
	c := loadCase(t, filepath.Join(dir, "db.yaml"), map[string]string{"bug": "forgets"})
	bound, err := c.Bind(e.setting())
	require.NoError(t, err)
	crash := plan{title: "a crash", apply: func(steps []scenario.Step, _ string) []scenario.Step {
		return append(steps, faultStep(scenario.Fault{Crash: "op"}))
	}}
	tried := trial{&subject{Case: c, bound: bound}, crash}

	found := foundPath(tried)
	require.NoError(t, e.writeFound(tried, reports.Run{Findings: []reports.Finding{{Check: "converges"}}}, found, crash.edit))

	for _, bug := range []map[string]string{nil, {"bug": "fixed"}} {
		s, err := loadCase(t, e.session.Path(found), bug).Bind(e.setting())
		require.NoError(t, err)
		want := "--bug=forgets"
		if bug != nil {
			want = "--bug=fixed"
		}
		assert.Equal(t, []string{"operator", want, "--strict=true"}, s.Steps[0].Install.Run)
		assert.Equal(t, []string{filepath.Join(dir, "crd.yaml")}, s.Steps[0].Install.Manifests)
		assert.Equal(t, 2, *s.Steps[1].Expect.Count)
		assert.True(t, s.Steps[2].Disturbs)
	}
}
