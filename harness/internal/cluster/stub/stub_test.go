package stub_test

import (
	"net/http/httptest"
	"strings"
	"testing"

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
	handler, err := stub.Handler(scenario.Stub{HTTP: []scenario.StubAnswer{
		{Port: 81, Path: "/", Body: "another port"},
		{Path: "/members", CEL: "pods.map(p, p.metadata.name)"},
		{Path: "/members/{name}", CEL: "pods.exists(p, p.metadata.name == request.params.name) ? dyn(self.metadata.name) : null"},
		{Path: "/members/a", Body: "comes too late"},
		{Path: "/echo", Method: "post", Status: 201, CEL: "request.body + request.query.q"},
		{Path: "/broken", CEL: "self.nothing"},
	}}, 80, named("b"), func() []*corev1.Pod { return []*corev1.Pod{named("b"), named("a")} })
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
}

func TestBadAnswers(t *testing.T) {
	for _, answer := range []scenario.StubAnswer{{Path: "/{open"}, {Path: "/", CEL: "1 +"}} {
		_, err := stub.Handler(scenario.Stub{HTTP: []scenario.StubAnswer{answer}}, 80, named("a"), nil)
		assert.ErrorContains(t, err, "stub answer "+answer.Path)
	}
}

func TestExec(t *testing.T) {
	spec := scenario.Stub{Exec: []scenario.StubExec{{Command: "^ctl drain", Output: "busy", Exit: 2}}}
	output, exit := stub.Exec(spec, []string{"ctl", "drain", "now"})
	assert.Equal(t, "busy", output)
	assert.Equal(t, 2, exit)
	output, exit = stub.Exec(spec, []string{"ctl", "status"})
	assert.Empty(t, output)
	assert.Zero(t, exit)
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
	assert.True(t, stub.Finishes(pod, &setup))
	assert.False(t, stub.Finishes(pod, task))
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	assert.True(t, stub.Finishes(pod, task))
	assert.False(t, stub.Finishes(pod, server))
	pod.OwnerReferences = []metav1.OwnerReference{{Kind: "Job", Controller: new(true)}}
	assert.True(t, stub.Finishes(pod, server))
}
