package reports

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryKindOfReportIsKnownAsSeatrials(t *testing.T) {
	dir := t.TempDir()
	for _, report := range []*Report{
		{}, of("a:pass"), of(`"<a>:fail b:skipped`), shardOf(0, 2, "a:error"),
		of("a:pass").changed(func(r *Report) { r.Exploration = &Exploration{Played: 1} }),
		of("a:pass").changed(func(r *Report) { r.Runs[0].Proof = ProofBroken }),
		{Interrupted: true}, {},
	} {
		require.NoError(t, Write(dir, report, WriteOptions{}))
	}
}

func TestTheUsersFilesAreNeverReplaced(t *testing.T) {
	for _, name := range []string{"index.html", "summary.md", "junit.xml", "report.json", "runs", "runs/mine.yaml", "index.html/x"} {
		dir := t.TempDir()
		save(t, filepath.Join(dir, name), "mine")
		assert.ErrorContains(t, Write(dir, of("a:pass"), WriteOptions{}), "did not write", name)
		_, err := Merge(dir, written(t, of("a:pass")))
		assert.ErrorContains(t, err, "did not write", name)
		assert.Equal(t, "mine", content(t, dir, name))
	}

	output, err := OpenOutput(t.TempDir())
	require.NoError(t, err)
	defer output.Close()
	save(t, filepath.Join(output.Dir, "junit.xml"), "from a step")
	assert.ErrorContains(t, output.Write(of("a:pass"), WriteOptions{}), "junit.xml is left as it is")
	assert.Equal(t, "from a step", content(t, output.Dir, "junit.xml"))
	assert.FileExists(t, filepath.Join(output.Dir, "report.json"))
}

func TestAFolderHasOneWriter(t *testing.T) {
	dir := written(t, of("a:pass"))
	output, err := OpenOutput(dir)
	require.NoError(t, err)
	require.NoError(t, output.Withdraw("v1"))
	assert.ErrorContains(t, Write(dir, of("b:pass"), WriteOptions{}), "another seatrial")

	unfinished, err := Read(dir)
	require.NoError(t, err)
	assert.NotZero(t, ExitCode(unfinished, nil))
	assert.Contains(t, content(t, dir, "junit.xml"), "<error")

	require.NoError(t, output.Close())
	assert.NoError(t, Write(dir, of("b:pass"), WriteOptions{}))
}

func TestAMergeMixesNoFolders(t *testing.T) {
	const run = "runs/a-0a1b2c3d"
	mergeInto := func(out, dir string, files ...string) string {
		from := written(t, of("a:pass").changed(func(r *Report) { r.Runs[0].Dir = dir }))
		for _, file := range files {
			save(t, filepath.Join(from, dir, file), "the run's")
		}
		merged, err := Merge(out, from)
		require.NoError(t, err)
		return merged.Runs[0].Dir
	}
	out := written(t, of("a:pass"))
	assert.Equal(t, run, mergeInto(out, run, "history.jsonl"))
	assert.Contains(t, content(t, out, "summary.md"), "was killed", "until the merged report is written")
	assert.Equal(t, run, mergeInto(out, run, "history.jsonl", "clean-0/history.jsonl"))
	assert.NoDirExists(t, filepath.Join(out, mergeInto(out, run, "history.jsonl"), "clean-0"))

	save(t, filepath.Join(out, "docs/index.md"), "mine")
	mergeInto(out, "docs", "index.md")
	assert.Equal(t, "mine", content(t, out, "docs/index.md"))
}
