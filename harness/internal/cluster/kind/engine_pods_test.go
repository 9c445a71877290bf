//go:build engine

package kind

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/plumbing/child"
)

func testImagesOnDemand(t *testing.T, b *bench) {
	strict := pod("strict", "example.com/shell:made-up")
	strict.Spec.Containers[0].Command = []string{"/manager"}
	strict.Spec.Containers[0].ImagePullPolicy = corev1.PullAlways
	strict.Spec.Containers[0].SecurityContext = &corev1.SecurityContext{RunAsNonRoot: new(true), ReadOnlyRootFilesystem: new(true)}
	pinned := pod("pinned", "example.com/shell@sha256:"+strings.Repeat("ab", 32))
	pinned.Spec.Containers[0].ImagePullPolicy = corev1.PullAlways
	dynamic := pod("dynamic", "example.com/sleep:1")
	dynamic.Spec.Containers[0].Args = []string{"infinity"}
	b.start(t, strict, pinned, dynamic)

	for _, call := range [][2]string{{"strict", "/manager"}, {"strict", "tool"}, {"pinned", "tool"}} {
		output, err := b.exec(t, call[0], call[1], "--version")
		require.NoError(t, err, call)
		assert.Equal(t, "one plain\n", output)
	}
	output, err := b.exec(t, "strict", "sh", "-c", "id -un && test -s /etc/ssl/certs/ca-certificates.crt && TZ=Asia/Tokyo date +%z")
	assert.NoError(t, err)
	assert.Equal(t, "nonroot\n+0900\n", output, "a made image has users, CA roots and time zones")
	assert.Equal(t, "example.com/shell:made-up", b.await(t, "strict", podReady).Status.ContainerStatuses[0].Image)
	failed, err := b.kube.CoreV1().Events("default").List(t.Context(), metav1.ListOptions{FieldSelector: "reason=Failed"})
	require.NoError(t, err)
	assert.Empty(t, failed.Items)
}

func testCommandAndFiles(t *testing.T, b *bench) {
	p := pod("command", "example.com/command:1")
	p.Spec.Containers[0].Command = []string{"/manager"}
	p.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "data", MountPath: "/usr/share/db/data"}}
	p.Spec.Volumes = []corev1.Volume{{Name: "data"}}
	b.start(t, p)
	output, err := b.exec(t, "command", "check", "--version")
	require.NoError(t, err)
	assert.Equal(t, "one\n", output)
	own, err := exec.Command("ls", "/usr/share").Output()
	require.NoError(t, err)
	output, err = b.exec(t, "command", "sh", "-c", "touch /usr/share/db/data/file && ls -I db /usr/share")
	require.NoError(t, err)
	assert.Equal(t, string(own), output, "it sees this machine's files, not the node's")
}

// onlyAPIServer does what the official image's kindnet makes of an egress policy,
// at the same point of a packet's way.
const onlyAPIServer = `table inet kindnet {
	chain leaving { type filter hook postrouting priority 95; ct state established accept; ip saddr %s tcp dport != 6443 drop; }
}`

func testEgressPolicy(t *testing.T, b *bench) {
	for _, n := range b.workers {
		_, err := n.feed(t.Context(), fmt.Appendf(nil, onlyAPIServer, podSubnet), "nft", "-f", "-")
		require.NoError(t, err)
		defer func() { assert.NoError(t, n.dropTable(t.Context(), "kindnet")) }()
	}
	_, err := b.get(t, b.await(t, "server", podReady).Status.PodIP, "8080")
	require.Error(t, err, "the policy holds")
	testRelay(t, b)
	output, err := b.exec(t, "server", "dbctl", "status")
	require.NoError(t, err)
	assert.Equal(t, "serving", output)
}

// testDetour is a user of Docker who cannot enter a node's network.
func testDetour(t *testing.T, b *bench) {
	dns, err := b.kube.CoreV1().Services(metav1.NamespaceSystem).Get(t.Context(), "kube-dns", metav1.GetOptions{})
	require.NoError(t, err)
	detour, err := b.openDetour(netip.MustParseAddr(dns.Spec.ClusterIP))
	require.NoError(t, err)
	defer func(inside *namespace) { b.inside = inside }(b.inside)
	b.inside = &namespace{detour: detour}
	testLocalProcess(t, b)
}

func testStubs(t *testing.T, b *bench) {
	probed := pod("probed", "db:8")
	probed.Spec.InitContainers = []corev1.Container{{Name: "init", Image: "db:8", Command: []string{"/opt/migrate.sh"}}}
	for name, probe := range map[string]corev1.ProbeHandler{
		"http":  {HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt(81)}},
		"https": {HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromInt(82), Scheme: corev1.URISchemeHTTPS}},
		"tcp":   {TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt(83)}},
		"grpc":  {GRPC: &corev1.GRPCAction{Port: 84}},
		"exec":  {Exec: &corev1.ExecAction{Command: []string{"/opt/db/ready"}}},
	} {
		probed.Spec.Containers = append(probed.Spec.Containers, corev1.Container{
			Name: name, Image: "db:8", Command: []string{"/bin/sh", "-c", "db"},
			ReadinessProbe: &corev1.Probe{ProbeHandler: probe, PeriodSeconds: 1},
		})
	}
	b.start(t, probed)
	require.NoError(t, b.kube.CoreV1().Pods("default").Delete(t.Context(), "probed", metav1.DeleteOptions{}))

	output, err := b.exec(t, "server", "dbctl", "status")
	require.NoError(t, err)
	assert.Equal(t, "serving", output)

	_, err = b.kube.CoreV1().Services("default").Create(t.Context(), service("server"), metav1.CreateOptions{})
	require.NoError(t, err)
	b.awaitAnswer(t, "server.default.svc", "80")
}

