package fault

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/provisioner"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/simtest"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// TestOnSim runs, on one real control plane, the faults that need one. Those
// that change the whole cluster come last.
func TestOnSim(t *testing.T) {
	sim := simtest.Start(t, cluster.Image{Pattern: "example.com/db:*", Stub: &scenario.Stub{
		Exec: []scenario.StubExec{{Command: "ping", Output: "pong"}},
	}})
	admin, err := kube.New(sim.Config(), metav1.NamespaceDefault)
	require.NoError(t, err)
	provisioned, err := provisioner.Start(t.Context(), admin, sim.(cluster.Disks), nil)
	require.NoError(t, err)
	for i, test := range []struct {
		name    string
		execute func(*rig)
	}{
		{"exec through the proxy", execIsCarried},
		{"watch lag", watchLags},
		{"watch drop", watchDrops},
		{"watch compact", watchCompacts},
		{"stale", staleViewIsActedOn},
		{"stale without a cached read", staleNeedsACachedRead},
		{"storage", storageStalls},
		{"loadBalancer", addressIsWithheld},
		{"selectors", selectorsPickAsChaosMeshDoes},
		{"pod-kill", podIsKilled},
		{"container-kill", containerIsKilled},
		{"pod-failure", podFails},
		{"partition and loss", packetsAreDropped},
		{"chaos that needs Chaos Mesh", otherChaosIsUnsupported},
		{"chaos with no time", chaosWithNoTimeNeverStarts},
		{"Chaos Mesh", chaosIsHandedOver},
		{"node pause and lose", nodeIsSilenced},
		{"node drain", nodeIsDrained},
		{"controlPlane", apiServerRestarts},
	} {
		t.Run(test.name, func(t *testing.T) {
			namespace := fmt.Sprintf("fault-%d", i)
			client, err := kube.New(sim.Config(), namespace)
			require.NoError(t, err)
			_, err = client.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: named(namespace)}, metav1.CreateOptions{})
			require.NoError(t, err)
			test.execute(newRig(t, sim.Config(), Env{Kube: client, Cluster: sim, Provisioner: provisioned, Vars: scenario.Vars{"namespace": namespace}}))
		})
	}
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

func (r *rig) namespace() string { return r.env.Kube.Namespace }

// runPods starts pods with a label, and waits until they run.
func (r *rig) runPods(app string, names ...string) {
	for _, name := range names {
		r.createPod(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			Name: name, Labels: map[string]string{"app": app}, Annotations: map[string]string{"name": name},
		}})
	}
	for _, name := range names {
		r.eventually(func() bool { return runs(r.pod(name)) }, name+" runs")
	}
}

// pod returns a pod, which is empty if there is none.
func (r *rig) pod(name string) *corev1.Pod {
	pod, _ := r.env.Kube.CoreV1().Pods(r.namespace()).Get(r.Context(), name, metav1.GetOptions{})
	return pod
}

func (r *rig) createPod(pod *corev1.Pod) {
	pod.Spec.Containers = []corev1.Container{{Name: "main", Image: "example.com/db:1"}}
	r.eventually(func() bool {
		_, err := r.env.Kube.CoreV1().Pods(r.namespace()).Create(r.Context(), pod, metav1.CreateOptions{})
		return err == nil
	}, "the namespace takes pods")
}
