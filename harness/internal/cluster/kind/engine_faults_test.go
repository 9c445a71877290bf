//go:build engine

package kind

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/harness/internal/cluster"
)

func testDrop(t *testing.T, b *bench) {
	client, server := []*corev1.Pod{b.await(t, "client", podReady)}, []*corev1.Pod{b.await(t, "server", podReady)}
	for _, link := range []cluster.Link{{From: client, To: server, Percent: 100}, {From: server, Percent: 99.99}} {
		undo, err := b.Drop(t.Context(), link)
		require.NoError(t, err)
		_, err = b.get(t, "server.default.svc", "80")
		assert.Error(t, err)
		require.NoError(t, undo(t.Context()))
		b.awaitAnswer(t, "server.default.svc", "80")
	}
}

func restarted(times int32) func(*corev1.Pod) bool {
	return func(p *corev1.Pod) bool { return podReady(p) && p.Status.ContainerStatuses[0].RestartCount == times }
}

func testContainers(t *testing.T, b *bench) {
	server := b.await(t, "server", podReady)
	undo, err := b.Freeze(t.Context(), server)
	require.NoError(t, err)
	_, err = b.get(t, server.Status.PodIP, "8080")
	assert.Error(t, err)
	require.NoError(t, undo(t.Context()))
	b.awaitAnswer(t, server.Status.PodIP, "8080")

	require.ErrorContains(t, b.Kill(t.Context(), server, "other"), "no running container other")
	_, err = b.Freeze(t.Context(), server)
	require.NoError(t, err)
	require.NoError(t, b.Kill(t.Context(), server))
	last := b.await(t, "server", restarted(1)).Status.ContainerStatuses[0].LastTerminationState
	assert.EqualValues(t, 137, last.Terminated.ExitCode)
}

func testMachines(t *testing.T, b *bench) {
	name := b.workers[1].name
	undo, err := b.PauseNode(t.Context(), name)
	require.NoError(t, err)
	_, err = b.get(t, "server.default.svc", "80")
	assert.Error(t, err)
	require.NoError(t, undo(t.Context()))
	b.awaitAnswer(t, "server.default.svc", "80")

	before := b.await(t, "server", podReady).Status.ContainerStatuses[0].RestartCount
	undo, err = b.LoseNode(t.Context(), name)
	require.NoError(t, err)
	b.await(t, "server", func(p *corev1.Pod) bool { return !podReady(p) })
	require.NoError(t, undo(t.Context()))
	b.await(t, "server", restarted(before+1))
	b.awaitAnswer(t, "server.default.svc", "80")

	undo, err = b.StopAPIServer(t.Context())
	require.NoError(t, err)
	assert.Error(t, b.apiReady(t.Context()))
	require.NoError(t, undo(t.Context()))
	assert.NoError(t, b.apiReady(t.Context()))

	require.NoError(t, b.Rediscover(t.Context()))
	assert.NoError(t, b.healthy(t.Context(), controllerManager))
	assert.Empty(t, b.Broken())
}

func testHungControlPlane(t *testing.T, b *bench) {
	for program := range healthURLs {
		pod, err := b.kube.CoreV1().Pods(metav1.NamespaceSystem).Get(t.Context(), program+"-"+b.controlPlane.name, metav1.GetOptions{})
		require.NoError(t, err)
		require.NoError(t, b.AwaitHealth(t.Context()))

		require.NoError(t, b.onPod(t.Context(), "freeze", pod))
		assert.ErrorContains(t, b.check(t.Context()), program+" does not answer")
		require.NoError(t, b.onPod(t.Context(), "thaw", pod))

		thaw, err := b.Freeze(t.Context(), pod)
		require.NoError(t, err)
		assert.NoError(t, b.check(t.Context()), "a fault explains it")
		require.NoError(t, thaw(t.Context()))
	}
}

func testCleanSpares(t *testing.T, b *bench) {
	require.NoError(t, Clean(t.Context(), slog.Default()))
	assert.NoError(t, b.apiReady(t.Context()))
}

