package install

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

func plain(env map[string]string) scenario.Install {
	return scenario.Install{Name: "op", Manifests: []string{"testdata/plain"}, Env: env}
}

func TestManifestsFromInstallToUninstall(t *testing.T) {
	r := newRig(t)
	require.NoError(t, r.Install(r.ctx, plain(map[string]string{"GREETING": "one"})))
	old := r.names("Pod", kube.OperatorLabel+"=op")
	require.Len(t, old, 1)
	assert.Equal(t, map[string]any{"app": "widgets"}, mapAt(r.get("Deployment/widgets").Object, "spec", "selector", "matchLabels"))
	assert.Contains(t, r.turns(history.Installed)[0].Objects, history.Ref{Group: "apps", Kind: "Deployment", Namespace: "run", Name: "widgets"})
	assert.Equal(t, []string{"ServiceMonitor/widgets was left out: the cluster has no CRD for it"}, r.Emulated())
	assert.NoError(t, r.createWidget())
	assert.ErrorContains(t, r.Install(r.ctx, plain(nil)), "installed already")
	r.awaitLine("hello one", 1)
	r.awaitLine("leading", 1)

	r.env.Vars["version"] = "2"
	require.NoError(t, r.Upgrade(r.ctx, plain(map[string]string{"GREETING": "two"})))
	current := r.names("Pod", kube.OperatorLabel+"=op")
	require.Len(t, current, 1)
	assert.NotEqual(t, old, current)
	r.awaitLine("leading", 2)

	require.NoError(t, r.Uninstall(r.ctx, "op"))
	assert.Empty(t, r.names("Pod", ""))
	assert.Nil(t, r.get("crd/widgets.example.com"))
	assert.Nil(t, r.get("ConfigMap/only-in-2"))
	assert.NotNil(t, r.get("ConfigMap/only-in-1"), "kubectl prunes nothing")
	for _, exit := range r.awaitExits(2) {
		assert.True(t, exit.Stopped)
	}
	assert.ErrorContains(t, r.Uninstall(r.ctx, "op"), "not installed")
}

func TestCustomKindWithABuiltInNameComesAfterItsCRD(t *testing.T) {
	objects, err := parseObjects(strings.NewReader(`apiVersion: example.com/v1
kind: NetworkPolicy
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition`))
	require.NoError(t, err)
	sortForInstall(objects)
	assert.Equal(t, "CustomResourceDefinition", objects[0].GetKind())
}

func TestKilledPodComesBackAndNoLineIsRepeated(t *testing.T) {
	r := newRig(t)
	require.NoError(t, r.Install(r.ctx, plain(map[string]string{"GREETING": "you"})))
	r.awaitLine("leading", 1)

	restart, err := r.env.Cluster.(cluster.Machines).StopAPIServer(r.ctx)
	require.NoError(t, err)
	require.NoError(t, restart(r.ctx))
	require.NoError(t, r.only().AwaitRunning(r.ctx))

	hit, err := r.only().Kill(r.ctx)
	require.NoError(t, err)
	require.Len(t, hit, 1)
	require.NoError(t, r.only().AwaitRunning(r.ctx))
	assert.EqualValues(t, 1, mapsAt(r.get("Pod/"+hit[0].Name).Object, "status", "containerStatuses")[0]["restartCount"])
	r.awaitLine("leading", 2)
	assert.Equal(t, 2, r.count("hello you"))
	assert.Equal(t, []history.Operator{{Name: "op", Event: history.Exited, Instance: hit[0].Name, ExitCode: 137, Stopped: true}}, r.awaitExits(1))
}

func TestCrashingPodKeepsItsLastWords(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithCancel(r.ctx)
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		_ = r.Install(ctx, plain(map[string]string{"EXIT": "3"})) // it may or may not be seen running
	}()
	exits := r.awaitExits(2)
	r.awaitLine("last words", 2)
	cancel()
	<-returned
	assert.Equal(t, 3, exits[0].ExitCode)
	assert.False(t, exits[0].Stopped)
}

func TestOperatorThatNeverRunsIsNamed(t *testing.T) {
	r := newRig(t)
	require.NoError(t, r.Install(r.ctx, plain(nil)))
	deployment := r.get("Deployment/widgets")
	mapAt(deployment.Object, "spec", "template", "spec")["nodeSelector"] = map[string]any{"no": "such-node"}
	deployment.SetManagedFields(nil)
	_, err := r.env.Kube.Replace(r.ctx, deployment, "test")
	require.NoError(t, err)
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		ctx, cancel := context.WithTimeout(r.ctx, time.Second)
		defer cancel()
		var notRunning *NotRunningError
		require.ErrorAs(t, r.only().AwaitRunning(ctx), &notRunning)
		assert.Contains(t, notRunning.Reason, "is not scheduled")
		assert.Equal(t, "Deployment/widgets", notRunning.Objects[0].String())
	}, patience, time.Millisecond)
}

func TestWebhookAnswersAsSoonAsInstallReturns(t *testing.T) {
	r := newRig(t)
	require.NoError(t, r.Install(r.ctx, scenario.Install{Name: "op", Manifests: []string{"testdata/plain/crd.yaml", "testdata/webhook"}}))
	assert.ErrorContains(t, r.createWidget(), "no widgets today")
	assert.Contains(t, r.Emulated()[0], "cert-manager")
	assert.True(t, r.callable(r.ctx, r.get("ValidatingWebhookConfiguration/widgets")), "the wait did not just run out")

	gadget, err := r.env.Kube.Apply(r.ctx, &unstructured.Unstructured{Object: scenario.Object{
		"apiVersion": "example.com/v2", "kind": "Gadget", "metadata": scenario.Object{"name": "g"},
	}})
	require.NoError(t, err)
	assert.Equal(t, "yes", gadget.GetLabels()["converted"])
}
