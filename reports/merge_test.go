package reports

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func written(t *testing.T, report *Report) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, Write(dir, report, WriteOptions{}))
	return dir
}

func shardOf(index, count int, words string) *Report {
	return of(words).changed(func(r *Report) { r.Shard = &Shard{Index: index, Count: count} })
}

func merge(t *testing.T, reports ...*Report) (*Report, error) {
	t.Helper()
	var dirs []string
	for _, report := range reports {
		dirs = append(dirs, written(t, report))
	}
	return Merge(t.TempDir(), dirs...)
}

func TestShardsMergeIntoTheWhole(t *testing.T) {
	merged, err := merge(t, shardOf(2, 3, "b:fail b:pass"), shardOf(0, 3, "c:pass a:pass"), shardOf(1, 3, ""))
	require.NoError(t, err)
	assert.Equal(t, of("a:pass b:fail b:pass c:pass").complete(), merged)
}

func TestMissingShardIsNoticedAndCanBeAddedLater(t *testing.T) {
	merged, err := merge(t, shardOf(0, 3, "a:pass"), shardOf(2, 3, "c:pass"))
	require.NoError(t, err)
	assert.Equal(t, []Shard{{Index: 1, Count: 3}}, merged.MissingShards)

	again, err := merge(t, merged)
	require.NoError(t, err)
	assert.Equal(t, 3, ExitCode(again, nil))

	whole, err := merge(t, merged, shardOf(1, 3, "b:pass"))
	require.NoError(t, err)
	assert.Equal(t, 0, ExitCode(whole, nil))
}

func TestEachVersionNeedsEachShard(t *testing.T) {
	older := func(r *Report) { r.Runs[0].Kubernetes = "v1.35.0" }
	three := []*Report{shardOf(0, 2, "a:pass"), shardOf(1, 2, "b:pass"), shardOf(0, 2, "a:pass").changed(older)}
	merged, err := merge(t, three...)
	require.NoError(t, err)
	assert.Equal(t, []Shard{{Index: 1, Count: 2}}, merged.MissingShards)

	merged, err = merge(t, append(three, shardOf(1, 2, "b:pass").changed(older))...)
	require.NoError(t, err)
	assert.Empty(t, merged.MissingShards)
}

func TestMergeRefusesShardsThatDoNotFit(t *testing.T) {
	for want, other := range map[string]*Report{
		"are both shard 0/2":      shardOf(0, 2, "a:pass"),
		`both hold the run "a"`:   shardOf(1, 2, "a:pass"),
		"is one of 2 shards, but": shardOf(1, 3, "b:pass"),
		"divide the runs differ":  shardOf(1, 2, "b:pass").changed(func(r *Report) { r.Shard.Split = "other" }),
	} {
		_, err := merge(t, shardOf(0, 2, "a:pass"), other)
		assert.ErrorContains(t, err, want)
	}
	dir := written(t, of("a:pass"))
	_, err := Merge(t.TempDir(), dir, filepath.Join(dir, "report.json"))
	assert.ErrorContains(t, err, "given twice")
}

func TestMergeKeepsWhatMakesAPartIncomplete(t *testing.T) {
	merged, err := merge(t, of("a:pass").changed(func(r *Report) { r.Interrupted = true }))
	require.NoError(t, err)
	assert.Equal(t, 3, ExitCode(merged, nil))

	merged, err = merge(t, of("a:inconclusive"), of("b:pass").changed(func(r *Report) { r.Exploration = &Exploration{} }))
	require.NoError(t, err)
	assert.Equal(t, 3, ExitCode(merged, nil))
}

func TestRunFoldersFollowTheirRuns(t *testing.T) {
	withFolder := func(id string) string {
		dir := written(t, of(id+":pass").changed(func(r *Report) { r.Runs[0].Dir = "runs/x" }))
		save(t, filepath.Join(dir, "runs/x/logs/name"), id)
		return dir
	}
	other, out := withFolder("a"), withFolder("b")
	stray := written(t, of("c:pass").changed(func(r *Report) { r.Runs[0].Dir = "../" + filepath.Base(other) }))
	merged, err := Merge(out, other, out, stray)
	require.NoError(t, err)
	require.NoError(t, os.RemoveAll(other))

	for _, run := range merged.Runs[:2] {
		assert.Equal(t, run.ID, content(t, out, run.Dir, "logs/name"))
	}
	info, err := os.Stat(filepath.Join(out, merged.Runs[0].Dir, "logs/name"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	assert.Empty(t, merged.Runs[2].Dir, "a folder outside its report")
}
