package install

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

func (r *rig) local(env map[string]string) scenario.Install {
	return scenario.Install{
		Name: "op", Run: []string{r.program}, Manifests: []string{"testdata/plain/crd.yaml", "testdata/plain/rbac.yaml"},
		Env: merged(env, map[string]string{asOperator: "1"}),
	}
}

func TestLocalProcess(t *testing.T) {
	r := newRig(t)
	t.Setenv("GREETING", "user")
	missing := scenario.Install{Name: "op", Run: []string{"./manager"}, Dir: t.TempDir()}
	assert.ErrorContains(t, r.Install(r.ctx, missing), missing.Dir+"/manager: no such file")

	require.NoError(t, r.Install(r.ctx, r.local(nil)))
	r.awaitLine("leading", 1)
	assert.Equal(t, []string{"hello user", "may list secrets: true"}, r.lines()[:2])

	_, err := r.only().Kill(r.ctx)
	require.NoError(t, err)
	assert.Equal(t, []history.Operator{{Name: "op", Event: history.Exited, Instance: "op", ExitCode: 137, Stopped: true}}, r.turns(history.Exited))
	r.awaitLine("leading", 2)

	_, err = r.only().Freeze(r.ctx)
	require.NoError(t, err)
	limited := r.local(nil)
	limited.ServiceAccount = "nobody"
	assert.ErrorContains(t, r.Upgrade(r.ctx, limited), `serviceAccount "nobody"`)
	limited.ServiceAccount = "widgets"
	require.NoError(t, r.Upgrade(r.ctx, limited))
	assert.Equal(t, 143, r.turns(history.Exited)[1].ExitCode, "even a frozen one is asked to end")
	r.awaitLine("may list secrets: false", 1)
	r.awaitLine("leading", 3)

	require.NoError(t, r.Upgrade(r.ctx, r.local(map[string]string{"EXIT": "3"})))
	r.awaitLine("last words", 3)
	assert.Equal(t, history.Operator{Name: "op", Event: history.Exited, Instance: "op", ExitCode: 3}, r.turns(history.Exited)[3])

	require.NoError(t, r.Uninstall(r.ctx, "op"))
	assert.Len(t, r.turns(history.Exited), len(r.turns(history.Started)))
}

func TestEnvironmentDoesNotLeadToTheHarnessOwnCluster(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
	t.Setenv("KUBECONFIG", "users")
	env := environment(map[string]string{"KUBECONFIG": "runs"})
	assert.Contains(t, env, "KUBECONFIG=runs")
	assert.NotContains(t, env, "KUBECONFIG=users")
	assert.NotContains(t, env, "KUBERNETES_SERVICE_HOST=127.0.0.1")
}
