package explore

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity/activitytest"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// asSuite is the first argument of this program when it is a suite.
const asSuite = "suite"

// pairSuite installs the operator of Pairs in a random namespace, tests it, and uninstalls it.
// The operator gets its permissions only once it has a pod.
func pairSuite(ctx context.Context, manner string) error {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return err
	}
	namespace := "test-" + rand.String(6)
	client, err := kube.New(config, namespace)
	apply := func(format string, args ...any) {
		obj := &unstructured.Unstructured{}
		if err == nil {
			err = yaml.Unmarshal(fmt.Appendf(nil, format, args...), obj)
		}
		if err == nil {
			obj.SetNamespace(namespace)
			_, err = client.Apply(ctx, obj)
		}
	}
	await := func(holds func() bool) {
		if err == nil {
			err = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return holds(), nil })
		}
	}
	const deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s}, spec: {selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}},
		spec: {terminationGracePeriodSeconds: 1, containers: [{name: a, image: %[1]s, args: [%s, %s], env: [{name: NAMESPACE, value: %s}]}]}}}}`
	crd, _ := os.ReadFile("crd.yaml") // without it the apply fails
	apply("%s", crd)
	apply("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", namespace)
	apply(deployment, "pairs", asOperator, manner, namespace)
	apply(deployment, "client", "a", "b", namespace)
	await(func() bool {
		pods, err := client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
		return err == nil && len(pods.Items) == 2
	})
	apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: pairs},
		roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: ServiceAccount, name: default, namespace: %s}]}`, namespace)
	await(func() bool {
		pods, err := client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: kube.OperatorLabel})
		return err == nil && len(pods.Items) == 1
	})
	apply("{apiVersion: example.com/v1, kind: Pair, metadata: {name: p}}")
	await(func() bool {
		_, err := client.CoreV1().ConfigMaps(namespace).Get(ctx, "second", metav1.GetOptions{})
		return err == nil
	})
	if err != nil {
		return err
	}
	return client.AppsV1().Deployments(namespace).Delete(ctx, "pairs", metav1.DeleteOptions{})
}

func TestAnOperatorThatTheSuiteInstallsIsRecordedAndFaulted(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a cluster")
	}
	t.Parallel()
	self, err := os.Executable()
	require.NoError(t, err)
	testdata, err := filepath.Abs("testdata")
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "suite.yaml")
	require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, `seatrial: v1
name: suite
images: {pairs: {binary: %[1]q}, client: {stub: {}}}
steps:
  - fault: {crash: pairs, when: {verb: create, resource: configmaps}}
  - suite: {command: [%[1]q, %s, careful], dir: %q}`, self, asSuite, testdata), 0o644))
	session := campaign.Open(t.Context(), campaign.Settings{Backend: "sim", Out: t.TempDir(), Repeat: 1})
	t.Cleanup(func() { assert.NoError(t, session.Close(context.WithoutCancel(t.Context()))) })
	run := session.Run(t.Context(), session.Jobs(loadCase(t, path, nil))[0])
	require.Equal(t, reports.Pass, run.Verdict, run.Message)
	assert.True(t, run.Faults[0].Fired)

	var life, created []string
	for r, err := range history.Read(filepath.Join(session.Path(run.Dir), history.FileName)) {
		require.NoError(t, err)
		if op := r.Operator; op != nil && op.Installer != "" {
			life = append(life, op.Name+" "+string(op.Event))
		} else if q := r.Request; q != nil && q.Verb == "create" && strings.HasPrefix(q.Namespace, "test-") {
			created = append(created, q.Operator+" "+q.Name)
		}
	}
	assert.Equal(t, []string{"pairs installing", "pairs installed", "pairs uninstalled"}, life, "the client is no operator")
	assert.Equal(t, []string{"pairs first", "pairs second"}, created)
}

func TestASuiteGetsThePlansThatNeedNoNamespace(t *testing.T) {
	steps := []scenario.Step{{Suite: &scenario.Suite{}}}
	var traces []*trace
	for n := range referenceRuns {
		s := activitytest.New("run", nil)
		op := s.Install("op", history.InstalledBySuite)
		op.Ask("watch", "Service").Cached = true
		for _, namespace := range []string{fmt.Sprint("random-", n), "fixed"} {
			name, _, _ := strings.Cut(namespace, "-")
			s.Add("Namespace/" + namespace)
			s.Namespace = namespace
			s.Add("Database/" + name)
			op.Create("Service/"+name, s.OwnedBy("Database/"+name))
			op.Create("ClusterRole/for-" + namespace)
		}
		trace, err := readTrace(s.All(), steps)
		require.NoError(t, err)
		traces = append(traces, trace)
	}
	kept, _ := newReference(steps, traces).plans(1)
	assert.ElementsMatch(t, []string{
		"crash after create services random (1) by op in step 1",
		"crash after create clusterroles (1) by op in step 1",
		"crash after create services fixed (1) by op in step 1",
		"crash after create clusterroles for-fixed (1) by op in step 1",
	}, titles(kept, "crash"))
	assert.Equal(t, []string{"deletion of Service/fixed"}, titles(kept, "deletion of Service"))
}

func TestATestThatMetTheWebhookOfACrashedOperatorIsNoFinding(t *testing.T) {
	s := activitytest.New("run", nil)
	s.Install("op", "manifests")
	excuse := func(message string) string {
		trace, err := readTrace(s.All(), nil)
		require.NoError(t, err)
		return webhookWasDown(failure{trace: trace, findings: []reports.Finding{{Check: "suite", Message: message}}})
	}
	const refused = `test a failed: failed calling webhook "vdb.kb.io": connection refused`
	assert.Empty(t, excuse(refused), "no fault took it down")
	s.Fault("crash", history.Fired)
	assert.NotEmpty(t, excuse(refused))
	assert.Empty(t, excuse("test a failed: readyReplicas is 0"))
}
