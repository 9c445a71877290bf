package sim

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// Containers that several cases use.
const (
	server  = `{name: c, image: tool, command: [/usr/bin/tool, serve], readinessProbe: {tcpSocket: {port: 8080}}}`
	sleeper = `name: c, image: shell, args: [-c, "exec sleep 1000"]`
)

func TestPods(t *testing.T) {
	pool := scenario.NodePool{Count: 2, Labels: map[string]string{"pool": "db"}, Taints: []scenario.Taint{{Key: "db", Effect: "NoSchedule"}}}
	acquireWith(t, newBackend(t), cluster.Spec{Images: append(testImages(t), imagesWithFiles(t)...), Nodes: []scenario.NodePool{pool}}).each(map[string]func(*testing.T, fixture){
		"stub": testStub, "gate": testGate, "job": testJob, "missing objects": testMissingObjects,
		"environment": testEnvironment, "volumes": testVolumes, "host is unchanged": testHostIsUnchanged,
		"token": testToken, "init and sidecar": testInitAndSidecar, "crash loop": testCrashLoop,
		"probes": testProbes, "termination": testTermination, "image change": testImageChange,
		"command and files": testCommandAndFiles, "archive": testArchive,
		"port forward": testPortForward, "services": testServices, "local operator": testLocalOperator,
		"webhook": testWebhook, "kill and freeze": testKillAndFreeze, "partition": testPartition, "loss": testLoss, "nodes": testNodes,
	})
}

func testStub(t *testing.T, f fixture) {
	f.pod("stub", `initContainers: [{name: i, image: unknown}],
		containers: [{name: c, image: member, resources: {requests: {cpu: 42, memory: 224Gi}}}]`)
	pod := f.await("stub", ready)
	assert.Equal(t, "Completed", pod.Status.InitContainerStatuses[0].State.Terminated.Reason)
	// A stub answers so fast that the end of the stream races with its last frames.
	for i := range 40 {
		webSocket := i%2 == 0
		output, err := f.stream("stub", webSocket, "", []string{"status", "now"})
		assert.NoError(t, err, "WebSocket: %v", webSocket)
		assert.Equal(t, "fine\n", output, "WebSocket: %v", webSocket)
		_, err = f.stream("stub", webSocket, "", []string{"fail"})
		assert.ErrorContains(t, err, "exit code 3", "WebSocket: %v", webSocket)
	}
	assert.Empty(t, f.logs("stub", corev1.PodLogOptions{}))
	answer, err := f.kube.CoreV1().Pods("default").ProxyGet("http", "stub", "8080", "/name", nil).DoRaw(t.Context())
	require.NoError(t, err)
	assert.JSONEq(t, `"stub"`, string(answer))
	f.remove("stub")
}

func testGate(t *testing.T, f fixture) {
	f.pod("gated", `readinessGates: [{conditionType: a.b/open}], containers: [{name: c, image: unknown}]`)
	assert.False(t, ready(f.await("gated", has(corev1.ContainersReady))))
	_, err := f.kube.CoreV1().Pods("default").Patch(t.Context(), "gated", types.StrategicMergePatchType,
		[]byte(`{"status":{"conditions":[{"type":"a.b/open","status":"True"}]}}`), metav1.PatchOptions{}, "status")
	require.NoError(t, err)
	assert.True(t, has("a.b/open")(f.await("gated", ready)))
}

func testJob(t *testing.T, f fixture) {
	f.apply(`{apiVersion: batch/v1, kind: Job, metadata: {name: job}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: unknown}]}}}}`)
	f.eventually(func(c *assert.CollectT) {
		job, err := f.kube.BatchV1().Jobs("default").Get(t.Context(), "job", metav1.GetOptions{})
		require.NoError(c, err)
		assert.NotNil(c, job.Status.CompletionTime)
	})
	f.pod("fails", `restartPolicy: Never, containers: [{name: c, image: member, command: [fail]}]`)
	assert.EqualValues(t, 3, f.await("fails", in(corev1.PodFailed)).Status.ContainerStatuses[0].State.Terminated.ExitCode)
	f.pod("overdue", `activeDeadlineSeconds: 1, containers: [{name: c, image: unknown}]`)
	assert.Equal(t, "DeadlineExceeded", f.await("overdue", in(corev1.PodFailed)).Status.Reason)
}

