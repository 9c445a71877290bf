package existing

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/simtest"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// useKubeconfig gives the user a context "chosen" that logs in by a plugin, and
// a current context that leads nowhere.
func useKubeconfig(t *testing.T, config *rest.Config) {
	credential := `{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"` + config.BearerToken + `"}}`
	path := filepath.Join(t.TempDir(), "config")
	require.NoError(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"chosen": {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"user": {Exec: &clientcmdapi.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1", Command: "echo", Args: []string{credential}, InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		}}},
		Contexts:       map[string]*clientcmdapi.Context{"chosen": {Cluster: "chosen", AuthInfo: "user"}, "production": {Cluster: "absent"}},
		CurrentContext: "production",
	}, path))
	t.Setenv("KUBECONFIG", path)
}

func parse(t *testing.T, document string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(document), obj))
	return obj
}

func crd(kind, plural string) string {
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ` + plural + `.example.com},
  spec: {group: example.com, scope: Namespaced, names: {kind: ` + kind + `, plural: ` + plural + `},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`
}

func TestContextMustBeNamed(t *testing.T) {
	useKubeconfig(t, &rest.Config{})
	_, err := New(t.Context(), cluster.Options{})
	assert.ErrorContains(t, err, "--context")
	_, err = New(t.Context(), cluster.Options{Context: "chosn"})
	assert.ErrorContains(t, err, "[chosen, production]")
}

func TestRunTouchesOnlyWhatItMade(t *testing.T) {
	ctx := t.Context()
	theirs := simtest.Start(t).Config()
	owner, err := kube.New(theirs, "theirs")
	require.NoError(t, err)
	before := []string{crd("Gadget", "gadgets"), `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: theirs}}`}
	for _, document := range before {
		_, err := owner.Apply(ctx, parse(t, document))
		require.NoError(t, err)
	}
	version := func(document string) string {
		obj := parse(t, document)
		mapping, err := owner.Mapping(obj.GroupVersionKind())
		require.NoError(t, err)
		live, err := owner.Resource(mapping, obj.GetNamespace()).Get(ctx, obj.GetName(), metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return "gone"
		}
		require.NoError(t, err)
		return live.GetResourceVersion()
	}
	versions := []string{version(before[0]), version(before[1])}

	useKubeconfig(t, theirs)
	backend, err := New(ctx, cluster.Options{Context: "chosen"})
	require.NoError(t, err)
	var unsupported *cluster.UnsupportedError
	_, err = backend.Acquire(ctx, cluster.Spec{Nodes: []scenario.NodePool{{Count: 1}}})
	assert.ErrorAs(t, err, &unsupported)
	_, err = backend.Acquire(ctx, cluster.Spec{Images: cluster.Images{{Pattern: "*", Stub: &scenario.Stub{}}}})
	assert.ErrorAs(t, err, &unsupported)
	c, err := backend.Acquire(ctx, cluster.Spec{Images: cluster.Images{{Pattern: "*"}}})
	require.NoError(t, err)
	run, err := kube.New(c.Config(), "run")
	require.NoError(t, err)

	made := []string{
		crd("Widget", "widgets"),
		`{apiVersion: example.com/v1, kind: Widget, metadata: {name: ours, namespace: theirs}}`,
		`{apiVersion: example.com/v1, kind: Gadget, metadata: {name: ours, namespace: run}}`,
		`{apiVersion: v1, kind: ServiceAccount, metadata: {name: limited, namespace: theirs}}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: ours}}`,
	}
	for _, document := range append(made, made...) {
		_, err := run.Apply(ctx, parse(t, document))
		require.NoError(t, err)
	}
	for _, document := range before {
		_, err = run.Apply(ctx, parse(t, document))
		assert.ErrorAs(t, err, &unsupported)
	}

	// Another program has only the kubeconfig, and speaks protobuf.
	kubeconfig, err := kube.Kubeconfig(c.Config(), "run")
	require.NoError(t, err)
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	require.NoError(t, err)
	configMaps := kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps("theirs")
	created, err := configMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "ours-"}}, metav1.CreateOptions{})
	require.NoError(t, err)
	assert.True(t, apierrors.IsForbidden(configMaps.Delete(ctx, "settings", metav1.DeleteOptions{})))
	assert.True(t, apierrors.IsForbidden(configMaps.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{})))
	assert.ErrorAs(t, run.CoreV1().Namespaces().Delete(ctx, "theirs", metav1.DeleteOptions{}), &unsupported)

	granted, err := run.CoreV1().ServiceAccounts("theirs").CreateToken(ctx, "limited", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	require.NoError(t, err)
	for _, config.BearerToken = range []string{granted.Status.Token, ""} {
		_, err = kubernetes.NewForConfigOrDie(config).CoreV1().Secrets("theirs").List(ctx, metav1.ListOptions{})
		assert.True(t, apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err), "only the run's token has the user's permissions: %v", err)
	}

	// A webhook that is down refuses the run's objects, and nobody else's.
	_, err = run.Apply(ctx, parse(t, `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: down},
		webhooks: [{name: down.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: run, name: absent}},
			rules: [{apiGroups: [""], apiVersions: [v1], resources: [secrets], operations: [CREATE]}]}]}`))
	require.NoError(t, err)
	refused := func(client *kube.Client, namespace string) bool {
		_, err := client.CoreV1().Secrets(namespace).Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{GenerateName: "a-"}}, metav1.CreateOptions{})
		return err != nil && strings.Contains(err.Error(), "failed calling webhook")
	}
	for _, namespace := range []string{"run", "kube-public"} {
		assert.Eventually(t, func() bool { return refused(run, namespace) }, time.Minute, 50*time.Millisecond, namespace)
	}
	assert.False(t, refused(owner, "default"))

	// A CRD would take with it what somebody else has made of its kind since.
	adopted := []string{crd("Gizmo", "gizmos"), `{apiVersion: example.com/v1, kind: Gizmo, metadata: {name: a, namespace: theirs}}`}
	for i, client := range []*kube.Client{run, owner} {
		_, err := client.Apply(ctx, parse(t, adopted[i]))
		require.NoError(t, err)
	}
	var left *cluster.LeftBehindError
	require.ErrorAs(t, c.Release(ctx), &left)
	require.Len(t, left.Objects, 1)
	assert.Contains(t, left.Objects[0], "gizmos.example.com: it stays")
	assert.NotEqual(t, "gone", version(adopted[1]))
	for _, document := range append(made,
		`{apiVersion: v1, kind: Namespace, metadata: {name: run}}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: `+created.Name+`}}`,
	)[2:] {
		assert.Equal(t, "gone", version(document), document)
	}
	assert.Equal(t, "gone", version(made[0]))
	assert.Equal(t, versions, []string{version(before[0]), version(before[1])})

	kept, err := backend.Acquire(ctx, cluster.Spec{})
	require.NoError(t, err)
	run, err = kube.New(kept.Config(), "kept")
	require.NoError(t, err)
	require.NoError(t, run.EnsureNamespace(ctx, "kept"))
	t.Setenv("TMPDIR", t.TempDir())
	path, err := kept.Keep(ctx)
	require.NoError(t, err)
	require.NoError(t, backend.Close(ctx))
	assert.NotEqual(t, "gone", version(`{apiVersion: v1, kind: Namespace, metadata: {name: kept}}`))
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Contains(t, string(content), "current-context: chosen")
	assert.NotContains(t, string(content), "production")

	require.NoError(t, owner.Dynamic.Resource(schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "gizmos"}).Namespace("theirs").Delete(ctx, "a", metav1.DeleteOptions{}))
	require.NoError(t, Clean(ctx, cluster.Options{Context: "chosen"}, nil))
	assert.Equal(t, "gone", version(adopted[0]))
	assert.Equal(t, "gone", version(`{apiVersion: v1, kind: Namespace, metadata: {name: kept}}`))
	records, err := journals(owner).List(ctx, metav1.ListOptions{LabelSelector: journalLabel})
	require.NoError(t, err)
	assert.Empty(t, records.Items)
}
