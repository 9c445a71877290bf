package scaffold

import (
	"fmt"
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
	mainFile  = "package main\n\nfunc main() { run() }\n"
	pods      = `{template: {spec: {containers: [{name: kube-rbac-proxy, image: "proxy:1"}, {name: manager, image: "controller:latest"}]}}}`
	manager   = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: manager}\nspec: " + pods
	widgetCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, schema: {openAPIV3Schema: {properties: {spec: {type: object, required: [], properties: {size: {type: integer, maximum: 9}, run: {type: string}, secretName: {type: string}, storageClassName: {type: string}}}}}}}]
`
	widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: sample}\nspec:\n  # TODO(user): Add fields here\n"
)

func fresh(more map[string]string) map[string]string {
	files := map[string]string{
		"Makefile":                          "manifests: controller-gen\n",
		"cmd/main.go":                       mainFile,
		"hack/tool/main.go":                 mainFile,
		"config/default/kustomization.yaml": "namespace: widget-system\nresources: [../crd, ../manager]",
		"config/crd/kustomization.yaml":     "resources: [bases/widgets.yaml]",
		"config/manager/kustomization.yaml": "resources: [manager.yaml]",
		"config/manager/manager.yaml":       manager,
		"config/samples/kustomization.yaml": "resources: [widget.yaml]",
		"config/samples/widget.yaml":        widget,
	}
	maps.Copy(files, more)
	return files
}

func workload(name, container string) string {
	return "\n---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: " + name + "}\nspec: {template: {spec: {containers: [" + container + "]}}}"
}

func checkout(t *testing.T, files map[string]string) string {
	dir := filepath.Join(t.TempDir(), "My Widgets")
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

// initialise returns the scenario that is written, validated and bound, and all that is said about it.
func initialise(t *testing.T, files map[string]string, options ...Options) (dir string, s *scenario.Scenario, notes string) {
	dir = checkout(t, files)
	draft, err := New(dir, append(options, Options{Offline: true})[0])
	require.NoError(t, err)
	require.NoError(t, draft.Write())
	loaded, err := validate.Load([]string{filepath.Join(dir, FileName)}, nil, nil, scenario.Setting{})
	require.NoError(t, err)
	cases, err := scenario.Cases(loaded, nil)
	require.NoError(t, err)
	s, err = cases[0].Bind(scenario.Setting{})
	require.NoError(t, err)
	return dir, s, fmt.Sprint(draft.Guesses, draft.Unused, draft.Lacks)
}

// generated is a project in which make manifests has been run.
func generated(more map[string]string) map[string]string {
	files := fresh(map[string]string{"config/crd/bases/widgets.yaml": widgetCRD, "config/samples/widget.yaml": widget + "  size: 1\n"})
	maps.Copy(files, more)
	return files
}

func verbs(s *scenario.Scenario) string {
	var all []string
	for _, step := range s.Steps {
		all = append(all, step.Verb())
	}
	return strings.Join(all, " ")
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
		"main.go": mainFile, "config/crd/bases/widgets.yaml": widgetCRD,
		"config/samples/widget.yaml": widget + "  size: 1\n", "config/samples/z-another.yaml": widget + "  size: 2\n",
	})
	delete(files, "cmd/main.go")
	dir, s, notes := initialise(t, files)
	assert.Equal(t, dir, s.Images["controller:*"].Go)
	assert.Equal(t, dir+"/config/samples/widget.yaml", s.Steps[1].Apply.Path)
	assert.Equal(t, "install apply settle fault settle patch settle delete", verbs(s))
	assert.Equal(t, scenario.Object{"spec": scenario.Object{"size": int64(2)}}, s.Steps[5].Patch.Merge)
	assert.Equal(t, "Widget.example.com/sample", s.Steps[7].Delete.Object)
	assert.True(t, strings.HasSuffix(notes, " []"), notes)
}

func TestASampleThatItsCRDRefusesIsLeftOut(t *testing.T) {
	_, s, notes := initialise(t, fresh(map[string]string{"config/crd/bases/widgets.yaml": strings.Replace(widgetCRD, "required: []", "required: [size]", 1)}))
	assert.Equal(t, "settle", s.Steps[1].Verb())
	assert.Contains(t, notes, "Widget/sample lacks spec.size, which its CRD requires")
}

func TestAnotherKustomizationStandsInForConfigDefault(t *testing.T) {
	files := fresh(map[string]string{
		"config/crd/bases/widgets.yaml":          widgetCRD,
		"config/installation/kustomization.yaml": "resources: [../crd, ../manager]",
	})
	delete(files, "config/default/kustomization.yaml")
	dir, s, notes := initialise(t, files)
	assert.Equal(t, []string{dir + "/config/installation"}, s.Steps[0].Install.Manifests)
	assert.Contains(t, notes, "installer config/installation")
}

func TestThePlainestSampleIsTaken(t *testing.T) {
	versions := strings.Replace(widgetCRD, "[{name: v1,", "[{name: v0, served: true}, {name: v1, storage: true,", 1)
	for want, other := range map[string]string{
		"example_v1_widget.yaml": widget + "  size: 1\n",
		"current.yaml":           strings.Replace(widget, "/v1", "/v0", 1) + "  size: 1\n",
	} {
		dir, s, _ := initialise(t, fresh(map[string]string{
			"config/samples/widget.yaml": "", "config/crd/bases/widgets.yaml": versions, "config/samples/a.yaml": other, "config/samples/" + want: widget + "  size: 2\n",
		}))
		assert.Equal(t, dir+"/config/samples/"+want, s.Steps[1].Apply.Path)
	}
}

func TestChart(t *testing.T) {
	dir, s, notes := initialise(t, map[string]string{
		"charts/op/Chart.yaml":           "{apiVersion: v2, name: op, version: 1.0.0, appVersion: '2.1'}",
		"charts/op/values.yaml":          "image: localhost:5000/op",
		"charts/op/crds/widgets.yaml":    widgetCRD,
		"charts/op/templates/op.yaml":    strings.Replace(manager, "controller:latest", "{{ .Values.image }}:{{ .Chart.AppVersion }}", 1),
		"charts/op/templates/NOTES.txt":  "Thanks: a: b",
		"charts/crds-only/Chart.yaml":    "{apiVersion: v2, name: crds, version: 1.0.0}",
		"examples/basic/widget.yml":      widget + "  size: 1\n",
		"cmd/cli/main.go":                mainFile,
		"cmd/widget-operator/startup.go": mainFile,
	})
	assert.Equal(t, dir+"/charts/op", s.Steps[0].Install.Helm.Chart)
	assert.Equal(t, dir+"/cmd/widget-operator", s.Images["localhost:5000/op:*"].Go)
	assert.Equal(t, dir+"/examples/basic/widget.yml", s.Steps[1].Apply.Path)
	assert.Contains(t, notes, "program cmd/widget-operator")
}

func TestBundleOfAnOperatorInAnotherLanguage(t *testing.T) {
	dir, s, notes := initialise(t, map[string]string{
		"bundle/manifests/widgets.yaml": widgetCRD,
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

func TestEachImageGetsTheProgramThatItIsBuiltFrom(t *testing.T) {
	dir, s, notes := initialise(t, generated(map[string]string{
		"go.mod":        "module example.com/w",
		"cmd/main.go":   "package main\n\nfunc main() {\n\t// only for Kubebuilder\n}\n",
		"cmd/a/main.go": mainFile, "cmd/b/main.go": mainFile, "cmd/c/main.go": mainFile, "cmd/d/main.go": mainFile, "cmd/operator/main.go": mainFile,
		"Dockerfile":      "FROM golang\r\nRUN CGO_ENABLED=0 \\\r\n  go build -ldflags \"-X a=b\" -o w cmd/a/*.go\r\nFROM scratch\r\nENTRYPOINT [\"/w\", \"serve\"]\r\n",
		"hook.Dockerfile": "FROM golang\nRUN make hook\nENTRYPOINT /hook",
		"Makefile": "GO ?= go\nIMG = r.io/gate:$(TAG)\nhook:\n\t$(GO) build -o bin/$@ ./cmd/b\nagent:\n\t@$(GO) build -o bin/probe example.com/w/cmd/c\n" +
			"image:\n\tdocker build -f hook.Dockerfile -t ${IMG} .\n",
		"config/manager/manager.yaml": manager + workload("gate", "{name: a, image: 'r.io/gate:1'}") +
			workload("agent", "{name: a, image: 'r.io/x:1', command: [/probe]}") + workload("ko", "{name: a, image: 'ko://example.com/w/cmd/d'}"),
	}))
	assert.Equal(t, map[string]scenario.Image{
		"controller:*": {Go: dir + "/cmd/a"}, "r.io/gate:*": {Go: dir + "/cmd/b"}, "r.io/x:*": {Go: dir + "/cmd/c"},
		"ko://example.com/w/cmd/d": {Go: dir + "/cmd/d"}, "*": {Stub: &scenario.Stub{}},
	}, s.Images)
	assert.Contains(t, notes, "proxy:1, of container kube-rbac-proxy, is a stub")
	assert.Contains(t, notes, `with the arguments "serve"`)
}

func TestARustProgramGetsTheArgumentsOfItsImage(t *testing.T) {
	files := generated(map[string]string{
		"Cargo.toml": "[package]", "target/debug/widgets": "#!/bin/sh",
		"Dockerfile":                  "FROM scratch\nENTRYPOINT [\"/widgets\"]\nCMD [\"run\"]",
		"config/manager/manager.yaml": workload("operator", "{name: a, image: 'r.io/widgets:1'}"),
	})
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, ".go") })
	dir, s, _ := initialise(t, files)
	assert.Equal(t, []string{dir + "/target/debug/widgets", "run"}, s.Images["r.io/widgets:*"].Command)
}

func TestAnInstallerThatCannotWorkGivesWay(t *testing.T) {
	const role = "\n---\napiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: op}\nrules: [{apiGroups: [example.com]}]"
	dir, s, notes := initialise(t, generated(map[string]string{
		"config/manager/manager.yaml": strings.Replace(manager, "{containers:", "{serviceAccountName: absent, containers:", 1),
		"chart/Chart.yaml":            "{apiVersion: v2, name: op, version: 1.0.0, dependencies: [{name: db, version: 1.0.0, condition: db.enabled}]}",
		"chart/values.yaml":           "db: {enabled: true}",
		"chart/values/eu.yaml":        "registry: eu.io",
		"chart/templates/op.yaml":     strings.Replace(manager, "controller:latest", "{{ required `no registry` .Values.registry }}/op:1", 1) + role,
	}))
	assert.Contains(t, notes, "config/default: it does not create the ServiceAccount absent")
	assert.Equal(t, dir+"/config/crd/bases", s.Steps[0].Apply.Path)
	assert.Equal(t, scenario.Object{"registry": "eu.io", "db": scenario.Object{"enabled": false}}, s.Steps[1].Install.Helm.Values)
	assert.Equal(t, dir+"/cmd", s.Images["eu.io/op:*"].Go)
}

func TestASampleBringsItsSecret(t *testing.T) {
	dir, s, _ := initialise(t, generated(map[string]string{
		"config/samples/widget.yaml": widget + "  storageClassName: gold\n",
		"examples/widget.yaml":       widget + "  secretName: password\n  size: 9\n",
		"examples/secret.yaml":       "apiVersion: v1\nkind: Secret\nmetadata: {name: password}",
	}))
	assert.Equal(t, []string{dir + "/examples/secret.yaml", dir + "/examples/widget.yaml"}, []string{s.Steps[1].Apply.Path, s.Steps[2].Apply.Path})
	assert.Contains(t, s.Steps[6].Patch.Merge, "metadata", "the CRD allows no larger size")
}

func TestOptionsOverrideTheGuesses(t *testing.T) {
	files := generated(map[string]string{"other/op.yaml": manager, "other/w.yaml": widget + "  size: 4\n"})
	dir, s, _ := initialise(t, files, Options{
		Installer: "other/op.yaml", CRDs: "config/crd", Image: "proxy", Programs: []string{"hack/tool", "controller=Makefile"},
		Samples: []string{"other/w.yaml"}, Change: "spec.run=no way",
	})
	assert.Equal(t, map[string]scenario.Image{"proxy:*": {Go: dir + "/hack/tool"}, "controller:*": {Binary: dir + "/Makefile"}, "*": {Stub: &scenario.Stub{}}}, s.Images)
	assert.Equal(t, []string{dir + "/config/crd", dir + "/other/op.yaml", dir + "/other/w.yaml"}, []string{s.Steps[0].Apply.Path, s.Steps[1].Install.Manifests[0], s.Steps[2].Apply.Path})
	assert.Equal(t, scenario.Object{"spec": scenario.Object{"run": "no way"}}, s.Steps[6].Patch.Merge)

	for want, options := range map[string]Options{
		`did you mean "other"?`:      {Installer: "othez"},
		`did you mean "controller"?`: {Image: "controler:1"},
		"less than or equal to 9":    {Change: "spec.size=10"},
	} {
		_, err := New(dir, options)
		assert.ErrorContains(t, err, want)
	}
}

func TestAnExistingSuiteGetsAScenario(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"chainsaw test tests/e2e --report-format JUNIT-TEST":             {"tests/e2e/a/chainsaw-test.yaml": "", "tests/cloud/a/chainsaw-test.yaml": "", "tests/cloud/b/chainsaw-test.yaml": ""},
		"kubectl kuttl test --config kuttl-test.yaml --start-kind=false": {"tests/kuttl-test.yaml": "kind: TestSuite\ntestDirs: [./e2e]", "tests/e2e/a/00-assert.yaml": ""},
	} {
		dir, _, _ := initialise(t, generated(files))
		loaded, err := validate.Load([]string{filepath.Join(dir, SuiteFileName)}, nil, nil, scenario.Setting{})
		require.NoError(t, err)
		cases, err := scenario.Cases(loaded, nil)
		require.NoError(t, err)
		s, err := cases[0].Bind(scenario.Setting{})
		require.NoError(t, err)
		assert.Contains(t, strings.Join(s.Steps[1].Suite.Command, " "), want)
		assert.Equal(t, strings.Contains(want, "kuttl"), s.Steps[1].Suite.Dir == dir+"/tests")
	}
}

func TestPlainManifestsGoWhereTheirBindingExpectsThem(t *testing.T) {
	_, s, _ := initialise(t, map[string]string{"k8s/op.yaml": manager + "\n---\napiVersion: v1\nkind: ServiceAccount\nmetadata: {name: op}\n---\n" +
		"apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding\nmetadata: {name: op}\nsubjects: [{kind: ServiceAccount, name: op, namespace: ops}]"})
	assert.Equal(t, "ops", s.Steps[0].Install.Namespace)
}

func TestADraftLoadsWithoutBeingWritten(t *testing.T) {
	dir := checkout(t, generated(map[string]string{FileName: "mine"}))
	draft, err := New(dir, Options{})
	require.NoError(t, err)
	file, err := draft.Load()
	require.NoError(t, err)
	assert.Equal(t, "my-widgets-smoke", file.Name)

	require.ErrorContains(t, draft.Write(), "exists already")
	kept, err := os.ReadFile(filepath.Join(dir, FileName))
	require.NoError(t, err)
	assert.Equal(t, "mine", string(kept))
}

func TestRefusals(t *testing.T) {
	_, err := New(checkout(t, fresh(map[string]string{"Makefile": "build:\n"})), Options{})
	require.ErrorContains(t, err, "config/crd/bases/widgets.yaml is missing")

	_, err = New(checkout(t, map[string]string{"main.go": mainFile, "tests/app.yaml": manager}), Options{})
	require.ErrorContains(t, err, "has no operator that init knows")
}

func plainOperator(more map[string]string) map[string]string {
	files := map[string]string{"deploy/operator.yaml": manager, "deploy/crd.yaml": widgetCRD}
	maps.Copy(files, more)
	return files
}

func TestAnInterpretedOperatorStartsAsItsImageDoes(t *testing.T) {
	t.Setenv("PATH", "")
	python := func(dockerfile string) map[string]string {
		return plainOperator(map[string]string{"Dockerfile": dockerfile, "requirements.txt": "kopf", "src/main.py": "", ".venv/bin/kopf": ""})
	}
	dir, s, _ := initialise(t, python("FROM python\nWORKDIR /app\nCOPY --chown=a requirements.txt src/*.py ./\nCMD tini -- /usr/bin/kopf run main.py -A"))
	entry := s.Images["controller:*"]
	assert.Equal(t, []string{dir + "/.venv/bin/kopf", "run", "/app/main.py", "-A"}, entry.Command)
	assert.Equal(t, map[string]string{"/app/main.py": dir + "/src/main.py", "/app/requirements.txt": dir + "/requirements.txt"}, entry.Files)

	_, s, _ = initialise(t, python("FROM python\nWORKDIR /app\nCOPY src/main.py src/\nCMD kopf run -m src.main"))
	assert.Equal(t, map[string]string{"PYTHONPATH": "/app"}, s.Images["controller:*"].Env)

	_, s, _ = initialise(t, python("FROM python\nCOPY src /app"), Options{Programs: []string{"./.venv/bin/kopf run /app/main.py --liveness=x"}})
	assert.Equal(t, "--liveness=x", s.Images["controller:*"].Command[3])

	_, s, _ = initialise(t, python("FROM python\nCOPY --from=build /out /app\nCMD kopf run /app/main.py"))
	assert.True(t, s.Images["controller:*"].Registry, "only the image has its script")
	_, _, notes := initialise(t, python("FROM python\nCOPY src /app\nCMD python /app/main.py"))
	assert.Contains(t, notes, "with python on PATH")
}

const binding = `apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: op}
roleRef: {kind: ClusterRole, name: cluster-admin}`

func TestTheInstallerIsTheOneThatGivesAWholeOperator(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"config/live": generated(map[string]string{
			"Makefile": "deploy:\n\t$(KUSTOMIZE) build config/live | kubectl apply -f -", "config/live/kustomization.yaml": "resources: [../default]",
		}),
		"k/default": {
			"k/base/kustomization.yaml": "resources: [op.yaml, crd.yaml]", "k/base/op.yaml": manager, "k/base/crd.yaml": widgetCRD,
			"k/default/kustomization.yaml": "resources: [../base, rbac.yaml]", "k/default/rbac.yaml": binding,
		},
		"config/manager,config/rbac": {"config/manager/op.yaml": manager, "config/rbac/binding.yaml": binding, "config/crd/crd.yaml": widgetCRD},
	} {
		draft, err := New(checkout(t, files), Options{Offline: true})
		require.NoError(t, err, want)
		assert.Equal(t, want, draft.Guesses[0].Value)
	}
}

func TestAVariableBeforeGoBuildHidesNoProgram(t *testing.T) {
	dir, s, _ := initialise(t, plainOperator(map[string]string{
		"Makefile": "build:\n\t$(GO_ENV) go build -o bin/manager main.go", "Dockerfile": "FROM go\nRUN make build\nENTRYPOINT [\"/manager\"]", "main.go": mainFile,
		"cmd/agent/main.go": mainFile, "cmd/agent/Dockerfile": "FROM go\nRUN go build ./cmd/agent",
	}))
	assert.Equal(t, dir, s.Images["controller:*"].Go)
}

func TestASuiteThatDeploysGetsNoInstallStep(t *testing.T) {
	for command, installs := range map[string]bool{"make deploy IMG=a": false, "make deploy-cert-manager": true} {
		draft, err := New(checkout(t, generated(map[string]string{
			"kuttl-test.yaml": "kind: TestSuite\ntestDirs: [e2e]\ncommands: [{command: " + command + "}]", "e2e/a/00-assert.yaml": "",
		})), Options{Offline: true})
		require.NoError(t, err)
		assert.Equal(t, installs, strings.Contains(string(draft.Scenarios[1].YAML), "- install:"), command)
	}
}
