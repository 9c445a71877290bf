package cli_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/reports"
)

const stored = "testdata/v1"

// unpacked returns a copy of the stored files.
func unpacked(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(stored)))
	require.NoError(t, exec.Command("gunzip", "-r", dir).Run())
	return dir
}

// seatrial runs a command in dir, requires its exit code, and returns all that it printed.
func seatrial(t *testing.T, dir string, code int, args ...string) string {
	t.Helper()
	cmd := exec.Command("seatrial", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "SEATRIAL_OFFLINE=1")
	said, _ := cmd.CombinedOutput()
	require.Equal(t, code, cmd.ProcessState.ExitCode(), "%s", said)
	return string(said)
}

func fileText(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(data)
}

func TestStoredReportsAndBaselinesOpenWhole(t *testing.T) {
	dir := unpacked(t)
	for _, folder := range []string{"run", "explore"} {
		report, err := reports.Read(filepath.Join(dir, folder))
		require.NoError(t, err)
		require.NoError(t, reports.Write(filepath.Join(dir, folder), report, reports.WriteOptions{}))
		assert.JSONEq(t, fileText(t, stored, folder, "report.json"), fileText(t, dir, folder, "report.json"))
	}
	baseline, err := reports.Read(filepath.Join(dir, "baseline.json"))
	require.NoError(t, err)
	require.NoError(t, reports.WriteBaseline(filepath.Join(dir, "again.json"), baseline))
	assert.Equal(t, fileText(t, stored, "baseline.json"), fileText(t, dir, "again.json"))
}

func TestStoredHistoriesOpenWhole(t *testing.T) {
	paths, err := filepath.Glob(unpacked(t) + "/*/runs/*/" + history.FileName)
	require.NoError(t, err)
	require.Len(t, paths, 3)
	for _, path := range paths {
		file, err := os.Open(path)
		require.NoError(t, err)
		defer file.Close()
		// Strictly, so that a field which the types have lost shows.
		strict := json.NewDecoder(file)
		strict.DisallowUnknownFields()
		for _, err := range history.Read(path) {
			require.NoError(t, err)
			require.NoError(t, strict.Decode(new(history.Record)))
		}
		assert.False(t, strict.More(), "%s has more records than were read", path)
	}
}

func TestStoredHistoriesGiveTheirFailuresAgain(t *testing.T) {
	dir := unpacked(t)
	assert.Contains(t, seatrial(t, dir, 0, "report", "run", "--judge", "--baseline", "baseline.json"), "2 runs, 2 failed")

	path := filepath.Join(dir, "explore", "report.json")
	before, err := reports.Read(path)
	require.NoError(t, err)
	now := *before
	now.Runs = slices.DeleteFunc(slices.Clone(before.Runs), func(run reports.Run) bool { return run.Verdict == reports.Pass })
	require.NoError(t, campaign.Rejudge(filepath.Dir(path), &now.Runs[0]))
	change := reports.Compare(before, &now).Changes[0]
	assert.Equal(t, reports.StillFailing, change.Status)
	assert.Empty(t, change.NewFindings)
}

func TestAStoredFoundScenarioIsValid(t *testing.T) {
	assert.Contains(t, seatrial(t, stored, 0, "validate", "explore/found"), "valid: 1 run")
}

func TestStoredBaselinesMatchTheirFailures(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a cluster")
	}
	dir := unpacked(t)
	assert.Contains(t, seatrial(t, dir, 0, "run", "known.yaml", "--baseline", "baseline.json"), "save the baseline again")
	seatrial(t, dir, 0, "report", "seatrial-out", "--baseline", "run/report.json")
	seatrial(t, dir, 1, "run", "known.yaml", "--name", "known-field", "--var", "data=LOST", "--baseline", "run/report.json")
}
