package manifest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/scenario"
)

var vars = scenario.Vars{"namespace": "run-1", "n": int64(3), "tag": "1.0", "tricky": "a: b\n---\n${n}"}

func enter(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o644))
	}
}

func read(t *testing.T, path string) (objects []scenario.Object) {
	documents, err := Reader{Vars: vars}.Read(path)
	require.NoError(t, err)
	for _, document := range documents {
		objects = append(objects, document.Object.Object)
	}
	return objects
}

const service = "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\n  labels: {a: é😀}\nspec:\n  ports: [{port: 80}]\n  publishNotReadyAddresses: true\n"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const asJSON = "\t\"metadata\": {\"name\": \"web\", \"labels\": {\"a\": \"\\u00e9\\ud83d\\ude00\"}},\n\t\"spec\": {\"ports\": [{\"port\": 80.0}], \"publishNotReadyAddresses\": true}}"
	files := map[string]string{
		"clean.yaml":      service,
		"windows.yml":     "\ufeff" + strings.ReplaceAll(service, "\n", "\r\n"),
		"documents.yaml":  "---\n# nothing\n---\n" + service + "...\n---\n",
		"old-bool.yaml":   strings.Replace(service, "true", "yes", 1),
		"list.yaml":       "apiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(service, "\n", "\n  "),
		"a b/tabs.json":   "\ufeff{\n\t\"apiVersion\": \"v1\", \"kind\": \"Service\",\n" + asJSON,
		"typed-list.json": `{"apiVersion": "v1", "kind": "ServiceList", "items": [{` + asJSON + "]}",
		"exported.yaml": strings.Replace(service, "  name: web\n", `  name: web
  uid: 0a1b
  resourceVersion: "12"
  creationTimestamp: 2026-01-02T03:04:05Z
  annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}
  ownerReferences: [{kind: Gone, uid: 2c3d}]
  managedFields: [{manager: kubectl}]
`, 1) + "  clusterIP: 10.96.0.7\n  clusterIPs: [10.96.0.7]\nstatus: {loadBalancer: {}}\n",
	}
	enter(t, files)
	want := read(t, "clean.yaml")
	require.Len(t, want, 1)
	for name := range files {
		assert.Equal(t, want, read(t, name), name)
	}
}

func TestVariablesAndScalars(t *testing.T) {
	enter(t, map[string]string{"m.yaml": `
apiVersion: example.com/v1
kind: Thing
metadata: {name: "thing-${n}"}
spec:
  typed: ${n}
  text: ${tag}
  tricky: ${tricky}
  script: echo ${HOME} ${X:-${n}} $${n} $$
  mode: 0644
  day: 2026-01-02
  on: off
status: {written: by hand}
`})
	object := read(t, "m.yaml")[0]
	assert.Equal(t, scenario.Object{
		"typed": int64(3), "text": "1.0", "tricky": vars["tricky"], "script": "echo ${HOME} ${X:-3} ${n} $$",
		"mode": int64(0o644), "day": "2026-01-02", "on": false,
	}, object["spec"])
	assert.Contains(t, object, "status")
}

func TestFolder(t *testing.T) {
	named := func(name string) string { return strings.Replace(service, "web", name, 1) }
	enter(t, map[string]string{
		"d/2.yml": named("two"), "d/1.yaml": named("one"), "d/empty.yaml": "# nothing", "d/README.md": "# no", "d/._1.yaml": "\x00",
		"d/scenario.yaml": "seatrial: v1", "d/below/3.yaml": named("three"), "none/README.md": "",
	})
	documents, err := Reader{Vars: vars}.Read("d")
	require.NoError(t, err)
	require.Len(t, documents, 2)
	assert.Equal(t, "one", documents[0].Object.GetName())
	assert.Equal(t, "d/2.yml:1:1", documents[1].Pos.String())
	_, err = Reader{Vars: vars}.Read("none")
	require.EqualError(t, err, "none holds no Kubernetes object")
	_, err = Reader{Vars: vars}.Read("d/2.yaml")
	require.EqualError(t, err, `d/2.yaml: no such file or directory; did you mean "1.yaml"?`)
}

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: op}
spec:
  template:
    spec:
      containers:
        - name: manager
          image: controller:latest
`

func TestKustomize(t *testing.T) {
	enter(t, map[string]string{
		"1.0/kustomization.yaml": "resources: [op.yaml]",
		"1.0/op.yaml":            "\ufeff" + deployment + "          imagePulPolicy: Never\n",
		"overlay/kustomization.yaml": `
namespace: ${namespace}
namePrefix: my-
resources: ["../${tag}"]
replicas: [{name: op, count: "${n}"}]
images: [{name: controller, newTag: "${tag}"}]
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: op
        annotations:
          note: ${tricky}
          literal: $${n}
