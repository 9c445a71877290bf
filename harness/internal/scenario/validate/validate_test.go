package validate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/scenario"
)

var checks = []string{"converges", "quiesces"}

func load(t *testing.T, setting scenario.Setting, files map[string]string) error {
	t.Chdir(t.TempDir())
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o644))
	}
	_, err := Load([]string{"."}, nil, checks, setting)
	return err
}

func TestEveryErrorAtOnceAndEachOnce(t *testing.T) {
	err := load(t, scenario.Setting{}, map[string]string{
		"a.yaml": "seatrial: v1\nname: a\nsteps: [",
		"b.yaml": `seatrial: v1
name: b
matrix: {class: [late, early]}
checks: {quiesce: warn}
images: {op: {go: cmd/op}}
steps:
  - install: {name: op, helm: {chart: chart}}
  - apply: pods.yaml
  - apply: pod.yaml
  - expect: {objects: Pod, withn: 1s, cel: "self."}
  - patch: {object: Pod/a, merge: {a: "${clsas}"}}
  - fault: {name: boom, crash: opp}
  - heal: bom
  - fault: {chaos: {apiVersion: chaos-mesh.org/v1alpha1, kind: PodChaos, spec: {action: pod-kil, mode: one}}}
  - {name: first, always: {objects: Pod, until: first}}
  - fault: {stale: {since: frist}}
  - settle: {findings: [{check: converge}]}
  - uninstall: other
catches:
  - {check: expct}
  - {check: expect, step: last}
`,
		"pod.yaml":          "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec: {container: []}",
		"chart/values.yaml": "",
	})
	require.Error(t, err)
	want := []string{
		`a.yaml:3:1: invalid YAML`,
		`b.yaml:4:10: unknown check "quiesce"; did you mean "quiesces"?`,
		`b.yaml:5:15: cmd/op: no such file or directory`,
		`b.yaml:7:32: chart/Chart.yaml: no such file or directory`,
		`b.yaml:8:5: pods.yaml: no such file or directory; did you mean "pod.yaml"?`,
		`b.yaml:10:28: unknown key "withn" in expect; did you mean "within"?`,
		`b.yaml:10:44: cel: Syntax error`,
		`b.yaml:11:39: unknown variable "clsas"; did you mean "class"?`,
		`b.yaml:12:25: no installed operator is named "opp"; did you mean "op"?`,
		`b.yaml:13:5: no earlier fault is named "bom"; did you mean "boom"?`,
		`b.yaml:14:81: unknown action "pod-kil" in PodChaos; did you mean "pod-kill"?`,
		`b.yaml:15:42: no later step is named "first"`,
		`b.yaml:16:21: no earlier step is named "frist"; did you mean "first"?`,
		`b.yaml:17:25: unknown check "converge"; did you mean "converges"?`,
		`b.yaml:18:5: no installed operator is named "other"`,
		`b.yaml:20:5: unknown check "expct"; did you mean "expect"?`,
		`b.yaml:21:5: no step is named "last"`,
		`pod.yaml:4:8: unknown field "spec.container" in Pod/a; did you mean "containers"?`,
	}
	lines := strings.Split(err.Error(), "\n")
	require.Len(t, lines, len(want), err.Error())
	for i, line := range lines {
		assert.True(t, strings.HasPrefix(line, want[i]), "want %s\n got %s", want[i], line)
	}
}

func TestWhatNeedNotExistYet(t *testing.T) {
	require.NoError(t, load(t, scenario.Setting{}, map[string]string{
		"config/kustomization.yaml": "resources: [bases/crd.yaml]",
		"s.yaml": `seatrial: v1
name: s
steps:
  - exec: {command: [make], creates: [config/bases/crd.yaml, out]}
  - exec: [go, build, -o, bin/op]
  - install: {name: op, run: [./bin/op], manifests: [config, out/more.yaml]}
  - {if: backend == 'kind', apply: absent.yaml}
  - {fails: unknown field, apply: {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {wrong: 1}}}
`}))
}

func TestASkippedRunNeedsNoFiles(t *testing.T) {
	files := map[string]string{"s.yaml": `seatrial: v1
name: s
vars: {dir: ""}
skip: [{if: backend == 'sim', reason: needs nodes}]
images: {op: {binary: absent}}
steps: [{install: {name: op, manifests: ["${dir}"]}}, {include: absent.yaml}]
`}
	require.NoError(t, load(t, scenario.Setting{Backend: "sim"}, files))
	err := load(t, scenario.Setting{Backend: "kind"}, files)
	for _, want := range []string{"absent: no such file", "a path in manifests is empty", "absent.yaml: no such file"} {
		assert.ErrorContains(t, err, want)
	}
}
