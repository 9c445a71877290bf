package sim

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"log/slog"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// processes returns the IDs of those with text in their command line or in the
// name of their working directory.
func processes(text string) []int {
	var pids []int
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		cmdline, _ := os.ReadFile(dir + "/cmdline")
		cwd, _ := os.Readlink(dir + "/cwd")
		if bytes.Contains(cmdline, []byte(text)) || strings.Contains(cwd, text) {
			pid, _ := strconv.Atoi(filepath.Base(dir))
			pids = append(pids, pid)
		}
	}
	return pids
}

func (f fixture) signalProgram(name string, sig syscall.Signal) {
	for _, pid := range processes(f.dir) {
		if cmdline, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline"); bytes.Contains(cmdline, []byte("/"+name+"\x00")) {
			require.NoError(f.t, syscall.Kill(pid, sig))
			return
		}
	}
	require.Fail(f.t, "no such program", name)
}

func (f fixture) awaitBroken() (cause error) {
	f.eventually(func(c *assert.CollectT) {
		select {
		case cause = <-f.Broken():
		default:
			c.Errorf("the cluster is not broken")
		}
	})
	return cause
}

func TestControlPlane(t *testing.T) {
	f := acquire(t, newBackend(t))

	anonymous, err := rest.HTTPClientFor(rest.AnonymousClientConfig(f.Config()))
	require.NoError(t, err)
	response, err := anonymous.Get(f.Config().Host + "/version")
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	assert.Equal(t, http.StatusUnauthorized, response.StatusCode)
	info, err := os.Stat(f.dir)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o700), info.Mode().Perm())

	f.apply(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: news.example.com}, spec: {group: example.com,
		scope: Cluster, names: {kind: New, plural: news}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`)
	before := processes(f.dir)
	require.NoError(t, f.Rediscover(t.Context()))
	assert.NotEqual(t, before, processes(f.dir))
	assert.Len(t, processes(f.dir), len(before))

	f.pod("survivor", `containers: [`+server+`]`)
	f.await("survivor", ready)
	resume, err := f.StopAPIServer(t.Context())
	require.NoError(t, err)
	_, err = f.kube.CoreV1().Pods("default").Create(t.Context(), &corev1.Pod{}, metav1.CreateOptions{})
	assert.Regexp(t, "reset|EOF|pipe|closed|lost", err)
	require.NoError(t, resume(t.Context()))
	f.pod("after", `containers: [{name: c, image: unknown}]`)
	f.await("after", ready)
	assert.Zero(t, f.await("survivor", ready).Status.ContainerStatuses[0].RestartCount)
	assert.Empty(t, f.Broken(), "faults are not breakage")

	f.signalProgram("kube-scheduler", syscall.SIGKILL)
	assert.ErrorContains(t, f.awaitBroken(), "kube-scheduler was ended by a signal (killed)")

	require.NoError(t, f.Release(t.Context()))
	assert.Empty(t, processes(f.dir))
	assert.NoDirExists(t, f.dir)
}

func TestKeptClusterOutlivesItsBackend(t *testing.T) {
	b := newBackend(t)
	f := acquire(t, b)
	f.apply(`{apiVersion: v1, kind: Pod, metadata: {name: op, labels: {` + kube.OperatorLabel + `: op}}, spec: {containers: [{name: c, image: "op:1"}]}}`)
	var unsupported *cluster.UnsupportedError
	require.ErrorAs(t, f.awaitBroken(), &unsupported)
	assert.Contains(t, unsupported.Reason, "needs op:1: give it an entry")

	kubeconfig, err := f.Keep(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, f.process.Signal(syscall.SIGTERM))
		<-f.exited
		assert.NoDirExists(t, f.dir)
	})
	require.NoError(t, b.Close(t.Context()))
	require.NoError(t, Clean(t.Context(), slog.Default()))
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	require.NoError(t, err)
	assert.Equal(t, f.Config().BearerToken, config.BearerToken)
	f.pod("later", `containers: [{name: c, image: unknown}]`)
	f.await("later", ready)
}

func TestKilledHarnessLeavesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a cluster")
	}
	mark := rand.Text()
	harness := exec.Command(self(t), "harness", `setsid sh -c 'sleep 1000; :' detached-`+mark[:5]+`"`+mark[5:]+`" & sleep 1000`)
	harness.Env, harness.Stderr = append(os.Environ(), asTool+"=1"), os.Stderr
	_, err := harness.StdinPipe()
	require.NoError(t, err)
	output, err := harness.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, harness.Start())
	dir, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	dir = strings.TrimSpace(dir)
	require.DirExists(t, dir)
	require.Eventually(t, func() bool { return len(processes(mark)) == 2 }, patience, tick)

	require.NoError(t, harness.Process.Kill())
	require.Error(t, harness.Wait())
	assert.Eventually(t, func() bool { return len(processes(mark))+len(processes(dir)) == 0 }, patience, tick)
	assert.NoDirExists(t, dir)
}

func TestWithoutNamespaces(t *testing.T) {
	b := newBackend(t)
	b.noNamespaces = "they are forbidden"
	f := acquire(t, b)
	f.pod("stub", `containers: [{name: c, image: unknown}]`)
	f.service("stub", "stub", `ports: [{port: 80}]`)
	pod := f.await("stub", ready)
	f.eventually(func(c *assert.CollectT) {
		slices, err := f.kube.DiscoveryV1().EndpointSlices("default").List(t.Context(), metav1.ListOptions{})
		require.NoError(c, err)
		assert.Contains(c, slices.String(), pod.Status.PodIP)
	})

	// Connecting a datagram socket sends nothing, so this is safe if the guard fails.
	for _, address := range []string{"127.0.0.1:53", "192.0.2.1:9", pod.Status.PodIP + ":9"} {
		output, _ := f.local("dial", "udp", address)
		assert.Contains(t, output, "network is unreachable", address)
	}
	f.awaitEvent("stub", kube.StubCannotAnswer, "cannot be reached")
	f.awaitOutput("", "stub", "anything")
	_, code := f.local("dial", "tcp", f.address)
	assert.Zero(t, code)
	assert.True(t, netip.MustParseAddr(pod.Status.PodIP).IsMulticast())

	f.apply(`{apiVersion: v1, kind: Pod, metadata: {name: operator, labels: {` + kube.OperatorLabel + `: op}}, spec: {restartPolicy: Never,
		containers: [{name: c, image: shell, args: [-c, 'cat $0 /var/run/secrets/kubernetes.io/serviceaccount/namespace; grep -c token: $KUBECONFIG', /etc/pod/name],
			volumeMounts: [{name: pod, mountPath: /etc/pod}]}],
		volumes: [{name: pod, downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}}]}}`)
	f.await("operator", func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodSucceeded })
	assert.Equal(t, "operatordefault1\n", f.logs("operator", corev1.PodLogOptions{}))

	var unsupported *cluster.UnsupportedError
	assert.NoError(t, b.Screen(&scenario.Scenario{Images: map[string]scenario.Image{"op": {Go: "op"}, "*": {Stub: &scenario.Stub{}}}}))
	assert.ErrorAs(t, b.Screen(&scenario.Scenario{Images: map[string]scenario.Image{"op": {Go: "op"}, "db": {Go: "db"}}}), &unsupported)
	_, err := f.Drop(t.Context(), cluster.Link{From: []*corev1.Pod{pod}, Percent: 100})
	require.ErrorAs(t, err, &unsupported)
	f.pod("real", `containers: [`+server+`]`)
	require.ErrorAs(t, f.awaitBroken(), &unsupported)
	assert.Contains(t, unsupported.Reason, "they are forbidden")
}

func TestClustersShareOnlyTheDefaultRoles(t *testing.T) {
	b := newBackend(t)
	b.cacheDir = t.TempDir()
	first := acquire(t, b)
	first.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: mine}}`)
	second := acquire(t, b)
	role := func(f fixture, name string) (types.UID, error) {
		role, err := f.kube.RbacV1().ClusterRoles().Get(t.Context(), name, metav1.GetOptions{})
		return role.UID, err
	}
	made, err := role(first, "view")
	require.NoError(t, err)
	seeded, err := role(second, "view")
	require.NoError(t, err)
	assert.Equal(t, made, seeded)
	_, err = role(second, "mine")
	require.ErrorContains(t, err, "not found")

	first.signalProgram("etcd", syscall.SIGSTOP)
	assert.ErrorContains(t, first.awaitBroken(), "etcd hangs")
	assert.Empty(t, second.Broken())
}
