package reports

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// frozen is a report of version 1. It is never changed: users keep such files.
const frozen = "testdata/version1.json"

func sample(t *testing.T) *Report {
	t.Helper()
	report, err := Read(frozen)
	require.NoError(t, err)
	return report
}

func content(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(data)
}

func save(t *testing.T, path, text string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestVersion1IsReadAndWrittenWithoutLoss(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, Write(dir, sample(t), WriteOptions{}))
	assert.Equal(t, content(t, frozen), content(t, dir, "report.json"))
}

func TestReadIgnoresHowTheFileWasSaved(t *testing.T) {
	dir := t.TempDir()
	save(t, filepath.Join(dir, "report.json"), "\ufeff"+strings.ReplaceAll(content(t, frozen), "\n", "\r\n"))
	got, err := Read(dir)
	require.NoError(t, err)
	assert.Equal(t, sample(t), got)
}

func TestReadRefuses(t *testing.T) {
	for text, want := range map[string]string{
		``:                                 "not a Seatrial report: line 1: unexpected end",
		"<?xml":                            "not a Seatrial report: line 1: invalid character",
		`[]`:                               "it holds a JSON array",
		`{"name": "x"}`:                    `lacks "version" or "runs"`,
		`{"version": 1}`:                   `lacks "version" or "runs"`,
		`{"version": 1, "runs": []} {}`:    "after top-level value",
		`{"version": 2, "runs": {"a": 1}}`: "has version 2, and this release reads version 1",
		`{"version": 1, "runs": [{}]}`:     "runs[0] has no id",
		"{\"version\": 1,\n\"runs\": [{\"id\": 1}]}":                    `line 2: unexpected number in "runs.id"`,
		`{"version": 1, "runs": [{"id": "a", "verdict": "ok"}]}`:        `unknown verdict "ok"`,
		`{"version": 1, "runs": [], "shard": {"index": 2, "count": 2}}`: "no shard 2/2",
	} {
		path := save(t, filepath.Join(t.TempDir(), "x.json"), text)
		_, err := Read(path)
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, path)
	}
}
