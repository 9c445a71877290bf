package sim

import (
	"encoding/base64"
	"io"
	"net/http"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"github.com/seatrial/seatrial/harness/internal/cluster"
)

func testServices(t *testing.T, f fixture) {
	f.pod("web", `containers: [`+server+`]`)
	f.pod("client", `containers: [`+server+`, {name: side, image: member, ports: [{containerPort: 9090}]}]`)
	f.pod("db", `hostname: db-0, subdomain: peers, containers: [{name: c, image: member}]`)
	f.pod("caller", `containers: [`+server+`]`)
	f.service("web", "web", `ports: [{port: 80, targetPort: 8080}]`)
	f.service("side", "client", `ports: [{port: 80, targetPort: 9090}]`)
	f.service("peers", "db", `clusterIP: None, ports: [{name: api, port: 8080}]`)
	f.apply(`{apiVersion: v1, kind: Service, metadata: {name: alias}, spec: {type: ExternalName, externalName: web.default.svc.cluster.local}}`)

	f.awaitOutput("web", "caller", "tool", "get", "http://web")
	f.awaitOutput("web", "caller", "/any/where/tool", "get", "http://alias.default.svc")
	f.awaitOutput("", "caller", "tool", "get", "http://side")
	f.awaitOutput(`"db"`, "caller", "tool", "get", "http://db-0.peers:8080/name")
	f.awaitOutput("db-0.peers.default.svc.cluster.local.:8080", "caller", "tool", "srv", "_api._tcp.peers")
	answer, err := f.kube.CoreV1().Services("default").ProxyGet("http", "web", "80", "/", nil).DoRaw(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "web", string(answer))

	f.remove("web")
	f.eventually(func(c *assert.CollectT) {
		output, _ := f.exec("caller", "tool", "dial", "tcp", "web:80")
		assert.Contains(c, output, "connection refused")
	})
}

func testWebhook(t *testing.T, f fixture) {
	certificate, key, err := cert.GenerateSelfSignedCertKey("hook.default.svc", nil, nil)
	require.NoError(t, err)
	encode := base64.StdEncoding.EncodeToString
	f.apply(`{apiVersion: v1, kind: Secret, metadata: {name: hook}, data: {cert: "`+encode(certificate)+`", key: "`+encode(key)+`"}}`,
		`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: hook}, webhooks: [{
		name: deny.example.com, sideEffects: None, admissionReviewVersions: [v1], objectSelector: {matchLabels: {hooked: here}},
		rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}],
		clientConfig: {service: {namespace: default, name: hook}, caBundle: "`+encode(certificate)+`"}}]}`)
	f.service("hook", "hook", `ports: [{port: 443, targetPort: 9443}]`)
	f.pod("hook", `volumes: [{name: tls, secret: {secretName: hook}}],
		containers: [{name: c, image: tool, args: [deny], volumeMounts: [{name: tls, mountPath: /tls}]}]`)
	f.eventually(func(c *assert.CollectT) {
		object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "hooked-", Labels: map[string]string{"hooked": "here"}}}
		_, err := f.kube.CoreV1().ConfigMaps("default").Create(t.Context(), object, metav1.CreateOptions{})
		assert.ErrorContains(c, err, "the pod says no")
	})
}

func testLocalOperator(t *testing.T, f fixture) {
	f.pod("operand", `containers: [{name: c, image: member}]`)
	f.service("operand", "operand", `ports: [{port: 80, targetPort: 8080}]`)
	f.eventually(func(c *assert.CollectT) {
		output, _ := f.local("get", "http://operand.default.svc/name")
		assert.Equal(c, `"operand"`, output)
	})
	output, _ := f.local("interfaces")
	assert.Equal(t, "lo eth0", output)

	// A pod's address that no pod has ends at the fabric.
	output, code := f.local("dial", "tcp", "10.244.200.200:80")
	assert.Equal(t, 1, code)
	assert.Contains(t, output, "network is unreachable")

	listener, err := f.Listen(t.Context(), cluster.FromPods)
	require.NoError(t, err)
	defer listener.Close()
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "harness") }))
	}()
	output, _ = f.local("get", "http://"+listener.Addr().String())
	assert.Equal(t, "harness", output)
	f.pod("dialer", `containers: [`+server+`]`)
	f.awaitOutput("harness", "dialer", "tool", "get", "http://"+listener.Addr().String())
}