`,
		"broken/kustomization.yaml": "resources: [op.yaml]",
		"broken/op.yaml":            deployment + "\targs: []\n",
	})
	documents, err := Reader{Vars: vars}.Read("overlay")
	require.NoError(t, err)
	require.Len(t, documents, 1)
	object := documents[0].Object
	assert.Equal(t, []string{"run-1", "my-op"}, []string{object.GetNamespace(), object.GetName()})
	assert.Equal(t, map[string]string{"note": "a: b\n---\n${n}", "literal": "${n}"}, object.GetAnnotations())
	assert.Equal(t, int64(3), object.Object["spec"].(scenario.Object)["replicas"])
	text, err := object.MarshalJSON()
	require.NoError(t, err)
	assert.Contains(t, string(text), `"controller:1.0"`)
	require.ErrorContains(t, documents[0].Check(), "1.0/op.yaml:10:11: unknown field")
	assert.Equal(t, read(t, "overlay"), read(t, "overlay/kustomization.yaml"))

	_, err = Reader{Vars: vars}.Read("broken")
	require.ErrorContains(t, err, "broken/op.yaml:10:1: a tab indents this line")
}

func TestKustomizeTakesAnAbsoluteFolderFromAVariable(t *testing.T) {
	enter(t, map[string]string{
		"checkout/kustomization.yaml": "resources: [op.yaml]",
		"checkout/op.yaml":            deployment,
		"overlay/kustomization.yaml":  `resources: ["${checkout}"]`,
	})
	checkout, err := filepath.Abs("checkout")
	require.NoError(t, err)
	documents, err := Reader{Vars: scenario.Vars{"checkout": checkout}}.Read("overlay")
	require.NoError(t, err)
	require.Len(t, documents, 1)
	assert.Equal(t, "op", documents[0].Object.GetName())
}

func TestKustomizeTakesPatchesAsVersion4Did(t *testing.T) {
	enter(t, map[string]string{
		"kustomization.yaml": "resources: [op.yaml]\npatches: [label.yaml]",
		"op.yaml":            deployment,
		"label.yaml":         "{apiVersion: apps/v1, kind: Deployment, metadata: {name: op, labels: {patched: here}}}",
	})
	documents, err := Reader{Vars: vars}.Read(".")
	require.NoError(t, err)
	require.Len(t, documents, 1)
	assert.Equal(t, "here", documents[0].Object.GetLabels()["patched"])
}

func TestMistakesHaveTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		deployment + "  replica: 3\n":                                              `10:3: unknown field "spec.replica" in Deployment/op; did you mean "replicas"?`,
		deployment + "  replicas: '3'\n":                                           `10:3: spec.replicas in Deployment/op must be a whole number, not text`,
		deployment + "          env: [{name: A, value: yes}]\n":                    `10:27: spec.template.spec.containers[0].env[0].value in Deployment/op must be text, not true or false; put it in quotes`,
		deployment + "          resources: {limits: {memory: 1GB}}\n":              `10:32: spec.template.spec.containers[0].resources.limits.memory in Deployment/op is not valid: quantities must`,
		deployment + "spec: {}\n":                                                  `10:1: duplicate key "spec"; it is already set on line 4`,
		"apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: a, lables: {}}": `3:21: unknown field "metadata.lables" in Thing/a; did you mean "labels"?`,
		"apiVersion: v1\nkind: Pod\nmetadata: {name: a, labels: {v: 1}}":           `3:30: metadata.labels.v must be text, but reads as 1; put it in quotes`,
		"apiVersion: v1\nkind: Pod":                                                `1:1: this Pod has no metadata.name`,
		"apiversion: v1\nkind: Pod":                                                `1:1: unknown field "apiversion"; did you mean "apiVersion"?`,
		"apiVersion: apps/v1\nkind: deployment":                                    `2:1: apps/v1 has no kind "deployment"; did you mean "Deployment"?`,
		"replicas: 1":                                                              `1:1: this object has no kind`,
		"- a":                                                                      `1:1: a Kubernetes object is a map with apiVersion and kind, not a list`,
		"kind: Pod\nname: {{ .Values.name }}":                                      `if this is a template, render it first`,
	} {
		t.Run(want, func(t *testing.T) {
			enter(t, map[string]string{"m.yaml": text})
			documents, err := Reader{Vars: vars}.Read("m.yaml")
			if err == nil {
				err = documents[0].Check()
			}
			require.ErrorContains(t, err, want)
		})
	}
}

func TestBrokenJSON(t *testing.T) {
	enter(t, map[string]string{"comma.json": "{\n  \"a\": 1\n  \"b\": 2}", "twice.json": "{\"a\": 1,\n \"a\": 2}", "cut.json": "{\"a\": [", "last.json": "[1,]"})
	for name, want := range map[string]string{
		"comma": ":3:3: invalid JSON", "twice": `:2:2: duplicate key "a"`, "cut": ":1:8: invalid JSON: unexpected EOF",
		"last": ":1:4: invalid JSON: invalid character ']' looking for beginning of value; remove the comma before it",
	} {
		_, err := Reader{Vars: vars}.Read(name + ".json")
		assert.ErrorContains(t, err, name+".json"+want)
	}
}
