package scaffold

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/validate"
)

const (
	program = "package main\n\nfunc main() {}\n"
	pods    = `{template: {spec: {containers: [{name: kube-rbac-proxy, image: "proxy:1"}, {name: manager, image: "controller:latest"}]}}}`
	manager = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: manager}\nspec: " + pods
	crd     = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget}
  versions: [{name: v1, served: true, schema: {openAPIV3Schema: {properties: {spec: {required: []}}}}}]
`
	sample = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: sample}\nspec:\n  # TODO(user): Add fields here\n"
)

func fresh(more map[string]string) map[string]string {
	files := map[string]string{
		"Makefile":                          "manifests: controller-gen\n",
		"cmd/main.go":                       program,
		"hack/tool/main.go":                 program,
		"config/default/kustomization.yaml": "namespace: widget-system\nresources: [../crd, ../manager]",
		"config/crd/kustomization.yaml":     "resources: [bases/widgets.yaml]",
		"config/manager/kustomization.yaml": "resources: [manager.yaml]",
		"config/manager/manager.yaml":       manager,
		"config/samples/kustomization.yaml": "resources: [widget.yaml]",
		"config/samples/widget.yaml":        sample,
	}
	maps.Copy(files, more)
	return files
}

func repository(t *testing.T, files map[string]string) string {
	dir := filepath.Join(t.TempDir(), "My Widgets")
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

// initialise returns the scenario that Init writes, validated and bound.
func initialise(t *testing.T, files map[string]string) (dir string, s *scenario.Scenario, notes string) {
	dir = repository(t, files)
	path, lines, err := Init(dir, true)
	require.NoError(t, err)
	loaded, err := validate.Load([]string{path}, nil, nil, scenario.Setting{})
	require.NoError(t, err)
	cases, err := scenario.Cases(loaded, nil)
	require.NoError(t, err)
	s, err = cases[0].Bind(scenario.Setting{})
	require.NoError(t, err)
	return dir, s, strings.Join(lines, "\n")
}

func TestFreshKubebuilderProject(t *testing.T) {
	dir, s, notes := initialise(t, fresh(nil))
	assert.Equal(t, "my-widgets-smoke", s.Name)
	assert.Equal(t, map[string]scenario.Image{"controller:*": {Go: dir + "/cmd"}, "*": {Stub: &scenario.Stub{}}}, s.Images)
	assert.Equal(t, []string{"make", "manifests"}, s.Steps[0].Exec.Command)
	assert.Equal(t, []string{dir + "/config/default"}, s.Steps[1].Install.Manifests)
	assert.Equal(t, scenario.Object{}, s.Steps[2].Apply.Inline["spec"])
	assert.Contains(t, notes, "begins with make manifests")
}

func TestOlderLayoutWithASample(t *testing.T) {
	files := fresh(map[string]string{
		"main.go": program, "config/crd/bases/widgets.yaml": crd,
		"config/samples/widget.yaml": sample + "  size: 1\n", "config/samples/z-another.yaml": sample + "  size: 2\n",
	})
	delete(files, "cmd/main.go")
	dir, s, notes := initialise(t, files)
	assert.Equal(t, dir, s.Images["controller:*"].Go)
	assert.Equal(t, dir+"/config/samples/widget.yaml", s.Steps[1].Apply.Path)
	assert.Equal(t, "settle", s.Steps[2].Verb())
	assert.Empty(t, notes)
}

func TestASampleThatItsCRDRefusesIsLeftOut(t *testing.T) {
	_, s, notes := initialise(t, fresh(map[string]string{"config/crd/bases/widgets.yaml": strings.Replace(crd, "required: []", "required: [size]", 1)}))
	assert.Equal(t, "settle", s.Steps[1].Verb())
	assert.Contains(t, notes, "Widget/sample is left out: it lacks spec.size")
}

func TestTheFullestKustomizationStandsInForConfigDefault(t *testing.T) {
	files := fresh(map[string]string{
		"config/crd/bases/widgets.yaml":          crd,
		"config/installation/kustomization.yaml": "resources: [../crd, ../manager]",
	})
	delete(files, "config/default/kustomization.yaml")
	dir, s, notes := initialise(t, files)
	assert.Equal(t, []string{dir + "/config/installation"}, s.Steps[0].Install.Manifests)
	assert.Contains(t, notes, "taken to be config/installation")
}

func TestThePlainestSampleIsTaken(t *testing.T) {
	versions := strings.Replace(crd, "[{name: v1,", "[{name: v0, served: true}, {name: v1, storage: true,", 1)
	for want, other := range map[string]string{
		"example_v1_widget.yaml": sample + "  size: 1\n",
		"current.yaml":           strings.Replace(sample, "/v1", "/v0", 1) + "  size: 1\n",
	} {
		dir, s, _ := initialise(t, fresh(map[string]string{
			"config/crd/bases/widgets.yaml": versions, "config/samples/a.yaml": other, "config/samples/" + want: sample + "  size: 2\n",
		}))
		assert.Equal(t, dir+"/config/samples/"+want, s.Steps[1].Apply.Path)
	}
}

func TestChart(t *testing.T) {
	dir, s, notes := initialise(t, map[string]string{
		"charts/op/Chart.yaml":           "{apiVersion: v2, name: op, version: 1.0.0, appVersion: '2.1'}",
		"charts/op/values.yaml":          "image: localhost:5000/op",
		"charts/op/crds/widgets.yaml":    crd,
		"charts/op/templates/op.yaml":    strings.Replace(manager, "controller:latest", "{{ .Values.image }}:{{ .Chart.AppVersion }}", 1),
		"charts/op/templates/NOTES.txt":  "Thanks: a: b",
		"charts/crds-only/Chart.yaml":    "{apiVersion: v2, name: crds, version: 1.0.0}",
		"examples/basic/widget.yml":      sample + "  size: 1\n",
		"cmd/cli/main.go":                program,
		"cmd/widget-operator/startup.go": program,
	})
	assert.Equal(t, dir+"/charts/op", s.Steps[0].Install.Helm.Chart)
	assert.Equal(t, dir+"/cmd/widget-operator", s.Images["localhost:5000/op:*"].Go)
	assert.Equal(t, dir+"/examples/basic/widget.yml", s.Steps[1].Apply.Path)
	assert.Contains(t, notes, "taken to be cmd/widget-operator")
}

func TestBundleOfAnOperatorInAnotherLanguage(t *testing.T) {
	dir, s, notes := initialise(t, map[string]string{
		"bundle/manifests/widgets.yaml": crd,
		"bundle/manifests/op.clusterserviceversion.yaml": `apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: op.v1
  annotations: {alm-examples: '[{"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "a"}, "spec": {"run": "$${HOME}"}}]'}
spec: {install: {spec: {deployments: [{name: op, spec: ` + pods + "}]}}}",
	})
	assert.Equal(t, dir+"/bundle", s.Steps[0].Install.OLM.Bundle)
	assert.Equal(t, scenario.Object{"run": "${HOME}"}, s.Steps[1].Apply.Inline["spec"])
	assert.True(t, s.Images["controller:*"].Registry)
	assert.Contains(t, notes, "--var binary=PATH")
}

func TestRefusals(t *testing.T) {
	dir := repository(t, fresh(map[string]string{FileName: "mine"}))
	_, _, err := Init(dir, true)
	require.ErrorContains(t, err, "exists already")
	kept, err := os.ReadFile(filepath.Join(dir, FileName))
	require.NoError(t, err)
	assert.Equal(t, "mine", string(kept))

	_, _, err = Init(repository(t, fresh(map[string]string{"Makefile": "build:\n"})), true)
	require.ErrorContains(t, err, "config/crd/bases/widgets.yaml is missing")

	dir = repository(t, map[string]string{"main.go": program})
	_, _, err = Init(dir, true)
	require.ErrorContains(t, err, "has no operator that init knows")
	assert.NoFileExists(t, filepath.Join(dir, FileName))
}