const widgets = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`

const stuckWidget = `
apiVersion: example.com/v1
kind: Widget
metadata: {name: stuck, namespace: left, finalizers: [example.com/never]}`

func (b *bench) apply(t *testing.T, manifest string) {
	t.Helper()
	var object unstructured.Unstructured
	require.NoError(t, yaml.Unmarshal([]byte(manifest), &object))
	_, err := b.kube.Apply(t.Context(), &object)
	require.NoError(t, err)
}

// litter leaves all that makes an ordinary clean-up hang.
func litter(t *testing.T, b *bench) {
	ctx := t.Context()
	b.apply(t, widgets)
	b.apply(t, stuckWidget)
	require.NoError(t, b.kube.RbacV1().ClusterRoles().Delete(ctx, "cluster-admin", metav1.DeleteOptions{}))
	b.apply(t, "{apiVersion: v1, kind: Node, metadata: {name: "+b.workers[0].name+"}, spec: {unschedulable: true}}")
	_, err := b.kube.AdmissionregistrationV1().ValidatingWebhookConfigurations().Create(ctx, &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "dead"},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name: "dead.example.com", SideEffects: new(admissionv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
			ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: "left", Name: "gone"}},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.OperationAll},
				Rule:       admissionv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{"*"}},
			}},
		}},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	_, err = b.PauseNode(ctx, b.workers[0].name)
	require.NoError(t, err)
}

func testReset(t *testing.T, backend cluster.Backend, first *bench, spec cluster.Spec) {
	ctx := t.Context()
	litter(t, first)
	require.NoError(t, first.Release(ctx))
	logs, err := os.ReadFile(filepath.Join(spec.LogDir, "control-plane.log"))
	require.NoError(t, err)
	assert.Contains(t, string(logs), "kube-apiserver")

	b := acquire(t, backend, cluster.Spec{Images: testImages(t, "two")})
	require.Equal(t, first.name, b.name, "the cluster is used again")
	nodes, err := b.kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	require.NoError(t, err)
	assert.Len(t, nodes.Items, 2)
	_, err = b.kube.RbacV1().ClusterRoles().Get(ctx, "cluster-admin", metav1.GetOptions{})
	assert.NoError(t, err)
	objects, err := b.etcd.Read(ctx, registry)
	require.NoError(t, err)
	for key := range objects {
		assert.NotRegexp(t, `example\.com|/left|/dead|/pods/default/|/storageclasses/`, key)
	}
	b.start(t, pod("client", shellImage), pod("server", stubImage))
	output, err := b.exec(t, "client", "tool", "--version")
	require.NoError(t, err)
	assert.Equal(t, "two plain\n", output)
	_, err = b.kube.CoreV1().Services("default").Create(ctx, service("server"), metav1.CreateOptions{})
	require.NoError(t, err, "its node port is free again")
	b.apply(t, widgets)
	b.apply(t, stuckWidget)
	require.NoError(t, b.Release(ctx))

	b = acquire(t, backend, spec)
	require.Equal(t, first.name, b.name, "the parked node is used again")
	server := pod("server", stubImage)
	server.Spec.NodeSelector = spec.Nodes[0].Labels
	server.Spec.Tolerations = []corev1.Toleration{{Key: "pool", Operator: corev1.TolerationOpExists}}
	b.start(t, pod("client", shellImage), server)
	assert.Equal(t, b.workers[0].name, b.await(t, "client", podReady).Spec.NodeName)
	b.awaitAnswer(t, b.await(t, "server", podReady).Status.PodIP, "8080")
}

func testDeadNode(t *testing.T, b *bench) {
	_, err := b.engine.Run(t.Context(), "kill", b.controlPlane.name)
	require.NoError(t, err)
	select {
	case err := <-b.Broken():
		assert.ErrorContains(t, err, b.controlPlane.name)
	case <-time.After(within):
		t.Error("the cluster is not reported as broken")
	}
}
