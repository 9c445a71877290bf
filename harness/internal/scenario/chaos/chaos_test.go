package chaos

import (
	"os"
	"testing"

	"github.com/chaos-mesh/chaos-mesh/api/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
)

func read(t *testing.T, kind, spec string) (client.Object, error) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("c.yaml", []byte("apiVersion: chaos-mesh.org/v1alpha1\nkind: "+kind+"\nspec: "+spec), 0o644))
	return Read(scenario.Apply{Path: "c.yaml"}, scenario.Pos{}, manifest.Reader{Vars: scenario.Vars{"namespace": "run-1", "app": "db"}})
}

func TestReadGivesATypedAndDefaultedExperiment(t *testing.T) {
	object, err := read(t, "NetworkChaos", `{action: partition, mode: all, selector: {labelSelectors: {app: "${app}"}}, target: {mode: one, selector: {}}}`)
	require.NoError(t, err)
	require.IsType(t, &v1alpha1.NetworkChaos{}, object)
	spec := object.(*v1alpha1.NetworkChaos).Spec
	assert.Equal(t, map[string]string{"app": "db"}, spec.Selector.LabelSelectors)
	assert.Equal(t, []string{"run-1"}, spec.Selector.Namespaces)
	assert.Equal(t, []string{"run-1"}, spec.Target.Selector.Namespaces)
}

func TestMistakes(t *testing.T) {
	for _, c := range []struct{ kind, spec, want string }{
		{"PodChaos", "{action: pod-kil, mode: one}", `c.yaml:3:8: unknown action "pod-kil" in PodChaos; did you mean "pod-kill"?`},
		{"PodChaos", "{action: pod-kill}", "PodChaos needs spec.mode; expected one of: all, fixed,"},
		{"PodChaos", "{action: pod-kill, mode: one, selecter: {}}", `c.yaml:3:37: unknown field "spec.selecter" in PodChaos; did you mean "selector"?`},
		{"PodChaos", "{action: pod-failure, mode: one, duration: soon}", "c.yaml:3:40: PodChaos: "},
		{"PodChaos", "{action: container-kill, mode: one}", "the name of container is required"},
		{"PodChaos", "{action: pod-kill, mode: fixed, value: 2}", "spec.value in PodChaos must be text"},
		{"NetworkChaos", "{action: partition, mode: all, direction: form}", `did you mean "from"?`},
		{"NetworkChaos", "{action: partition, mode: all, target: {mode: al}}", `c.yaml:3:47: unknown mode "al"`},
		{"NetworkChaos", "{action: loss, mode: all, loss: {loss: lots}}", "NetworkChaos: "},
		{"PodChoas", "{}", `c.yaml:2:1: "PodChoas" is not a kind of experiment; did you mean "PodChaos"?`},
		{"PodChaos", "{}\n---\n{apiVersion: v1, kind: Pod}", "one experiment, and this has 2"},
	} {
		_, err := read(t, c.kind, c.spec)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestNoKindPanicsOnABareSpec(t *testing.T) {
	for kind := range v1alpha1.AllKinds() {
		assert.NotPanics(t, func() { _, _ = read(t, kind, "{mode: one}") }, kind)
	}
}
