package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/reports"
)

func TestAKilledOrConcurrentRunLeavesNoReportThatPasses(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a cluster")
	}
	v := start(t, t.Output(), short)
	v.await("out/runs/*/history.jsonl")
	require.NoError(t, v.Wait())
	require.Contains(t, fileText(t, v.dir, "out/summary.md"), "passed")

	require.NoError(t, os.WriteFile(filepath.Join(v.dir, "1.yaml"), []byte(endless), 0o600))
	v.Cmd = v.command("run", "1.yaml", "--out", "out")
	require.NoError(t, v.Start())
	v.await("reached")
	for _, command := range [][]string{{"run", "0.yaml", "--out", "out"}, {"report", "out"}} {
		second := v.command(command...)
		assert.EqualError(t, second.Run(), "exit status 2", command[0])
	}

	require.NoError(t, v.Process.Kill())
	require.Error(t, v.Wait())
	for _, file := range []string{"report.json", "junit.xml", "summary.md", "index.html"} {
		assert.Contains(t, fileText(t, v.dir, "out", file), "was killed", file)
	}
	seatrial(t, v.dir, 3, "report", "out")
	assert.Contains(t, seatrial(t, v.dir, 0, "run", "0.yaml", "--failed", "out", "--out", "out"), "PASS a", "a run that was never made has not passed")
	v.clean()
}

func TestABuildIsNoPartOfARunsSeconds(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a cluster")
	}
	compiler, err := exec.LookPath("go")
	require.NoError(t, err)
	dir := t.TempDir()
	for name, text := range map[string]string{
		"go":      "#!/bin/sh\nsleep 3; " + compiler + ` "$@" && touch ` + dir + "/built\n",
		"go.mod":  "module example.com/op\n",
		"main.go": "package main\nfunc main() {}\n",
		"a.yaml":  "{seatrial: v1, name: a, images: {op: {go: .}}, steps: [{exec: ['true']}]}",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700))
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	seatrial(t, dir, 0, "run", "a.yaml", "--out", "out")
	ended := time.Now()

	report, err := reports.Read(filepath.Join(dir, "out"))
	require.NoError(t, err)
	built, err := os.Stat(filepath.Join(dir, "built"))
	require.NoError(t, err)
	assert.Positive(t, report.Runs[0].Seconds)
	assert.Less(t, report.Runs[0].Seconds, ended.Sub(built.ModTime()).Seconds()+1)
}
