package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkFirstVerdict is a new user's first command: from an unpacked release
// archive, offline, with an empty cache and no Go. The target is 60 s.
func BenchmarkFirstVerdict(b *testing.B) {
	dist := b.TempDir()
	run := func(dir string, env []string, command ...string) {
		cmd := exec.CommandContext(b.Context(), command[0], command[1:]...)
		cmd.Dir, cmd.Env = dir, env
		output, err := cmd.CombinedOutput()
		require.NoError(b, err, "%s", output)
	}
	name := strings.Join([]string{"seatrial-bench", runtime.GOOS, runtime.GOARCH}, "-")
	run("../..", os.Environ(), "make", "dist", "DIST="+dist, "VERSION=bench", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	run(dist, nil, "tar", "-xzf", name+".tar.gz")

	for b.Loop() {
		run(filepath.Join(dist, name), []string{"HOME=" + b.TempDir(), "PATH=", "SEATRIAL_OFFLINE=1"},
			"./seatrial", "run", "scenarios/reported/upgrade.yaml", "--var", "faults=none", "--var", "installer=manifests")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s")
}
