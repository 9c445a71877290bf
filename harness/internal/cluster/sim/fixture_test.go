package sim

import (
	"bytes"
	"context"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/plumbing/child"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

const patience, tick = time.Minute, 50 * time.Millisecond

func self(t testing.TB) string {
	path, err := os.Executable()
	require.NoError(t, err)
	return path
}

func testImages(t testing.TB) cluster.Images {
	return cluster.Images{
		{Pattern: "tool", Binary: self(t), Env: map[string]string{asTool: "1"}},
		{Pattern: "shell", Binary: "/bin/sh", Env: map[string]string{"FROM_IMAGE": "image", "OVERRIDDEN": "image"}},
		{Pattern: "member", Stub: &scenario.Stub{
			HTTP: []scenario.StubAnswer{{Port: 8080, Path: "/name", CEL: "self.metadata.name"}},
			Exec: []scenario.StubExec{{Command: "^status", Output: "fine\n"}, {Command: "^fail", Exit: 3}},
		}},
	}
}

// fixture is a cluster, seen from the namespace default.
type fixture struct {
	*simCluster

	t    testing.TB
	kube *kube.Client
}

func newBackend(t testing.TB) *backend {
	if testing.Short() {
		t.Skip("needs a cluster")
	}
	b, err := New(t.Context(), cluster.Options{Offline: true, ControlPlane: os.Getenv("SEATRIAL_TEST_CONTROL_PLANE")})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, b.Close(context.Background())) })
	return b.(*backend)
}

func acquire(t testing.TB, b *backend, nodes ...scenario.NodePool) fixture {
	return acquireWith(t, b, cluster.Spec{Images: testImages(t), Nodes: nodes})
}

