package install

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
)

var bundled = scenario.Install{Name: "bundled", OLM: &scenario.OLM{Bundle: "testdata/bundle"}}

func TestBundleFromInstallToUninstall(t *testing.T) {
	r := newRig(t)
	require.NoError(t, r.Install(r.ctx, bundled))
	assert.ErrorContains(t, r.createWidget(), "no widgets today")
	r.awaitLine("hello run", 1)
	csv := r.get("csv/widgets.v1")
	assert.Equal(t, "Succeeded", text(csv.Object, "status", "phase"))
	assert.Equal(t, csv.GetUID(), r.get("Deployment/bundled").GetOwnerReferences()[0].UID)
	assert.Len(t, r.names("ClusterRole", "olm.owner=widgets.v1,olm.owner.namespace=run"), 1, "the one that the bundle ships has no owner")
	assert.Contains(t, r.Emulated()[0], "OLM")
	assert.Contains(t, mapAt(r.get("Secret/bundled-service-cert").Object, "data"), "olmCAKey")
	assert.Contains(t, r.names("RoleBinding", "olm.owner"), "bundled-service-cert")
	assert.Contains(t, r.names("ClusterRoleBinding", "olm.owner"), "bundled-service-system:auth-delegator")

	err := r.Install(r.ctx, scenario.Install{Name: "rival", OLM: bundled.OLM})
	assert.ErrorContains(t, err, `widgets.v1 of operator "bundled" owns the CRD widgets.example.com`)

	r.env.Vars["version"] = "2"
	require.NoError(t, r.Upgrade(r.ctx, bundled))
	assert.Equal(t, []string{"widgets.v2"}, r.names("csv", ""))
	assert.Empty(t, r.names("ClusterRole", "olm.owner=widgets.v1"))
	assert.Len(t, r.names("ValidatingWebhookConfiguration", ""), 1)
	assert.ErrorContains(t, r.createWidget(), "no widgets today")

	r.env.Vars["version"] = "3"
	assert.ErrorContains(t, r.Upgrade(r.ctx, bundled), "would not upgrade widgets.v2 to widgets.v3")

	require.NoError(t, r.Uninstall(r.ctx, "bundled"))
	for _, kind := range []string{"Pod", "csv", "Service", "ValidatingWebhookConfiguration"} {
		assert.Empty(t, r.names(kind, ""), kind)
	}
	assert.Empty(t, r.names("ClusterRole", "olm.owner.kind"))
	assert.NoError(t, r.createWidget(), "the CRD stays")
	assert.Nil(t, r.get("Secret/shipped"))
	for _, ref := range []string{"ClusterRole/shared", "Role/shipped", "ServiceAccount/shipped", "PriorityClass/shipped"} {
		assert.NotNil(t, r.get(ref), "OLM leaves %s", ref)
	}

	strict := t.TempDir()
	require.NoError(t, os.CopyFS(strict, os.DirFS("testdata/bundle")))
	crd, err := os.ReadFile(strict + "/manifests/crd.yaml")
	require.NoError(t, err)
	crd = bytes.Replace(crd, []byte("{type: object}"), []byte("{type: object, required: [size], properties: {size: {type: integer}}}"), 1)
	require.NoError(t, os.WriteFile(strict+"/manifests/crd.yaml", crd, 0o600))
	err = r.Install(r.ctx, scenario.Install{Name: "strict", OLM: &scenario.OLM{Bundle: strict}})
	assert.ErrorContains(t, err, "too strict for Widget/w")
}

func TestBundleOverwritesWhatAChartOwns(t *testing.T) {
	r := newRig(t)
	require.NoError(t, r.Install(r.ctx, charted("op", "testdata/chart", nil)))
	require.NoError(t, r.Install(r.ctx, bundled))
	assert.Empty(t, r.get("ClusterRole/shared").GetAnnotations())
	_, err := r.Operator("")
	assert.ErrorContains(t, err, "bundled, op")

	require.NoError(t, r.Uninstall(r.ctx, "op"))
	assert.NotNil(t, r.get("ClusterRole/shared"), "Helm deletes only what carries its marks")
	assert.ErrorContains(t, r.Install(r.ctx, charted("op", "testdata/chart", nil)), "invalid ownership metadata")
	require.NoError(t, r.Uninstall(r.ctx, "bundled"))
	assert.Equal(t, map[string]string{"olm.managed": "true", "olm.owner": "widgets.v1"}, r.get("ClusterRole/shared").GetLabels())
}

func TestBundleTakesNoStorageClass(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "class.yaml"), []byte("apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: fast}\n"), 0o600))
	_, err := readBundle(dir, manifest.Reader{})
	assert.ErrorContains(t, err, "class.yaml:1:1: StorageClass/fast: OLM accepts no StorageClass")
}

func readVersion(t *testing.T, version string) *bundle {
	b, err := readBundle("testdata/bundle", manifest.Reader{Vars: scenario.Vars{"version": version}})
	require.NoError(t, err)
	return b
}