func service(name string) *corev1.Service {
	return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.ServiceSpec{
		Type: corev1.ServiceTypeNodePort, Selector: map[string]string{"name": name},
		Ports: []corev1.ServicePort{{Port: 80, TargetPort: intstr.FromInt(8080), NodePort: 30080}},
	}}
}

// serveName answers as the stub does, and returns where.
func serveName(t *testing.T, l net.Listener) (host, port string) {
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `"server"`) })}
	go func() { _ = server.Serve(l) }()
	t.Cleanup(func() { _ = server.Close() })
	host, port, err := net.SplitHostPort(l.Addr().String())
	require.NoError(t, err)
	return host, port
}

// testOffline calls the gateway, which all traffic for the outside must pass, and which is this machine.
func testOffline(t *testing.T, b *bench) {
	route, err := b.controlPlane.run(t.Context(), "ip", "-4", "route", "show", "default")
	require.NoError(t, err)
	gateway := strings.Fields(string(route))[2]
	l, err := net.Listen("tcp", net.JoinHostPort(gateway, "0"))
	require.NoError(t, err, "this test needs an engine that runs as root on this machine")
	host, port := serveName(t, l)

	_, err = b.get(t, host, port)
	assert.Error(t, err, "from a pod")
	for _, n := range b.nodes() {
		_, err := n.run(t.Context(), "timeout", "2", "bash", "-c", getName, host, port)
		assert.ErrorContains(t, err, "refused", "from %s", n.name)
		sources, err := n.run(t.Context(), "grep", "^hosts:", "/etc/nsswitch.conf")
		require.NoError(t, err)
		assert.NotContains(t, string(sources), "dns", "%s could ask a name server while it boots", n.name)
	}
	testAnswersToADeadPod(t, b, gateway)
}

// strays counts what is bound for a pod that is gone, before the firewall and
// after it, where it also stops it.
const strays = `table ip strays {
	counter before {}
	counter after {}
	chain early { type filter hook forward priority -50; ip daddr %[1]s rt ip nexthop %[2]s counter name before; }
	chain late { type filter hook postrouting priority 200; ip daddr %[1]s rt ip nexthop %[2]s counter name after drop; }
}`

// A dead pod has no route but the default, and its peers go on answering it.
func testAnswersToADeadPod(t *testing.T, b *bench, gateway string) {
	worker := b.workers[0]
	_, err := worker.feed(t.Context(), fmt.Appendf(nil, strays, podSubnet, gateway), "nft", "-f", "-")
	require.NoError(t, err)
	counter := func(name string) string {
		output, _ := worker.run(t.Context(), "nft", "list", "counter", "ip", "strays", name)
		return string(output)
	}
	l, err := b.Listen(t.Context(), cluster.FromPods)
	require.NoError(t, err)
	b.start(t, b.on(0, pod("doomed", shellImage)))
	go func() {
		_, _ = b.exec(t, "doomed", "bash", "-c", "cat </dev/tcp/"+strings.Replace(l.Addr().String(), ":", "/", 1))
	}()
	conn, err := l.Accept()
	require.NoError(t, err)
	defer func() { _ = conn.Close() }()

	_, err = worker.run(t.Context(), "ip", "route", "delete", b.await(t, "doomed", podReady).Status.PodIP)
	require.NoError(t, err)
	_, err = io.WriteString(conn, "are you there?")
	require.NoError(t, err)
	eventually(t, func(c *assert.CollectT) { assert.Regexp(c, "packets [1-9]", counter("before")) })
	assert.Contains(t, counter("after"), "packets 0 ")
}

func testRelay(t *testing.T, b *bench) {
	l, err := b.Listen(t.Context(), cluster.FromPods)
	require.NoError(t, err)
	host, port := serveName(t, l)
	b.awaitAnswer(t, host, port)
}

func testLocalProcess(t *testing.T, b *bench) {
	l, err := b.Listen(t.Context(), cluster.FromProcess)
	require.NoError(t, err)
	host, port := serveName(t, l)
	api, err := url.Parse(b.Config().Host)
	require.NoError(t, err)

	for _, call := range [][3]string{
		{host, port, `"server"`},
		{"server.default.svc", "80", `"server"`},
		{api.Hostname(), api.Port(), "HTTPS server"},
	} {
		var output bytes.Buffer
		process, err := b.Start(t.Context(), child.Command{
			Argv: []string{"bash", "-c", getName, call[0], call[1]}, Env: []string{"PATH=" + os.Getenv("PATH")}, Output: &output,
		})
		require.NoError(t, err)
		_, err = process.Wait()
		require.NoError(t, err)
		assert.Contains(t, output.String(), call[2])
	}
	_, err = b.Start(t.Context(), child.Command{Argv: []string{"./missing"}, Dir: t.TempDir()})
	assert.ErrorContains(t, err, "missing")
}

func testDisks(t *testing.T, b *bench) {
	source, err := b.CreateDisk(t.Context(), "both", "")
	require.NoError(t, err)
	var pods []*corev1.Pod
	for worker, name := range []string{"writer", "reader"} {
		p := b.on(worker, pod(name, shellImage))
		p.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{HostPath: source.HostPath}}}
		p.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "data", MountPath: "/data"}}
		pods = append(pods, p)
	}
	b.start(t, pods...)
	_, err = b.exec(t, "writer", "touch", "/data/marker")
	require.NoError(t, err)
	_, err = b.exec(t, "reader", "cat", "/data/marker")
	require.NoError(t, err)

	require.NoError(t, b.DeleteDisk(t.Context(), "both"))
	_, err = b.exec(t, "reader", "cat", "/data/marker")
	assert.Error(t, err)
	assert.NoError(t, b.DeleteDisk(t.Context(), "both"))
}
