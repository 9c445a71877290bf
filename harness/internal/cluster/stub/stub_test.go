package stub_test

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/seatrial/seatrial/harness/internal/cluster/stub"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

func named(name string) *corev1.Pod { return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}} }

func TestHandler(t *testing.T) {
	var reported []string
	handler, err := stub.Handler(scenario.Stub{HTTP: []scenario.StubAnswer{
		{Port: 81, Path: "/", Body: "another port"},
		{Path: "/members", CEL: "pods.map(p, p.metadata.name)"},
		{Path: "/members/{name}", CEL: "pods.exists(p, p.metadata.name == request.params.name) ? dyn(self.metadata.name) : null"},
		{Path: "/members/a", Body: "comes too late"},
		{Path: "/echo", Method: "post", Status: 201, CEL: "request.body + request.query.q"},
		{Path: "/broken", CEL: "self.nothing"},
	}}, 80, named("b"), func() []*corev1.Pod { return []*corev1.Pod{named("b"), named("a")} }, func(what string) { reported = append(reported, what) })
	require.NoError(t, err)

	for _, c := range []struct {
		method, url, agent string
		status             int
		body               string
	}{
		{"GET", "/members", "", 200, `["a","b"]`},
		{"GET", "/members/a", "", 200, `"b"`},
		{"GET", "/members/z", "", 404, "404 page not found\n"},
		{"POST", "/echo?q=!", "", 201, `"hello!"`},
		{"GET", "/echo", "", 200, ""},
		{"GET", "/broken", "", 500, "stub answer /broken: no such key: nothing\n"},
		{"GET", "/broken", "kube-probe/1.37", 200, ""},
	} {
		request, response := httptest.NewRequest(c.method, c.url, strings.NewReader("hello")), httptest.NewRecorder()
		request.Header.Set("User-Agent", c.agent)
		handler.ServeHTTP(response, request)
		assert.Equal(t, c.status, response.Code, c.url)
		assert.Equal(t, c.body, response.Body.String(), c.url)
	}
	assert.Equal(t, []string{"has no answer to GET /echo on port 80"}, reported)
}

func TestBadAnswers(t *testing.T) {
	for _, answer := range []scenario.StubAnswer{{Path: "/{open"}, {Path: "/", CEL: "1 +"}} {
		_, err := stub.Handler(scenario.Stub{HTTP: []scenario.StubAnswer{answer}}, 80, named("a"), nil, nil)
		assert.ErrorContains(t, err, "stub answer "+answer.Path)
	}
}

func TestExec(t *testing.T) {
	spec := scenario.Stub{Exec: []scenario.StubExec{{Command: "^ctl drain", Output: "busy", Exit: 2}}}
	output, exit, listed := stub.Exec(spec, []string{"ctl", "drain", "now"})
	assert.Equal(t, "busy", output)
	assert.Equal(t, 2, exit)
	assert.True(t, listed)
	output, exit, listed = stub.Exec(spec, []string{"ctl", "status"})
	assert.Empty(t, output)
	assert.Zero(t, exit)
	assert.False(t, listed)
}

func TestPortsAndFinishes(t *testing.T) {
	server := &corev1.Container{
		Name:           "server",
		Ports:          []corev1.ContainerPort{{Name: "web", ContainerPort: 80}, {ContainerPort: 53, Protocol: corev1.ProtocolUDP}},
		ReadinessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromString("web")}}},
		LivenessProbe:  &corev1.Probe{ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(81)}}},
	}
	assert.Equal(t, []int{80, 81, 90}, stub.Ports(scenario.Stub{HTTP: []scenario.StubAnswer{{Port: 90}, {}}}, server))

	task, setup := &corev1.Container{Name: "task"}, corev1.Container{Name: "setup"}
	pod := &corev1.Pod{Spec: corev1.PodSpec{RestartPolicy: corev1.RestartPolicyAlways, InitContainers: []corev1.Container{setup}}}
	ends := func(c *corev1.Container) bool { return stub.LifeOf(scenario.Stub{}, pod, c, nil).Ends }
	assert.True(t, ends(&setup))
	assert.False(t, ends(task))
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	assert.True(t, ends(task))
	assert.False(t, ends(server))
	pod.Spec.Containers = []corev1.Container{*server, *task}
	assert.False(t, ends(task), "a sidecar lives as long as what it is beside")
	pod.OwnerReferences = []metav1.OwnerReference{{Kind: "Job", Controller: new(true)}}
	assert.True(t, ends(server))
	assert.Equal(t, stub.Life{}, stub.LifeOf(scenario.Stub{Runs: scenario.Forever}, pod, server, nil))
	assert.Equal(t, stub.Life{Ends: true, After: 5 * time.Second, Exit: 1}, stub.LifeOf(scenario.Stub{Runs: "5s", Exit: 1}, named("a"), server, nil))
}

func TestServerReportsOtherProtocols(t *testing.T) {
	for name, c := range map[string]struct {
		sends    string
		reported bool
	}{
		"HTTP":                           {"GET / HTTP/1.0\r\n\r\n", false},
		"a protocol of lines":            {"*1\r\n$4\r\nPING\r\n", true},
		"gRPC":                           {"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", true},
		"a client that is greeted first": {"", true},
	} {
		t.Run(name, func(t *testing.T) {
			reports := make(chan string, 1)
			server := httptest.NewUnstartedServer(nil)
			server.Config = stub.Server(http.NotFoundHandler(), 6379, func(what string) {
				reports <- what
				go server.CloseClientConnections()
			})
			server.Start()
			conn, err := net.Dial("tcp", server.Listener.Addr().String())
			require.NoError(t, err)
			defer conn.Close()
			_, err = io.WriteString(conn, c.sends)
			require.NoError(t, err)
			_, _ = io.ReadAll(conn)
			if c.reported {
				assert.Equal(t, "cannot speak the protocol of port 6379", <-reports)
			}
			server.Close()
			assert.Empty(t, reports)
		})
	}
}
