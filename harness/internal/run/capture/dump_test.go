package capture

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/harness/internal/judge/snapshot"
)

// These make up a cluster, one object to a line.
const (
	made     = `namespace: db, creationTimestamp: "2025-03-01T10:00:00Z"`
	ready    = `{conditions: [{type: Ready, status: "True"}]}`
	unready  = `{conditions: [{type: Ready, status: "False", reason: Waiting}]}`
	manager  = `{apiVersion: v1, kind: Pod, metadata: {name: cache-operator-1, namespace: ops, labels: {app: op}}, spec: {containers: [{name: manager}]}, status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`
	cacheCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: caches.example.com}, ` +
		`spec: {group: example.com, names: {kind: Cache, plural: caches}, versions: [{name: v1, subresources: {status: {}}}]}}`
)

func cache(status string) string {
	return fmt.Sprintf(`{apiVersion: example.com/v1, kind: Cache, metadata: {name: prod, %s}, status: %s}`, made, status)
}

func child(kind, name, rest string) string {
	apiVersion := map[string]string{"StatefulSet": "apps/"}[kind] + "v1"
	return fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: %s, %s, ownerReferences: [{apiVersion: example.com/v1, kind: Cache, name: prod}]}, %s}`, apiVersion, kind, name, made, rest)
}

func workload(replicas int, image string) string {
	return fmt.Sprintf(`spec: {replicas: %d, selector: {matchLabels: {app: op}}, template: {spec: {containers: [{name: a, image: %q}]}}}, `+
		`status: {replicas: %[1]d, readyReplicas: %[1]d, currentReplicas: %[1]d, updatedReplicas: %[1]d, availableReplicas: %[1]d}`, replicas, image)
}

func operator(replicas int) string {
	return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: cache-operator, namespace: ops}, ` + workload(replicas, "cache-operator:v2.0.0") + `}`
}

func event(kind, name, reason, message string) string {
	return fmt.Sprintf(`{apiVersion: events.k8s.io/v1, kind: Event, metadata: {name: e, %s}, type: Warning, reason: %s, note: %q, regarding: {kind: %s, name: %s, namespace: db}}`, made, reason, message, kind, name)
}

func repeated(line string) (log string) {
	for minute := range 4 {
		log += fmt.Sprintf("2025-03-01T10:1%d:00.5Z %s\n", minute, line)
	}
	return log
}

func explainFiles(t *testing.T, files map[string]string) snapshot.Result {
	dir := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	taken, err := Dump(t.Context(), dir, nil)
	require.NoError(t, err)
	result, err := taken.Explain(snapshot.Query{})
	require.NoError(t, err)
	return result
}

func TestCauses(t *testing.T) {
	mounting := child("Pod", "prod-0", `spec: {nodeName: n1, volumes: [{name: a, secret: {secretName: tls}}]}, status: {phase: Pending}`)
	pending := []string{
		cache(unready), child("Pod", "prod-0", `spec: {volumes: [{name: a, persistentVolumeClaim: {claimName: data}}]}, status: {phase: Pending}`),
		child("PersistentVolumeClaim", "data", `spec: {storageClassName: gold}, status: {phase: Pending}`),
	}
	for name, test := range map[string]struct {
		objects []string
		log     string
		// want is the reason, and then a part of the first two lines. Without it nothing is stuck.
		want [2]string
	}{
		"healthy":                              {objects: []string{cache(ready), operator(1), manager}, log: repeated(`INFO Reconciling Cache db/prod`)},
		"a Secret out of sight is not missing": {objects: []string{cache(unready), mounting}, want: [2]string{"PodNotReady", "Pod/prod-0 is Pending"}},
		"unless the kubelet says so": {
			objects: []string{cache(unready), mounting, event("Pod", "prod-0", "FailedMount", `secret "tls" not found`)},
			want:    [2]string{"SecretMissing", "Secret/tls does not exist"},
		},
		"a StorageClass out of sight": {objects: pending, want: [2]string{"ClaimUnprovisioned", "has made no volume"}},
		"a StorageClass that is not among the others": {
			objects: append([]string{`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: standard}}`}, pending...),
			want:    [2]string{"ClassMissing", "StorageClass/gold does not exist"},
		},
		"an operator scaled to nothing": {objects: []string{cacheCRD, cache("{}"), operator(0)}, want: [2]string{"OperatorNotRunning", "Deployment/cache-operator in the namespace ops, is scaled to 0"}},
		"a kind without a status":       {objects: []string{cache("{}"), operator(0)}},
		"a denied write": {
			objects: []string{cache(unready), operator(1), manager},
			log:     repeated(`{"level":"error","msg":"Reconciler error","name":"prod","error":"services is forbidden: User \"system:serviceaccount:ops:op\" cannot create resource \"services\""}`),
			want:    [2]string{"Forbidden", `cannot create resource "services"`},
		},
		"a denied watch": {
			objects: []string{cacheCRD, cache("{}"), operator(1), manager},
			log:     repeated(`E0301 failed to list: caches is forbidden: User "system:serviceaccount:ops:op" cannot list resource "caches"`),
			want:    [2]string{"Forbidden", `cannot list resource "caches"`},
		},
		"a webhook": {
			objects: []string{cache(`{conditions: [{type: Ready, status: "False", message: 'failed calling webhook "v.example.com"'}]}`), `{apiVersion: admissionregistration.k8s.io/v1, ` +
				`kind: ValidatingWebhookConfiguration, metadata: {name: gate}, webhooks: [{name: v.example.com, clientConfig: {service: {namespace: db, name: hook}}}]}`,
				child("Service", "hook", `spec: {selector: {app: hook}}`)},
			want: [2]string{"WebhookFailed", "Service/hook selects app=hook, and no pod has those labels"},
		},
		"errors about a resource that says Ready": {
			objects: []string{cache(ready), operator(1), manager}, log: repeated(`ERROR Reconciler error db/prod: no quorum`), want: [2]string{"ReconcileFailing", "no quorum"},
		},
		"a reconcile that hangs": {
			objects: []string{cache(ready), operator(1), manager}, log: repeated(`INFO Reconciliation #7(watch) Cache(db/prod): Reconciliation is in progress`),
			want: [2]string{"OperatorSilent", "a reconcile of it does not end"},
		},
		"an upgrade that stopped halfway": {
			objects: []string{cache(ready), operator(1), child("StatefulSet", "a", workload(1, "cache:2.0.0-x")), child("StatefulSet", "b", workload(1, "cache:1.0.0-x"))},
			want:    [2]string{"OperatorSilent", "has not reached StatefulSet/b"},
		},
		"an operand with versions of its own": {objects: []string{cache(ready), operator(1), child("StatefulSet", "a", workload(1, "cache:7.2.0"))}},
	} {
		t.Run(name, func(t *testing.T) {
			result := explainFiles(t, map[string]string{
				"all.yaml": "---\n" + strings.Join(test.objects, "\n---\n"), "namespaces/ops/pods/cache-operator-1/manager/manager/logs/current.log": test.log,
			})
			require.Equal(t, test.want[0] != "", result.Stuck(), result.Findings)
			if result.Stuck() {
				found := result.Findings[0]
				assert.Equal(t, test.want[0], found.Reason, found.Explanation)
				assert.Contains(t, found.Headline+"\n"+append(found.Facts, "")[0], test.want[1])
			}
		})
	}
}