func TestBundleFollowsBySkips(t *testing.T) {
	old, next := readVersion(t, "2"), readVersion(t, "3")
	next.csv.Annotations = map[string]string{"olm.skipRange": ">=1.0.0 <2.0.0"}
	assert.Error(t, next.follows(old))
	next.csv.Annotations = map[string]string{"olm.skipRange": ">=1.0.0 <3.0.0"}
	assert.NoError(t, next.follows(old))
	next.csv.Annotations, next.csv.Spec.Skips = nil, []string{"widgets.v2"}
	assert.NoError(t, next.follows(old))
}

func TestBundleForAllNamespacesWithConversion(t *testing.T) {
	b := readVersion(t, "1")
	b.csv.Spec.InstallModes[0].Supported, b.csv.Spec.InstallModes[1].Supported = false, true
	b.csv.Spec.CustomResourceDefinitions.Owned = []operatorsv1alpha1.CRDDescription{{Name: "widgets.example.com"}}
	webhook := &b.csv.Spec.WebhookDefinitions[0]
	webhook.Type, webhook.ConversionCRDs = "ConversionWebhook", []string{"widgets.example.com"}
	plan, err := planOf(b)
	require.NoError(t, err)
	assert.Empty(t, plan.annotations["olm.targetNamespaces"])
	var everywhere []any
	for _, obj := range plan.objects {
		if history.RefOf(obj).Kind == "ClusterRole" {
			for _, rule := range mapsAt(obj.Object, "rules") {
				everywhere = append(everywhere, rule["resources"].([]any)...)
			}
		}
		if kube.IsCRD(obj) {
			assert.Equal(t, "bundled-service", text(clientConfigs(obj)[0], "service", "name"))
		}
	}
	assert.ElementsMatch(t, []any{"leases", "namespaces", "widgets"}, everywhere, "permissions count in every namespace")
}

func TestBundleGetsNoServiceAccountWithoutPermissions(t *testing.T) {
	b := readVersion(t, "1")
	b.csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs[0].Spec.Template.Spec.ServiceAccountName = "unlisted"
	plan, err := planOf(b)
	require.NoError(t, err)
	var accounts []string
	for _, obj := range plan.objects {
		if obj.GetKind() == "ServiceAccount" {
			accounts = append(accounts, obj.GetName())
		}
	}
	assert.ElementsMatch(t, []string{"shipped", "bundled"}, accounts)
}

func planOf(b *bundle) (*bundlePlan, error) {
	set := NewSet(Env{Kube: &kube.Client{Namespace: "run"}})
	return (&release{operator: set.named("op"), spec: scenario.Install{Namespace: "run"}, bundle: b}).planBundle()
}

func TestBundleWithoutEdgesFollowsAnOlderOne(t *testing.T) {
	old, next := readVersion(t, "2"), readVersion(t, "3")
	old.csv.Spec.Replaces, next.csv.Spec.Replaces = "", ""
	assert.NoError(t, next.follows(old))
	assert.Error(t, old.follows(next))
}

func TestCertificateMountKeepsAVolumeThatIsStillUsed(t *testing.T) {
	pod := corev1.PodSpec{
		InitContainers: []corev1.Container{{VolumeMounts: []corev1.VolumeMount{{Name: "shared", MountPath: "/work"}}}},
		Containers:     []corev1.Container{{VolumeMounts: []corev1.VolumeMount{{Name: "shared", MountPath: "/certs"}}}},
		Volumes:        []corev1.Volume{{Name: "shared"}, {Name: "olm"}},
	}
	mountCertificate(&pod, "secret", "olm", "/certs", "tls")
	require.Len(t, pod.Volumes, 2)
	assert.Equal(t, []string{"shared", "olm"}, []string{pod.Volumes[0].Name, pod.Volumes[1].Name})
}

func TestBundleNeedsItsKubernetesVersion(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"gitVersion": "v1.24.3-gke.1"}`) }))
	defer server.Close()
	client, err := kube.New(&rest.Config{Host: server.URL}, "run")
	require.NoError(t, err)
	r := &release{operator: NewSet(Env{Kube: client}).named("op"), bundle: readVersion(t, "1"), knownCRDs: sets.New(csvDefinition().GetName())}
	r.bundle.csv.Spec.MinKubeVersion = "1.24.3"
	assert.NoError(t, r.prepareOLM(t.Context()))
	r.bundle.csv.Spec.MinKubeVersion = "1.25.0"
	assert.ErrorContains(t, r.prepareOLM(t.Context()), "on Kubernetes 1.24.3: its minKubeVersion is 1.25.0")
}

func TestBundleNeedsItsCRDs(t *testing.T) {
	set := NewSet(Env{})
	r := &release{operator: set.named("op"), bundle: readVersion(t, "1"), knownCRDs: sets.New(csvDefinition().GetName())}
	crds := &r.bundle.csv.Spec.CustomResourceDefinitions
	crds.Required = []operatorsv1alpha1.CRDDescription{{Name: "widgets.example.com", Version: "v2"}}
	assert.ErrorContains(t, r.prepareOLM(t.Context()), `requires the version "v2" of the CRD widgets.example.com`)
	crds.Required[0].Version = "v1"
	assert.NoError(t, r.prepareOLM(t.Context()), "the bundle holds it")
	crds.Owned = []operatorsv1alpha1.CRDDescription{{Name: "gadgets.example.com"}}
	assert.ErrorContains(t, r.prepareOLM(t.Context()), "gadgets.example.com")
}