func acquireWith(t testing.TB, b *backend, spec cluster.Spec) fixture {
	c, err := b.Acquire(t.Context(), spec)
	require.NoError(t, err)
	t.Cleanup(func() {
		if log, _ := os.ReadFile(c.(*simCluster).logPath); t.Failed() {
			t.Logf("the nodes' log:\n%s", log[:min(len(log), 4096)])
		}
	})
	client, err := kube.New(c.Config(), "default")
	require.NoError(t, err)
	f := fixture{c.(*simCluster), t, client}
	f.apply(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}`)
	return f
}

// each runs cases side by side, on one cluster.
func (f fixture) each(cases map[string]func(*testing.T, fixture)) {
	for name, run := range cases {
		f.t.(*testing.T).Run(name, func(t *testing.T) {
			t.Parallel()
			run(t, fixture{f.simCluster, t, f.kube})
		})
	}
}

func (f fixture) apply(documents ...string) {
	f.t.Helper()
	for _, document := range documents {
		object := &unstructured.Unstructured{}
		require.NoError(f.t, yaml.Unmarshal([]byte(strings.ReplaceAll(document, "\t", " ")), object))
		_, err := f.kube.Apply(f.t.Context(), object)
		require.NoError(f.t, err)
	}
}

// pod makes a pod from the fields of its spec, labelled app: name.
func (f fixture) pod(name, spec string) {
	f.t.Helper()
	f.apply(`{apiVersion: v1, kind: Pod, metadata: {name: ` + name + `, labels: {app: ` + name + `}}, spec: {` + spec + `}}`)
}

func (f fixture) service(name, app, spec string) {
	f.t.Helper()
	f.apply(`{apiVersion: v1, kind: Service, metadata: {name: ` + name + `}, spec: {selector: {app: ` + app + `}, ` + spec + `}}`)
}

func (f fixture) eventually(check func(c *assert.CollectT)) {
	f.t.Helper()
	require.EventuallyWithT(f.t, check, patience, tick)
}

func (f fixture) await(name string, holds func(*corev1.Pod) bool) (pod *corev1.Pod) {
	f.t.Helper()
	f.eventually(func(c *assert.CollectT) {
		var err error
		pod, err = f.kube.CoreV1().Pods("default").Get(f.t.Context(), name, metav1.GetOptions{})
		require.NoError(c, err)
		require.True(c, holds(pod), "status: %s", &pod.Status)
	})
	return pod
}

func (f fixture) remove(name string) {
	f.t.Helper()
	pods := f.kube.CoreV1().Pods("default")
	require.NoError(f.t, pods.Delete(f.t.Context(), name, metav1.DeleteOptions{}))
	f.eventually(func(c *assert.CollectT) {
		_, err := pods.Get(f.t.Context(), name, metav1.GetOptions{})
		assert.True(c, apierrors.IsNotFound(err))
	})
}

func (f fixture) awaitEvent(pod, reason, message string) {
	f.t.Helper()
	f.eventually(func(c *assert.CollectT) {
		events, err := f.kube.CoreV1().Events("default").List(f.t.Context(), metav1.ListOptions{FieldSelector: "involvedObject.name=" + pod + ",reason=" + reason})
		require.NoError(c, err)
		require.NotEmpty(c, events.Items)
		assert.Contains(c, events.Items[0].Message, message)
	})
}

func (f fixture) logs(pod string, options corev1.PodLogOptions) string {
	f.t.Helper()
	text, err := f.kube.CoreV1().Pods("default").GetLogs(pod, &options).DoRaw(f.t.Context())
	require.NoError(f.t, err)
	return string(text)
}

func (f fixture) exec(pod string, argv ...string) (string, error) {
	return f.stream(pod, false, "", argv)
}

func (f fixture) stream(pod string, webSocket bool, input string, argv []string) (string, error) {
	url := f.kube.CoreV1().RESTClient().Post().Namespace("default").Resource("pods").Name(pod).SubResource("exec").
		VersionedParams(&corev1.PodExecOptions{Command: argv, Stdin: true, Stdout: true}, scheme.ParameterCodec).URL()
	executor, err := remotecommand.NewSPDYExecutor(f.Config(), http.MethodPost, url)
	if webSocket {
		executor, err = remotecommand.NewWebSocketExecutor(f.Config(), http.MethodGet, url.String())
	}
	if err != nil {
		return "", err
	}
	var output bytes.Buffer
	err = executor.StreamWithContext(f.t.Context(), remotecommand.StreamOptions{Stdin: bytes.NewBufferString(input), Stdout: &output})
	return output.String(), err
}

// awaitOutput runs a command in a pod until it succeeds with the wanted output.
func (f fixture) awaitOutput(want, pod string, argv ...string) {
	f.t.Helper()
	f.eventually(func(c *assert.CollectT) {
		output, err := f.exec(pod, argv...)
		assert.NoError(c, err)
		assert.Equal(c, want, output)
	})
}

// local runs a tool as a local operator.
func (f fixture) local(args ...string) (string, int) {
	f.t.Helper()
	var output bytes.Buffer
	process, err := f.Start(f.t.Context(), child.Command{Argv: append([]string{self(f.t)}, args...), Env: []string{asTool + "=1"}, Output: &output})
	require.NoError(f.t, err)
	code, err := process.Wait()
	require.NoError(f.t, err)
	return output.String(), code
}

func has(kind corev1.PodConditionType) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool {
		for _, c := range pod.Status.Conditions {
			if c.Type == kind {
				return c.Status == corev1.ConditionTrue
			}
		}
		return false
	}
}

var ready = has(corev1.PodReady)

func unready(pod *corev1.Pod) bool { return !ready(pod) }

func in(phase corev1.PodPhase) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool { return pod.Status.Phase == phase }
}

func waiting(reason string) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool {
		all := pod.Status.ContainerStatuses
		return len(all) > 0 && all[0].State.Waiting != nil && all[0].State.Waiting.Reason == reason
	}
}

func restarted(pod *corev1.Pod) bool {
	return ready(pod) && pod.Status.ContainerStatuses[0].RestartCount > 0
}