func testMissingObjects(_ *testing.T, f fixture) {
	f.pod("needy", `volumes: [{name: v, secret: {secretName: late}}, {name: o, configMap: {name: never, optional: true}}],
		containers: [{name: c, image: unknown, envFrom: [{configMapRef: {name: late}}],
		volumeMounts: [{name: v, mountPath: /v}, {name: o, mountPath: /o}]}]`)
	f.await("needy", waiting("ContainerCreating"))
	f.apply(`{apiVersion: v1, kind: Secret, metadata: {name: late}}`)
	f.await("needy", waiting("CreateContainerConfigError"))
	f.awaitEvent("needy", "Failed", `configmap "late" not found`)
	f.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: late}}`)
	f.await("needy", ready)

	f.pod("claimless", `nodeName: sim-worker, automountServiceAccountToken: false, volumes: [{name: v, persistentVolumeClaim: {claimName: absent}}],
		containers: [{name: c, image: unknown, volumeMounts: [{name: v, mountPath: /v}]}]`)
	f.awaitEvent("claimless", "FailedMount", `"absent" not found`)
}

func testEnvironment(t *testing.T, f fixture) {
	f.apply(`{apiVersion: v1, kind: Secret, metadata: {name: env}, stringData: {KEY: secret}}`)
	f.pod("env", `restartPolicy: Never, containers: [{name: c, image: shell, workingDir: /no/such,
		args: [-c, 'echo $FROM_IMAGE $OVERRIDDEN $P_KEY $JOINED $MEMORY $KUBERNETES_SERVICE_HOST $PWD $HOSTNAME "$0"', "$(NAME) $$(NAME) $(NONE)"],
		resources: {limits: {memory: 1Ki}}, envFrom: [{prefix: P_, secretRef: {name: env}}],
		env: [{name: OVERRIDDEN, value: pod}, {name: NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}},
		{name: JOINED, value: $(NAME)-$(P_KEY)}, {name: KUBERNETES_SERVICE_HOST, value: mine},
		{name: MEMORY, valueFrom: {resourceFieldRef: {resource: limits.memory}}}]}]`)
	f.await("env", in(corev1.PodSucceeded))
	assert.Equal(t, "image pod secret env-secret 1024 mine /no/such env env $(NAME) $(NONE)\n", f.logs("env", corev1.PodLogOptions{}))
}

func testVolumes(t *testing.T, f fixture) {
	disk, err := f.CreateDisk(t.Context(), "disk", "")
	require.NoError(t, err)
	f.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: files}, data: {a: one, b: two}}`,
		`{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {capacity: {storage: 1Gi},
		accessModes: [ReadWriteOnce], hostPath: {path: `+disk.HostPath.Path+`}}}`,
		`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {volumeName: disk,
		accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
	const spec = `nodeName: sim-worker, volumes: [{name: files, configMap: {name: files}}, {name: data, persistentVolumeClaim: {claimName: data}},
		{name: tmp, emptyDir: {}}, {name: meta, downwardAPI: {items: [{path: in/app, fieldRef: {fieldPath: "metadata.labels['app']"}}]}}],
		containers: [{` + sleeper + `, volumeMounts: [{name: files, mountPath: /tmp/deep/files}, {name: tmp, mountPath: /tmp},
		{name: files, mountPath: /etc/passwd, subPath: b}, {name: data, mountPath: /var/lib/data, subPath: sub}, {name: meta, mountPath: /usr/meta}]}]`
	f.pod("files", spec)
	f.awaitOutput("onetwofiles", "files", "cat", "/tmp/deep/files/a", "/etc/passwd", "/usr/meta/in/app")
	_, err = f.exec("files", "touch", "/tmp/deep/files/new")
	require.ErrorContains(t, err, "exit code 1")

	f.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: files}, data: {a: changed, b: changed}}`)
	f.awaitOutput("changedtwo", "files", "cat", "/tmp/deep/files/a", "/etc/passwd")

	_, err = f.stream("files", true, "kept", []string{"sh", "-c", "cat > /var/lib/data/file"})
	require.NoError(t, err)
	f.remove("files")
	f.pod("files", spec)
	f.awaitOutput("kept", "files", "cat", "/var/lib/data/file")
	require.NoError(t, f.DeleteDisk(t.Context(), "disk"))
	assert.NoDirExists(t, filepath.Join(f.dir, "disks", "disk"))
}

func testHostIsUnchanged(t *testing.T, f fixture) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(dir+"/file", []byte("host"), 0o600))
	f.pod("writer", `volumes: [{name: v, emptyDir: {}}, {name: h, hostPath: {path: `+dir+`}}],
		containers: [{`+sleeper+`, volumeMounts: [{name: v, mountPath: `+dir+`/mount/point}, {name: h, mountPath: /host}]}]`)
	f.awaitOutput("host", "writer", "cat", dir+"/file")
	f.awaitOutput("ok\n", "writer", "sh", "-c", "echo pod > $0/file; echo > $0/new; echo > /host/new; echo ok > /tmp/ok; cat /tmp/ok", dir)
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
	content, err := os.ReadFile(dir + "/file")
	require.NoError(t, err)
	assert.Equal(t, "host", string(content))
}

func testToken(t *testing.T, f fixture) {
	f.pod("rbac", `restartPolicy: Never, containers: [{name: c, image: tool, args: [list-secrets], terminationMessagePolicy: FallbackToLogsOnError}]`)
	ended := f.await("rbac", in(corev1.PodFailed)).Status.ContainerStatuses[0].State.Terminated
	assert.Contains(t, ended.Message, `User "system:serviceaccount:default:default" cannot list`)
}

