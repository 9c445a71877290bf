package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/cli"
	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"seatrial": func() { os.Exit(cli.Main(os.Args[1:])) }, "flood": flood, "blab": blab, "widgets": widgets})
}

// TestScripts runs the command line as a user would, on the sim backend.
func TestScripts(t *testing.T) {
	cache, err := binaries.CacheDir()
	require.NoError(t, err)
	// A script has a home of its own, but must not build Kubernetes again.
	shared := []string{"SEATRIAL_OFFLINE=1", "SEATRIAL_CACHE=" + cache}
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOPROXY"} {
		value, err := exec.Command("go", "env", name).Output()
		require.NoError(t, err)
		shared = append(shared, name+"="+strings.TrimSpace(string(value)))
	}
	testscript.Run(t, testscript.Params{
		Dir:   "testdata",
		Setup: func(env *testscript.Env) error { env.Vars = append(env.Vars, shared...); return nil },
		Cmds:  map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "reveals": reveals},
	})
}

// exits CODE ARG... runs seatrial, and requires that exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	err = ts.Exec("seatrial", args[1:]...)
	if want == 0 && err != nil || want != 0 && fmt.Sprint(err) != fmt.Sprintf("exit status %d", want) {
		ts.Fatalf("want exit code %d, got %v", want, err)
	}
}
