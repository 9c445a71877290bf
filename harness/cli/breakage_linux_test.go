package cli_test

import (
	"bytes"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/reports"
)

func TestABrokenControlPlaneIsNotTheOperatorsFault(t *testing.T) {
	for _, c := range []struct {
		program string
		signal  syscall.Signal
		cause   string
	}{
		{"etcd", syscall.SIGKILL, "etcd was ended by a signal"},
		{"kube-apiserver", syscall.SIGSTOP, "kube-apiserver hangs"},
		{"kube-controller-manager", syscall.SIGSTOP, "kube-controller-manager hangs"},
	} {
		t.Run(c.cause, func(t *testing.T) {
			v := start(t, t.Output(), endless)
			v.await("reached")
			for argv, pid := range v.processes() {
				if program, _, _ := strings.Cut(argv, "\x00"); filepath.Base(program) == c.program {
					require.NoError(t, syscall.Kill(pid, c.signal))
				}
			}
			runs := v.ends(3)
			require.Len(t, runs, 1)
			assert.Equal(t, reports.Error, runs[0].Verdict)
			assert.Contains(t, runs[0].Message, c.cause)
			assert.Empty(t, runs[0].Findings)
		})
	}
}

// A limit on the size of its files stands in for a full disk.
func TestAFullDiskIsAnError(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a cluster")
	}
	const chatty = `
seatrial: v1
name: chatty
timeout: 10m
steps:
  - install: {name: op, run: [sh, -c, "while echo a line; do sleep 0.1; done"]}
  - exec: [sh, -c, "touch reached; sleep 600"]
`
	var output bytes.Buffer
	v := start(t, &output, chatty)
	v.await("reached")
	require.NoError(t, unix.Prlimit(v.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{}, nil))
	v.exits(3)
	assert.Regexp(t, `ERROR chatty(?s).*history.jsonl: file too large`, output.String())
}