func testInitAndSidecar(t *testing.T, f fixture) {
	const mount = `volumeMounts: [{name: v, mountPath: /v}]`
	f.pod("ordered", `restartPolicy: Never, volumes: [{name: v, emptyDir: {}}], initContainers: [
		{name: side, image: tool, args: [serve], restartPolicy: Always, startupProbe: {grpc: {port: 8080}}},
		{name: first, image: tool, args: [get, "http://localhost:8080"]},
		{name: second, image: shell, args: [-c, "echo prepared > /v/file"], `+mount+`}],
		containers: [{name: c, image: shell, args: [-c, "cat /v/file > /dev/termination-log"], `+mount+`}]`)
	status := f.await("ordered", in(corev1.PodSucceeded)).Status
	assert.Equal(t, "prepared\n", status.ContainerStatuses[0].State.Terminated.Message)
	assert.EqualValues(t, 143, status.InitContainerStatuses[0].State.Terminated.ExitCode)
	assert.Equal(t, "ordered", f.logs("ordered", corev1.PodLogOptions{Container: "first"}))
}

func testCrashLoop(t *testing.T, f fixture) {
	f.pod("crash", `containers: [{name: c, image: shell, args: [-c, "echo first; echo last >&2; exit 7"]}]`)
	status := f.await("crash", waiting("CrashLoopBackOff")).Status.ContainerStatuses[0]
	assert.EqualValues(t, 7, status.LastTerminationState.Terminated.ExitCode)
	assert.Positive(t, status.RestartCount)
	assert.Regexp(t, `^\d{4}-\S+Z last\n$`, f.logs("crash", corev1.PodLogOptions{Previous: true, Timestamps: true, TailLines: new(int64(1))}))
	assert.Equal(t, "fir", f.logs("crash", corev1.PodLogOptions{Previous: true, LimitBytes: new(int64(3))}))
}

func testProbes(t *testing.T, f fixture) {
	f.pod("probed", `containers: [{name: c, image: tool, args: [serve], ports: [{name: web, containerPort: 8080}],
		readinessProbe: {httpGet: {port: web}, initialDelaySeconds: 600, periodSeconds: 1, failureThreshold: 1},
		livenessProbe: {exec: {command: [test, "!", -e, /tmp/dead]}, periodSeconds: 1, timeoutSeconds: 30, failureThreshold: 1}}]`)
	f.await("probed", ready)
	f.awaitOutput("", "probed", "touch", "/tmp/sick")
	assert.Zero(t, f.await("probed", unready).Status.ContainerStatuses[0].RestartCount)
	f.awaitEvent("probed", "Unhealthy", "statuscode: 500")
	_, _ = f.exec("probed", "touch", "/tmp/dead") // the restart may cut it short
	f.await("probed", restarted)
}

func testTermination(t *testing.T, f fixture) {
	f.pod("stubborn", `terminationGracePeriodSeconds: 3, containers: [{name: c, image: shell,
		args: [-c, "trap 'cat /tmp/hook' TERM; touch /tmp/up; while :; do sleep 1000 & wait; done"],
		readinessProbe: {exec: {command: [test, -e, /tmp/up]}}, lifecycle: {preStop: {exec: {command: [sh, -c, "echo hooked > /tmp/hook"]}}}}]`)
	f.await("stubborn", ready)
	stream, err := f.kube.CoreV1().Pods("default").GetLogs("stubborn", &corev1.PodLogOptions{Follow: true}).Stream(t.Context())
	require.NoError(t, err)
	f.remove("stubborn")
	output, err := io.ReadAll(stream)
	require.NoError(t, err)
	assert.Equal(t, "hooked\n", string(output))
}

func testImageChange(_ *testing.T, f fixture) {
	f.pod("swapped", `containers: [{`+sleeper+`}]`)
	f.await("swapped", ready)
	f.pod("swapped", `containers: [{`+strings.Replace(sleeper, "shell", "seatrial.invalid/none", 1)+`}]`)
	f.await("swapped", waiting("ErrImagePull"))
	f.pod("swapped", `containers: [{`+sleeper+`}]`)
	f.await("swapped", restarted)
}

func testPortForward(t *testing.T, f fixture) {
	f.pod("forwarded", `containers: [`+server+`]`)
	f.await("forwarded", ready)
	transport, upgrader, err := spdy.RoundTripperFor(f.Config())
	require.NoError(t, err)
	url := f.kube.CoreV1().RESTClient().Post().Namespace("default").Resource("pods").Name("forwarded").SubResource("portforward").URL()
	up := make(chan struct{})
	forwarder, err := portforward.NewOnAddresses(spdy.NewDialer(upgrader, &http.Client{Transport: transport}, http.MethodPost, url),
		[]string{"127.0.0.1"}, []string{":8080"}, t.Context().Done(), up, io.Discard, io.Discard)
	require.NoError(t, err)
	failed := make(chan error, 1)
	go func() { failed <- forwarder.ForwardPorts() }()
	select {
	case <-up:
	case err := <-failed:
		require.NoError(t, err)
	}
	ports, err := forwarder.GetPorts()
	require.NoError(t, err)
	response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d", ports[0].Local))
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Equal(t, "forwarded", string(body))
}
