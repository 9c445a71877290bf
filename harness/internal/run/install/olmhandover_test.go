package install

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/existing"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// mockOLM carries out InstallPlans and CSVs, and collects its own garbage.
// scenarios/upstream has the test against OLM itself.
type mockOLM struct {
	*rig
	written []*unstructured.Unstructured
}

func (r *rig) defineOLM() {
	for _, kind := range []string{"v1alpha1/ClusterServiceVersion", "v1alpha1/InstallPlan", "v1/OperatorGroup"} {
		version, kind, _ := strings.Cut(kind, "/")
		crd, plural := csvDefinition(), strings.ToLower(kind)+"s"
		crd.SetName(plural + "." + operatorsv1alpha1.GroupName)
		mapAt(crd.Object, "spec")["names"] = map[string]any{"kind": kind, "plural": plural}
		served := mapsAt(crd.Object, "spec", "versions")[0]
		served["name"], served["subresources"] = version, map[string]any{"status": map[string]any{}}
		_, err := r.env.Kube.Apply(r.ctx, crd)
		require.NoError(r.t, err)
	}
}

func (r *rig) startOLM() {
	ctx, stop := context.WithCancel(r.ctx)
	stopped := make(chan struct{})
	r.t.Cleanup(func() { stop(); <-stopped })
	go func() {
		defer close(stopped)
		for m := (&mockOLM{rig: r}); ctx.Err() == nil; pause(ctx, 50*time.Millisecond) {
			m.reconcile(ctx)
		}
	}()
}

func (m *mockOLM) reconcile(ctx context.Context) {
	each := func(resource schema.GroupVersionResource, status func(*unstructured.Unstructured) string) {
		all, _ := m.list(ctx, resource, "run", nil)
		for _, obj := range all {
			if status := status(obj); status != "" {
				_, _ = m.env.Kube.Dynamic.Resource(resource).Namespace("run").
					Patch(ctx, obj.GetName(), types.MergePatchType, []byte(`{"status":`+status+`}`), metav1.PatchOptions{}, "status")
			}
		}
	}
	each(operatorGroups, func(*unstructured.Unstructured) string { return `{"namespaces": ["run"]}` })
	each(installPlans, func(plan *unstructured.Unstructured) string {
		if text(plan.Object, "status", "phase") != "Installing" {
			return ""
		}
		for _, step := range mapsAt(plan.Object, "status", "plan") {
			m.write(ctx, m.manifestOf(ctx, mapAt(step, "resource")))
		}
		return `{"phase": "Complete"}`
	})
	each(csvs, func(csv *unstructured.Unstructured) string {
		if text(csv.Object, "status", "phase") != "" {
			return ""
		}
		if csv.GetName() == "widgets.v0" {
			return `{"phase": "Failed", "reason": "InvalidInstallModes", "message": "not like that"}`
		}
		described := deploymentsOf(csv.Object)[0]
		deployment := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "apps/v1", "kind": "Deployment", "spec": described["spec"]}}
		deployment.SetName(text(described, "name"))
		deployment.SetLabels(ownerLabels(csv.GetName(), "run"))
		deployment.SetOwnerReferences(ownedBy(csv))
		m.write(ctx, deployment)
		_ = m.env.Kube.Dynamic.Resource(csvs).Namespace("run").Delete(ctx, text(csv.Object, "spec", "replaces"), metav1.DeleteOptions{})
		return `{"phase": "Installing"}`
	})
	if left, err := m.list(ctx, csvs, "run", nil); err == nil && len(left) == 0 {
		for _, obj := range m.written {
			if obj.GetLabels()[ownerLabel] != "" || len(obj.GetOwnerReferences()) > 0 {
				_ = m.delete(ctx, []*unstructured.Unstructured{obj})
			}
		}
		m.written = nil
	}
}

func (m *mockOLM) manifestOf(ctx context.Context, step map[string]any) *unstructured.Unstructured {
	assert.NotEqual(m.t, "Secret", step["kind"], "that kind is a pull secret")
	manifest, obj := []byte(text(step, "manifest")), &unstructured.Unstructured{}
	var unpacked unpackedBundle
	if assert.NoError(m.t, json.Unmarshal(manifest, &unpacked)); unpacked.Catalog == "" {
		assert.NoError(m.t, obj.UnmarshalJSON(manifest))
		return obj
	}
	files, err := m.env.Kube.CoreV1().ConfigMaps(unpacked.Namespace).Get(ctx, unpacked.Name, metav1.GetOptions{})
	assert.NoError(m.t, err)
	for _, file := range files.BinaryData {
		reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(file)))
		if assert.NoError(m.t, err) {
			manifest, _ = io.ReadAll(reader)
		}
		assert.NotContains(m.t, string(manifest), "shipped-in-the-bundle", "no redaction would find it there")
		if obj.UnmarshalJSON(manifest) == nil && obj.GetName() == step["name"] {
			break
		}
	}
	return obj
}

func (m *mockOLM) write(ctx context.Context, obj *unstructured.Unstructured) {
	if stored, err := m.env.Kube.Replace(ctx, obj, "catalog"); ctx.Err() == nil && assert.NoError(m.t, err) {
		m.written = append(m.written, stored)
	}
}