func TestTwoInstallersAreAWarning(t *testing.T) {
	result := explainFiles(t, map[string]string{"a.yaml": cache(ready), "b.yaml": `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, ` +
		`metadata: {name: op, labels: {olm.owner: op.v2}, annotations: {meta.helm.sh/release-name: op}}}`})
	assert.False(t, result.Stuck())
	require.Len(t, result.Findings, 1)
	assert.Equal(t, "ClusterRole/op is claimed by the Helm release op and by OLM, for op.v2", result.Findings[0].Headline)
}

func TestASecretInADumpIsNeverShown(t *testing.T) {
	result := explainFiles(t, map[string]string{
		"a.yaml": cache(`{phase: Failed, message: "cannot log in with kX9vTq2mLw"}`),
		"b.yaml": `{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: db}, data: {password: a1g5dlRxMm1Mdw==}}`,
	})
	assert.Contains(t, fmt.Sprint(result.Findings), "cannot log in with [redacted")
	assert.NotContains(t, fmt.Sprint(result.Findings), "kX9vTq2mLw")
}

func TestEveryFormOfADumpGivesTheSame(t *testing.T) {
	objects := []string{cache(unready), child("Pod", "prod-0", `status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", message: "no\n- room"}]}`)}
	convert := func(by func([]byte) ([]byte, error), text string) string {
		converted, err := by([]byte(text))
		require.NoError(t, err)
		return string(converted)
	}
	asJSON := func(text string) string { return convert(yaml.YAMLToJSON, text) }
	asYAML := func(text string) string { return convert(yaml.JSONToYAML, asJSON(text)) }
	list := "{apiVersion: v1, kind: List, items: [" + strings.Join(objects, ",") + "]}"
	podList := "{apiVersion: v1, kind: PodList, items: [" + strings.Replace(objects[1], "apiVersion: v1, kind: Pod, ", "", 1) + "]}"
	const log = "\n==== START logs for container a of pod db/prod-0 ====\n{ no JSON\n==== END logs for container a of pod db/prod-0 ====\n"
	for name, text := range map[string]string{
		"list.yaml": asYAML(list), "list.json": asJSON(list), "array.json": asJSON("[" + strings.Join(objects, ",") + "]"),
		"joined.yaml": asYAML(objects[0]) + asYAML(podList), "cluster-info.json": asJSON(podList) + log + asJSON(objects[0]),
		"indented.yaml": "kind: List\nitems:\n  # saved\n  - " + strings.Join(objects, "\n\n  - "),
		"windows.yaml":  convert(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes, strings.ReplaceAll(asYAML(list), "\n", "\r\n")),
	} {
		result := explainFiles(t, map[string]string{name: text, "version.json": `{"major": "1"}`})
		require.Len(t, result.Findings, 1, name)
		assert.Equal(t, "Cache/prod is stuck: Pod/prod-0 fits no node", result.Findings[0].Headline, name)
		assert.False(t, result.Blind(), name)
	}
	assert.True(t, explainFiles(t, map[string]string{"a.yaml": cache(ready), "cut.json": asJSON(list)[:90]}).Blind())
}
