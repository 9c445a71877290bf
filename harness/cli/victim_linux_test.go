package cli_test

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/reports"
)

// stopBound is how soon after a signal nothing may be left.
const stopBound = 15 * time.Second

// The operator and the command ignore SIGTERM and have children of their own.
const (
	short   = "{seatrial: v1, name: a, steps: [{exec: ['true']}]}"
	endless = `
seatrial: v1
name: b
timeout: 10m
steps:
  - install: {name: op, run: [sh, -c, "trap '' TERM; sleep 600 & sleep 600"]}
  - fault: {pause: op}
  - exec: [sh, -c, "trap '' TERM; sleep 600 & touch reached; sleep 600"]
`
)

// victim is a seatrial run with a temporary folder of its own, by which its
// descendants are known.
type victim struct {
	*exec.Cmd
	t         *testing.T
	dir, temp string
}

func start(t *testing.T, stdout io.Writer, scenarios ...string) *victim {
	if testing.Short() {
		t.Skip("needs a cluster")
	}
	v := &victim{t: t, dir: t.TempDir(), temp: t.TempDir()}
	for i, text := range scenarios {
		require.NoError(t, os.WriteFile(filepath.Join(v.dir, strconv.Itoa(i)+".yaml"), []byte(text), 0o600))
	}
	v.Cmd = v.command("run", ".", "--parallel", "1", "--out", "out")
	v.Stdout = stdout
	require.NoError(t, v.Start())
	t.Cleanup(func() { _, _ = v.Process.Kill(), v.Wait() })
	return v
}

func (v *victim) command(args ...string) *exec.Cmd {
	cmd := exec.Command("seatrial", args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = v.dir, v.t.Output(), v.t.Output()
	cmd.Env = append(os.Environ(), "SEATRIAL_OFFLINE=1", "TMPDIR="+v.temp)
	return cmd
}

// clean has an empty cache, so that it knows of no kind cluster on this machine.
func (v *victim) clean() {
	cmd := v.command("clean")
	cmd.Env = append(cmd.Env, "SEATRIAL_CACHE="+v.t.TempDir())
	require.NoError(v.t, cmd.Run())
}

// booting is a file that is there once the API server has been launched.
const booting = "*/cluster/kube-apiserver.log"

// await waits for a file in its working or its temporary folder, which may first need the control plane to be built.
func (v *victim) await(pattern string) {
	require.Eventually(v.t, func() bool {
		found, _ := filepath.Glob(filepath.Join(v.dir, pattern))
		private, _ := filepath.Glob(filepath.Join(v.temp, pattern))
		return len(found)+len(private) > 0
	}, 30*time.Minute, 20*time.Millisecond)
}

// processes maps the command line of each of its processes to the id.
func (v *victim) processes() map[string]int {
	found := map[string]int{}
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		environment, _ := os.ReadFile(dir + "/environ")
		cwd, _ := os.Readlink(dir + "/cwd")
		if bytes.Contains(environment, []byte("TMPDIR="+v.temp)) || strings.HasPrefix(cwd, v.temp) {
			argv, _ := os.ReadFile(dir + "/cmdline")
			found[string(argv)], _ = strconv.Atoi(filepath.Base(dir))
		}
	}
	return found
}

// exits requires an exit with that code that leaves nothing.
func (v *victim) exits(code int) {
	defer time.AfterFunc(stopBound, func() { _ = v.Process.Kill() }).Stop()
	_ = v.Wait()
	require.Equal(v.t, code, v.ProcessState.ExitCode())
	assert.Empty(v.t, v.processes())
	assert.Empty(v.t, v.folders())
}

// ends is exits with a whole report, whose runs it returns.
func (v *victim) ends(code int) []reports.Run {
	v.exits(code)
	report, err := reports.Read(filepath.Join(v.dir, "out"))
	require.NoError(v.t, err)
	assert.Equal(v.t, code == 130, report.Interrupted)
	return report.Runs
}

func (v *victim) folders() []string {
	found, _ := filepath.Glob(filepath.Join(v.temp, "*"))
	return found
}
