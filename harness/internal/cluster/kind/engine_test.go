//go:build engine

package kind

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/image"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

const (
	shellImage = "example.com/shell:1"
	stubImage  = "db:7"
	within     = time.Minute
)

// TestEngine tries every ability on one real, offline cluster. It needs Docker or Podman.
// SEATRIAL_TEST_NODE_IMAGE names an image to use in place of the built one.
func TestEngine(t *testing.T) {
	home := t.TempDir()
	t.Setenv("KUBECONFIG", filepath.Join(home, "config"))
	b, err := New(t.Context(), cluster.Options{Offline: true, NodeImage: os.Getenv("SEATRIAL_TEST_NODE_IMAGE"), Log: slog.Default()})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, b.Close(context.Background())) })

	pool := scenario.NodePool{Count: 1, Labels: map[string]string{"pool": "db"}, Taints: []scenario.Taint{{Key: "pool", Effect: corev1.TaintEffectNoSchedule}}}
	spec := cluster.Spec{Nodes: []scenario.NodePool{pool}, Images: testImages(t, "one"), LogDir: t.TempDir()}
	first := acquire(t, b, spec)
	first.start(t, pod("client", shellImage), first.on(1, pod("server", stubImage)))
	for _, step := range []struct {
		name string
		test func(*testing.T, *bench)
	}{
		{"images", testImagesOnDemand}, {"stubs", testStubs}, {"offline", testOffline}, {"relay", testRelay},
		{"a command and files", testCommandAndFiles}, {"a NetworkPolicy", testEgressPolicy},
		{"local process", testLocalProcess}, {"local process of another user", testDetour}, {"disks", testDisks}, {"drop", testDrop}, {"containers", testContainers},
		{"machines", testMachines}, {"a hung control plane", testHungControlPlane}, {"a live cluster survives Clean", testCleanSpares},
	} {
		t.Run(step.name, func(t *testing.T) { step.test(t, first) })
	}
	t.Run("reset", func(t *testing.T) { testReset(t, b, first, spec) })
	t.Run("a dead node", func(t *testing.T) { testDeadNode(t, acquire(t, b, spec)) })

	require.NoError(t, b.Close(t.Context()))
	for _, listing := range [][]string{{"ps", "--all"}, {"network", "ls"}, {"volume", "ls", "--format", "{{.Name}} {{.Labels}}"}} {
		output, err := first.engine.Run(t.Context(), listing...)
		require.NoError(t, err)
		assert.NotContains(t, output, first.name)
	}
	assert.NoDirExists(t, first.dir)
	assert.NoFileExists(t, filepath.Join(home, "config"))
}

// testImages has a script, whose --version prints version, a dynamically linked program and a stub.
func testImages(t *testing.T, version string) cluster.Images {
	script := filepath.Join(t.TempDir(), "tool")
	content := "#!/bin/sh\n[ \"$1\" = --version ] && exec echo " + version + " $FLAVOUR\nexec sleep infinity\n"
	require.NoError(t, os.WriteFile(script, []byte(content), 0o755))
	command, err := image.Build(t.Context(), map[string]scenario.Image{
		"example.com/command:1": {Command: []string{"sleep", "infinity"}, Files: map[string]string{"/bin/check": script}},
	}, slog.Default())
	require.NoError(t, err)
	return cluster.Images{
		command[0],
		{Pattern: "example.com/shell*", Binary: script, Env: map[string]string{"FLAVOUR": "plain"}},
		{Pattern: "example.com/sleep:1", Binary: "/bin/sleep"},
		{Pattern: "db:*", Stub: &scenario.Stub{
			HTTP: []scenario.StubAnswer{{Port: 8080, Path: "/name", CEL: "self.metadata.name"}},
			Exec: []scenario.StubExec{{Command: "^dbctl status", Output: "serving"}},
		}},
	}
}

// bench is a run's cluster, with pods in the default namespace.
type bench struct{ *lease }

func acquire(t *testing.T, b cluster.Backend, spec cluster.Spec) *bench {
	t.Helper()
	start := time.Now()
	c, err := b.Acquire(t.Context(), spec)
	require.NoError(t, err)
	t.Logf("acquired in %s", time.Since(start))
	t.Cleanup(func() { assert.NoError(t, c.Release(context.Background())) })
	return &bench{c.(*lease)}
}

func pod(name, image string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"name": name}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: image}}},
	}
}

func (b *bench) on(worker int, p *corev1.Pod) *corev1.Pod {
	p.Spec.NodeName = b.workers[worker].name
	return p
}

// start returns once the pods are ready.
func (b *bench) start(t *testing.T, pods ...*corev1.Pod) {
	t.Helper()
	for _, p := range pods {
		_, err := b.kube.CoreV1().Pods("default").Create(t.Context(), p, metav1.CreateOptions{})
		require.NoError(t, err)
	}
	for _, p := range pods {
		b.await(t, p.Name, podReady)
	}
}

func (b *bench) await(t *testing.T, name string, holds func(*corev1.Pod) bool) (p *corev1.Pod) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		var err error
		p, err = b.kube.CoreV1().Pods("default").Get(t.Context(), name, metav1.GetOptions{})
		require.NoError(c, err)
		assert.True(c, holds(p), "Pod/%s: %s", name, &p.Status)
	})
	return p
}

func eventually(t *testing.T, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, within, 100*time.Millisecond)
}

func (b *bench) exec(t *testing.T, name string, argv ...string) (string, error) {
	request := b.kube.CoreV1().RESTClient().Post().Namespace("default").Resource("pods").Name(name).SubResource("exec").
		VersionedParams(&corev1.PodExecOptions{Command: argv, Stdout: true}, scheme.ParameterCodec)
	executor, err := remotecommand.NewSPDYExecutor(b.Config(), "POST", request.URL())
	if err != nil {
		return "", err
	}
	var output bytes.Buffer
	err = executor.StreamWithContext(t.Context(), remotecommand.StreamOptions{Stdout: &output})
	return output.String(), err
}

// getName is a bash script that fetches /name from host $0, port $1.
const getName = `exec 3<>/dev/tcp/$0/$1 && printf 'GET /name HTTP/1.0\r\n\r\n' >&3 && cat <&3`

// get asks from the client pod.
func (b *bench) get(t *testing.T, host, port string) (string, error) {
	return b.exec(t, "client", "timeout", "2", "bash", "-c", getName, host, port)
}

func (b *bench) awaitAnswer(t *testing.T, host, port string) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		answer, err := b.get(t, host, port)
		require.NoError(c, err)
		assert.Contains(c, answer, `"server"`)
	})
}
