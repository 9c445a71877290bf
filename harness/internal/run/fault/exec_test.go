package fault

import (
	"net/http"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// execIsCarried checks both kinds of upgrade, and that either fires a trigger.
func execIsCarried(r *rig) {
	r.runPods("db", "db-0")
	url := r.client.CoreV1().RESTClient().Post().Namespace(r.namespace()).Resource("pods").Name("db-0").
		SubResource("exec").Param("command", "ping").Param("stdout", "true").URL()
	spdy, err := remotecommand.NewSPDYExecutor(r.op.config, http.MethodPost, url)
	require.NoError(r, err)
	websocket, err := remotecommand.NewWebSocketExecutor(r.op.config, http.MethodGet, url.String())
	require.NoError(r, err)
	for _, executor := range []remotecommand.Executor{spdy, websocket} {
		r.start(scenario.Fault{Pause: "op", When: &scenario.Trigger{Requests: scenario.Requests{Verb: "create", Resource: "pods/exec"}}})
		var output strings.Builder
		require.NoError(r, executor.StreamWithContext(r.Context(), remotecommand.StreamOptions{Stdout: &output}))
		assert.Equal(r, "pong", output.String())
		r.heal(true)
	}
}
