package campaign

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/simtest"
	"github.com/seatrial/seatrial/harness/internal/run"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// watched is a backend of one cluster, whose health the test decides.
type watched struct {
	cluster.Cluster
	trouble error
	// restarts holds, for each restart of the controllers, whether a clock ran.
	restarts []bool
}

func (w *watched) Acquire(context.Context, cluster.Spec) (cluster.Cluster, error) { return w, nil }
func (w *watched) Traits() cluster.Traits                                         { return cluster.Traits{Parallel: 1} }
func (w *watched) Close(context.Context) error                                    { return nil }
func (w *watched) Release(context.Context) error                                  { return nil }
func (w *watched) AwaitHealth(context.Context) error                              { return w.trouble }

func (w *watched) Rediscover(ctx context.Context) error {
	_, timed := ctx.Deadline()
	w.restarts = append(w.restarts, timed)
	return nil
}

const crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: "${kind}s.example.com"},
  spec: {group: example.com, scope: Namespaced, names: {kind: "X${kind}", plural: "${kind}s"},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`

func (w *watched) execute(t *testing.T, text string) reports.Run {
	dir := t.TempDir()
	path := filepath.Join(dir, "seatrial.yaml")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "crd.yaml"), []byte(crd), 0o644))
	require.NoError(t, os.WriteFile(path, []byte("seatrial: v1\nname: test\n"+text), 0o644))
	files, err := scenario.Load([]string{path})
	require.NoError(t, err)
	cases, err := scenario.Cases(files, nil)
	require.NoError(t, err)
	session := Session{Settings: Settings{Backend: "sim", Out: dir}, runner: &run.Runner{Backend: w, Offline: true, Log: slog.New(slog.DiscardHandler)}}
	return session.Run(t.Context(), Job{Case: cases[0], Dir: "run"})
}

func TestTheClustersTroubleIsNotTheOperators(t *testing.T) {
	shared := simtest.Start(t)

	t.Run("a sick cluster gives no verdict", func(t *testing.T) {
		const passing, failing = "steps: [{settle: {}}]", "timeout: 1s\nsteps: [{expect: {object: ConfigMap/missing}}]"
		for text, verdict := range map[string]reports.Verdict{passing: reports.Pass, failing: reports.Fail} {
			run := (&watched{Cluster: shared}).execute(t, text)
			assert.Equal(t, verdict, run.Verdict, run.Message)

			run = (&watched{Cluster: shared, trouble: errors.New("no scheduler")}).execute(t, text)
			assert.Equal(t, reports.Error, run.Verdict)
			assert.Contains(t, run.Message, "no scheduler")
			assert.Empty(t, run.Findings)
		}
	})

	t.Run("a restart of the controllers takes none of a step's time", func(t *testing.T) {
		for _, text := range []string{
			"vars: {kind: pear}\nsteps: [{apply: crd.yaml}]",
			"vars: {kind: plum}\nsteps: [{install: {name: op, manifests: [crd.yaml]}}]",
		} {
			w := &watched{Cluster: shared}
			run := w.execute(t, text)
			require.Equal(t, reports.Pass, run.Verdict, run.Message)
			assert.Equal(t, []bool{false}, w.restarts, text)
		}
	})
}