func testKillAndFreeze(t *testing.T, f fixture) {
	for name, image := range map[string]string{"victim": "tool", "stub-victim": "member"} {
		f.pod(name, `containers: [{name: c, image: `+image+`, args: [serve], readinessProbe: {httpGet: {port: 8080}, periodSeconds: 1, failureThreshold: 1}}]`)
		pod := f.await(name, ready)
		thaw, err := f.Freeze(t.Context(), pod)
		require.NoError(t, err)
		f.await(name, unready)
		require.NoError(t, thaw(t.Context()))
		f.await(name, ready)

		require.NoError(t, f.Kill(t.Context(), pod))
		assert.EqualValues(t, 137, f.await(name, restarted).Status.ContainerStatuses[0].LastTerminationState.Terminated.ExitCode)
		assert.ErrorContains(t, f.Kill(t.Context(), pod, "other"), "no such container")
	}
}

func testPartition(t *testing.T, f fixture) {
	f.pod("left", `containers: [`+server+`]`)
	f.pod("bystander", `containers: [`+server+`]`)
	f.pod("right", `containers: [`+server+`]`)
	f.pod("right-stub", `containers: [{name: c, image: member}]`)
	var far []*corev1.Pod
	var targets []string
	for _, name := range []string{"right", "right-stub"} {
		f.service(name, name, `ports: [{port: 8080}]`)
		far = append(far, f.await(name, ready))
		targets = append(targets, name+":8080", far[len(far)-1].Status.PodIP+":8080")
	}
	reaches := func(from string) {
		for _, target := range targets {
			f.awaitOutput("", from, "tool", "dial", "tcp", target)
		}
	}
	reaches("left")
	near := []*corev1.Pod{f.await("left", ready)}
	heal, err := f.Drop(t.Context(), cluster.Link{From: near, To: far, Percent: 100})
	require.NoError(t, err)
	for _, target := range targets {
		output, _ := f.exec("left", "tool", "dial", "tcp", target)
		assert.Contains(t, output, "timeout", target)
	}
	reaches("bystander")
	require.NoError(t, heal(t.Context()))
	reaches("left")
}

func testLoss(t *testing.T, f fixture) {
	f.pod("pinger", `containers: [`+server+`]`)
	f.pod("echo", `containers: [{name: c, image: tool, args: [echo]}]`)
	f.service("echo", "echo", `ports: [{port: 7, targetPort: 7000, protocol: UDP}]`)
	f.awaitOutput("400", "pinger", "tool", "ping", "echo:7")
	from, to := f.await("pinger", ready), f.await("echo", ready)
	_, err := f.Drop(t.Context(), cluster.Link{From: []*corev1.Pod{from}, To: []*corev1.Pod{to}, Percent: 25})
	require.NoError(t, err)
	for _, target := range []string{"echo:7", to.Status.PodIP + ":7000"} {
		output, err := f.exec("pinger", "tool", "ping", target)
		require.NoError(t, err)
		answers, err := strconv.Atoi(output)
		require.NoError(t, err)
		assert.InDelta(t, 300, answers, 50, target) // over five standard deviations
	}
}

func testNodes(t *testing.T, f fixture) {
	f.pod("placed", `nodeSelector: {pool: db}, tolerations: [{key: db, operator: Exists}], containers: [`+server+`]`)
	pod := f.await("placed", ready)
	node, url := pod.Spec.NodeName, "http://"+pod.Status.PodIP+":8080"
	lease := func() *metav1.MicroTime {
		lease, err := f.kube.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(t.Context(), node, metav1.GetOptions{})
		require.NoError(t, err)
		return lease.Spec.RenewTime
	}

	resume, err := f.PauseNode(t.Context(), node)
	require.NoError(t, err)
	output, _ := f.local("get", url)
	assert.Contains(t, output, "Timeout")
	paused := lease()
	require.NoError(t, resume(t.Context()))
	f.awaitOutput("placed", "placed", "tool", "get", url)
	f.eventually(func(c *assert.CollectT) { assert.True(c, paused.Before(lease())) })

	restore, err := f.LoseNode(t.Context(), node)
	require.NoError(t, err)
	output, _ = f.local("get", url)
	assert.Contains(t, output, "refused")
	assert.Zero(t, f.await("placed", ready).Status.ContainerStatuses[0].RestartCount, "a lost node reports nothing")
	require.NoError(t, restore(t.Context()))
	f.await("placed", restarted)
}
