package cli_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/reports"
)

func TestInterruptWhileTheClusterStarts(t *testing.T) {
	// As under tee, which the same Ctrl-C ends, nobody reads the output.
	reader, pipe, err := os.Pipe()
	require.NoError(t, err)
	defer pipe.Close()
	require.NoError(t, reader.Close())
	v := start(t, pipe, endless)
	v.await(booting)
	require.NoError(t, v.Process.Signal(syscall.SIGINT))
	assert.Empty(t, v.ends(130))
}

func TestTerminationKeepsFinishedRuns(t *testing.T) {
	v := start(t, t.Output(), short, endless)
	v.await("reached")
	require.NoError(t, v.Process.Signal(syscall.SIGTERM))
	runs := v.ends(130)
	require.Len(t, runs, 1)
	assert.Equal(t, reports.Pass, runs[0].Verdict)
}

func TestNothingOutlivesAKill(t *testing.T) {
	for moment, file := range map[string]string{"while the cluster starts": booting, "in a step": "reached"} {
		t.Run(moment, func(t *testing.T) {
			v := start(t, t.Output(), endless)
			v.await(file)
			v.clean()
			require.Len(t, v.folders(), 2, "those of a live run stay")

			require.NoError(t, v.Process.Kill())
			require.EventuallyWithT(t, func(t *assert.CollectT) { assert.Empty(t, v.processes()) }, stopBound, 50*time.Millisecond)
			require.NotEmpty(t, v.folders())
			v.clean()
			assert.Empty(t, v.folders())
		})
	}
}

func TestAKillDoesNotDisturbAnotherRun(t *testing.T) {
	const waiting = `
seatrial: v1
name: waiting
timeout: 10m
steps:
  - exec: [sh, -c, "touch reached; until test -e go-on; do sleep 0.1; done"]
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: after}}
  - exec: [sh, -c, 'test -s "$KUBECONFIG"']
`
	killed, other := start(t, t.Output(), endless), start(t, t.Output(), waiting)
	killed.await("reached")
	other.await("reached")
	require.NoError(t, killed.Process.Kill())
	other.clean()
	require.NoError(t, os.WriteFile(filepath.Join(other.dir, "go-on"), nil, 0o600))
	runs := other.ends(0)
	require.Len(t, runs, 1)
	assert.Equal(t, reports.Pass, runs[0].Verdict)
}
