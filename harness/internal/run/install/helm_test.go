package install

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/chart"
)

func charted(name, chart string, values scenario.Object) scenario.Install {
	return scenario.Install{Name: name, Helm: &scenario.Helm{Chart: chart, Values: values}, Env: map[string]string{"GREETING": "chart"}}
}

func TestChartFromInstallToUninstall(t *testing.T) {
	r := newRig(t)
	home := t.TempDir()
	t.Setenv("HOME", home)
	crds := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(crds, "crds"), os.DirFS("testdata/chart/crds")))
	require.NoError(t, os.WriteFile(filepath.Join(crds, "Chart.yaml"), []byte("{apiVersion: v2, name: crds, version: 1.0.0}"), 0o600))
	require.NoError(t, r.Install(r.ctx, charted("crds", crds, nil)), "a chart may run nothing")
	require.NoError(t, r.Install(r.ctx, charted("op", "testdata/chart", nil)), "an unready pod does not hold it up")
	r.awaitLine("hello chart", 1)
	assert.Equal(t, map[string]any{"answer": "yes", "literal": "${version}"}, r.get("ConfigMap/extra").Object["data"])
	assert.EqualValues(t, 1, mapAt(r.get("Job/migrate").Object, "status")["succeeded"])
	assert.Empty(t, r.turns(history.Exited), "a hook is not the operator")
	assert.NoError(t, r.createWidget())

	assert.ErrorContains(t, r.Install(r.ctx, charted("second", "testdata/chart", nil)), "invalid ownership metadata")
	assert.Equal(t, "op", r.only().Name())

	loaded, err := chart.Load(scenario.Helm{Chart: "testdata/chart"})
	require.NoError(t, err)
	archive, err := chartutil.Save(loaded, t.TempDir())
	require.NoError(t, err)
	require.NoError(t, r.Upgrade(r.ctx, charted("op", archive, scenario.Object{"version": "2", "extra": scenario.Object{"enabled": false}})))
	pods := r.names("Pod", kube.OperatorLabel)
	require.Len(t, pods, 1)
	assert.Equal(t, "example.com/widgets:2", mapsAt(r.get("Pod/"+pods[0]).Object, "spec", "containers")[0]["image"])
	assert.Nil(t, r.get("ConfigMap/extra"), "Helm prunes")

	require.NoError(t, r.Uninstall(r.ctx, "op"))
	assert.Empty(t, r.names("Pod", kube.OperatorLabel))
	assert.Nil(t, r.get("ClusterRole/shared"))
	assert.NotNil(t, r.get("Widget/w"), "Helm leaves the crds folder")
	written, err := os.ReadDir(home)
	require.NoError(t, err)
	assert.Empty(t, written)
}

func TestChartWithoutItsSubchartSaysWhatToDo(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/chart")))
	require.NoError(t, os.RemoveAll(filepath.Join(dir, "charts")))
	_, err := chart.Load(scenario.Helm{Chart: dir})
	assert.ErrorContains(t, err, "extra; run helm dependency build")
}

func writeChart(t *testing.T, metadata, template string) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, fstest.MapFS{
		"Chart.yaml":       {Data: []byte("{apiVersion: v2, name: c, version: 1.0.0, " + metadata + "}")},
		"templates/a.yaml": {Data: []byte(template)},
	}))
	return dir
}

func TestLibraryChartIsRefused(t *testing.T) {
	_, err := chart.Load(scenario.Helm{Chart: writeChart(t, "type: library", "")})
	assert.ErrorContains(t, err, "library")
}

func TestChartMayHoldItsOwnNamespace(t *testing.T) {
	r := newRig(t)
	spec := charted("op", writeChart(t, "", "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: {{ .Release.Namespace }}"), nil)
	spec.Namespace = "own"
	require.NoError(t, r.Install(r.ctx, spec))
	assert.Equal(t, "op", r.get("Namespace/own").GetAnnotations()["meta.helm.sh/release-name"])
}

func TestUpgradeToAnotherInstaller(t *testing.T) {
	r := newRig(t)
	require.NoError(t, r.Install(r.ctx, plain(nil)))
	require.NoError(t, r.Upgrade(r.ctx, charted("op", "testdata/chart", nil)))
	assert.Equal(t, []string{"op"}, r.names("Deployment", ""))
	assert.Len(t, r.names("Pod", kube.OperatorLabel), 1)

	require.NoError(t, r.Upgrade(r.ctx, r.local(map[string]string{"GREETING": "local"})))
	assert.Empty(t, r.names("Pod", kube.OperatorLabel))
	r.awaitLine("hello local", 1)
}