func TestBundleGoesThroughTheClustersOLM(t *testing.T) {
	r := newRig(t)
	r.defineOLM()
	r.startOLM()
	greeting := bundled
	greeting.Env = map[string]string{"GREETING": "OLM"}
	require.NoError(t, r.Install(r.ctx, greeting))
	r.awaitLine("hello OLM", 1)
	deployment := r.get("Deployment/bundled")
	assert.Equal(t, "catalog", deployment.GetManagedFields()[0].Manager)
	assert.Contains(t, mapsAt(mapsAt(podTemplate(deployment), "spec", "containers")[0], "env"),
		map[string]any{"name": "KUBERNETES_SERVICE_PORT", "value": strings.Split(r.operators["bundled"].routes[cluster.FromPods].Addr, ":")[1]})
	assert.Equal(t, []any{"run"}, mapAt(r.get("OperatorGroup/seatrial").Object, "spec")["targetNamespaces"])
	assert.NoError(t, r.createWidget(), "the CRD came out of the ConfigMap")

	r.env.Vars["version"] = "2"
	require.NoError(t, r.Upgrade(r.ctx, bundled))
	assert.Equal(t, []string{"widgets.v2"}, r.names("ClusterServiceVersion", ""))
	require.NoError(t, r.Uninstall(r.ctx, "bundled"))
	for _, kind := range []string{"Pod", "ClusterServiceVersion", "OperatorGroup"} {
		assert.Empty(t, r.names(kind, ""), kind)
	}

	r.env.Vars["version"] = "0"
	assert.ErrorContains(t, r.Install(r.ctx, bundled), "OLM reports ClusterServiceVersion/widgets.v0 as Failed (InvalidInstallModes): not like that")

	t.Run("on a shared cluster", func(t *testing.T) {
		set := NewSet(r.shared(t, "guarded"))
		defer set.stop()
		for namespace, theirs := range map[string]string{"run": "namespaces/run", "guarded": "priorityclasses"} {
			err := set.Install(r.ctx, scenario.Install{Name: "op", Namespace: namespace, OLM: bundled.OLM})
			assert.ErrorAs(t, err, new(*cluster.UnsupportedError))
			assert.ErrorContains(t, err, theirs)
		}
	})
}

// shared lends the rig's cluster as the existing backend would.
func (r *rig) shared(t *testing.T, namespace string) Env {
	config, path := r.env.Kube.Config, filepath.Join(t.TempDir(), "kubeconfig")
	kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:  map[string]*clientcmdapi.Cluster{"c": {Server: config.Host, CertificateAuthorityData: config.CAData, TLSServerName: config.ServerName}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"c": {Token: config.BearerToken}},
		Contexts:  map[string]*clientcmdapi.Context{"c": {Cluster: "c", AuthInfo: "c"}},
	})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, kubeconfig, 0o600))
	t.Setenv("KUBECONFIG", path)
	backend, err := existing.New(r.ctx, cluster.Options{Context: "c"})
	require.NoError(t, err)
	env := r.env
	env.Cluster, err = backend.Acquire(r.ctx, cluster.Spec{})
	require.NoError(t, err)
	t.Cleanup(func() {
		ended, end := context.WithCancel(context.Background())
		end()
		_ = backend.Close(ended) // the cluster ends with the test, so nothing need be removed
	})
	env.Kube, err = kube.New(env.Cluster.Config(), namespace)
	require.NoError(t, err)
	env.Route = nil
	return env
}

func TestOLMIsBlamedForSilenceAndTheBundleForAnObstacle(t *testing.T) {
	r := &release{operator: NewSet(Env{}).named("op")}
	wait := func(status operatorsv1alpha1.ClusterServiceVersionStatus) error {
		ctx, cancel := context.WithCancelCause(t.Context())
		defer cancel(nil)
		csv := readVersion(t, "1").source
		return r.awaitOLM(ctx, csv, nil, func() (progress, error) {
			cancel(context.DeadlineExceeded)
			return heldUp(csv, &status)
		})
	}
	err := wait(operatorsv1alpha1.ClusterServiceVersionStatus{})
	assert.ErrorContains(t, err, "its controllers have not reconciled")
	assert.NotErrorAs(t, err, new(*NotRunningError))

	err = wait(operatorsv1alpha1.ClusterServiceVersionStatus{Phase: "Pending", RequirementStatus: []operatorsv1alpha1.RequirementStatus{
		{Kind: "CustomResourceDefinition", Name: "gadgets.example.com", Status: "NotPresent", Message: "CRD is not present"},
	}})
	assert.ErrorContains(t, err, "gadgets.example.com: CRD is not present")
	assert.ErrorAs(t, err, new(*NotRunningError))
}

func TestSharedClusterGetsNoWebhookForOthersObjects(t *testing.T) {
	r := &release{operator: NewSet(Env{Kube: &kube.Client{Namespace: "run"}}).named("op"), bundle: readVersion(t, "1"), spec: scenario.Install{Namespace: "run"}}
	spec := &r.bundle.csv.Spec
	spec.InstallModes[1].Supported = true
	assert.NoError(t, r.checkReach(), "widgets are the bundle's own")
	spec.WebhookDefinitions[0].Rules[0].APIGroups, spec.WebhookDefinitions[0].Rules[0].Resources = []string{""}, []string{"pods"}
	assert.ErrorAs(t, r.checkReach(), new(*cluster.UnsupportedError))
	spec.InstallModes[1].Supported = false
	assert.NoError(t, r.checkReach(), "OLM keeps it to the run's namespace")
}
