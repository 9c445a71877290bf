package sim

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// contents asks the API server, not etcd, for every object but Events and heartbeats.
func (f fixture) contents() map[string]map[string]any {
	lists, err := f.kube.Discovery().ServerPreferredResources()
	require.NoError(f.t, err)
	resources, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"watch"}}, lists))
	require.NoError(f.t, err)
	objects := map[string]map[string]any{}
	for resource := range resources {
		list, err := f.kube.Dynamic.Resource(resource).List(f.t.Context(), metav1.ListOptions{})
		require.NoError(f.t, err)
		for _, item := range list.Items {
			// The controller that aggregates ClusterRoles sees them restored one by one, and may write the same rules again.
			managers := item.GetManagedFields()
			for i := range managers {
				managers[i].Time = nil
			}
			item.SetManagedFields(managers)
			if item.SetResourceVersion(""); resource.Resource != "events" && resource.Resource != "leases" {
				objects[item.GetKind()+"/"+item.GetNamespace()+"/"+item.GetName()] = item.Object
			}
		}
	}
	return objects
}

func takeTurn(t *testing.T, b *backend, reuse cluster.Reuse) (fixture, *lease) {
	c, err := b.Acquire(t.Context(), cluster.Spec{Reuse: &reuse, LogDir: t.TempDir()})
	require.NoError(t, err)
	client, err := kube.New(c.Config(), "default")
	require.NoError(t, err)
	return fixture{c.(*lease).simCluster, t, client}, c.(*lease)
}

func pairsCRD(description string) string {
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: pairs.example.com}, spec: {
		group: example.com, scope: Namespaced, names: {kind: Pair, plural: pairs},
		versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, description: ` + description + `}}}]}}`
}

func TestNothingCarriesOverToTheNextRun(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a cluster")
	}
	b := newBackend(t)
	pairs := cluster.Reuse{Owner: "pairs", CRDs: []string{"pairs.example.com"}}
	first, turn1 := takeTurn(t, b, pairs)
	fresh := first.contents()
	first.apply(
		pairsCRD("small"),
		`{apiVersion: example.com/v1, kind: Pair, metadata: {name: stuck, namespace: other, finalizers: [example.com/never]}}`,
		`{apiVersion: v1, kind: Node, metadata: {name: sim-worker, labels: {changed: "yes"}}}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: more, labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}},
			rules: [{apiGroups: [""], resources: [secrets], verbs: [get]}]}`,
		`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
			template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}}}`,
	)
	nodePort := func(f fixture) { f.service("web", "web", "type: NodePort, ports: [{port: 80, nodePort: 30080}]") }
	nodePort(first)
	first.pod("runs", "containers: [{name: web, image: web}]")
	first.await("runs", func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning })
	first.apply(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: dead}, webhooks: [{
		name: dead.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: default, name: none}},
		rules: [{apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*"]}]}]}`)
	disk := filepath.Join(first.dir, "disks", "data")
	require.NoError(t, os.MkdirAll(disk, 0o700))
	require.NoError(t, turn1.Release(t.Context()))
	assert.FileExists(t, filepath.Join(turn1.spec.LogDir, "kube-apiserver.log"))

	second, turn2 := takeTurn(t, b, pairs)
	require.Same(t, first.simCluster, second.simCluster)
	warm := second.contents()
	for _, kept := range []string{"CustomResourceDefinition//pairs.example.com", "APIService//v1.example.com"} {
		assert.Contains(t, warm, kept)
		delete(warm, kept)
	}
	assert.Equal(t, fresh, warm)
	assert.NoDirExists(t, disk)
	nodePort(second)
	require.NoError(t, turn2.Release(t.Context()))

	third, turn3 := takeTurn(t, b, cluster.Reuse{})
	require.Same(t, first.simCluster, third.simCluster)
	third.eventually(func(c *assert.CollectT) {
		_, err := third.kube.Discovery().ServerResourcesForGroupVersion("example.com/v1")
		assert.Error(c, err, "another's CRDs do not stay")
	})
	_, err := turn3.StopAPIServer(t.Context())
	require.NoError(t, err)
	require.NoError(t, turn3.Release(t.Context()))
	assert.Empty(t, b.idle)
	assert.NoDirExists(t, third.dir)
}

func TestANewClusterBeginsWithTheCRDsOfItsOwner(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a cluster")
	}
	b := newBackend(t)
	learning, turn1 := takeTurn(t, b, cluster.Reuse{Owner: "pairs"})
	learning.apply(pairsCRD(strings.Repeat("x", mostRemoved)))
	require.NoError(t, turn1.Release(t.Context()))
	assert.Empty(t, b.idle, "it is swollen")

	pairs := cluster.Reuse{Owner: "pairs", CRDs: []string{"pairs.example.com"}}
	planted, turn2 := takeTurn(t, b, pairs)
	planted.apply(`{apiVersion: example.com/v1, kind: Pair, metadata: {name: p}}`)
	require.NoError(t, turn2.Release(t.Context()))
	require.Len(t, b.idle, 1)
	if runtime.GOOS == "linux" {
		assert.Greater(t, b.footprint, uint64(100<<20), "the control plane counts")
	}

	pairs.Unused = true
	unused, turn3 := takeTurn(t, b, pairs)
	assert.NotSame(t, planted.simCluster, unused.simCluster)
	assert.Contains(t, unused.contents(), "CustomResourceDefinition//pairs.example.com")
	require.NoError(t, turn3.Release(t.Context()))

	other, _ := takeTurn(t, b, cluster.Reuse{})
	other.eventually(func(c *assert.CollectT) {
		_, err := other.kube.Discovery().ServerResourcesForGroupVersion("example.com/v1")
		assert.Error(c, err, "another's CRDs do not stay")
	})
}
