package fault

import (
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/seatrial/seatrial/harness/internal/scenario"
)

func storageStalls(r *rig) {
	pvcs := r.env.Kube.CoreV1().PersistentVolumeClaims(r.namespace())
	r.start(scenario.Fault{Storage: &scenario.StorageFault{}})
	_, err := pvcs.Create(r.Context(), &corev1.PersistentVolumeClaim{ObjectMeta: named("data"), Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Mi")}},
	}}, metav1.CreateOptions{})
	require.NoError(r, err)
	r.createPod(&corev1.Pod{ObjectMeta: named("db"), Spec: corev1.PodSpec{Volumes: []corev1.Volume{{
		Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}},
	}}}})
	r.eventually(func() bool { return r.latest().Fired }, "the PVC is held back")
	assert.False(r, runs(r.pod("db")))
	assert.Equal(r, "PersistentVolumeClaim/data waits for its volume", r.heal(true).Proof[0])
	r.eventually(func() bool { return runs(r.pod("db")) }, "the pod runs")
}

func addressIsWithheld(r *rig) {
	services := r.env.Kube.CoreV1().Services(r.namespace())
	addressed := func() bool {
		service, err := services.Get(r.Context(), "db-0", metav1.GetOptions{})
		return err == nil && len(service.Status.LoadBalancer.Ingress) > 0
	}
	r.start(scenario.Fault{LoadBalancer: &scenario.LoadBalancerFault{Service: "db-*"}})
	r.heal(false)

	r.start(scenario.Fault{LoadBalancer: &scenario.LoadBalancerFault{Service: "db-*"}})
	_, err := services.Create(r.Context(), &corev1.Service{
		ObjectMeta: named("db-0"), Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Port: 80}}},
	}, metav1.CreateOptions{})
	require.NoError(r, err)
	r.eventually(func() bool { return r.latest().Fired }, "the Service is held back")
	assert.False(r, addressed())
	r.heal(true)
	assert.True(r, addressed())
}

func hosting(action, pod string) scenario.Fault {
	return scenario.Fault{Node: &scenario.NodeFault{Action: action, Hosting: scenario.Selection{Object: "po/" + pod}}}
}

func nodeIsSilenced(r *rig) {
	r.runPods("db", "db-0")
	node := r.pod("db-0").Spec.NodeName
	for _, action := range []string{"pause", "lose"} {
		r.start(hosting(action, "db-0"))
		r.createPod(&corev1.Pod{ObjectMeta: named(action), Spec: corev1.PodSpec{NodeName: node}})
		assert.Never(r, func() bool { return runs(r.pod(action)) }, 300*time.Millisecond, 50*time.Millisecond)
		r.heal(true)
		r.eventually(func() bool { return runs(r.pod(action)) }, "the node starts pods again")
	}
	r.start(hosting("lose", "absent"))
	r.heal(false)
}

func nodeIsDrained(r *rig) {
	r.runPods("db", "db-0")
	node := r.pod("db-0").Spec.NodeName
	cordoned := func() bool {
		got, err := r.env.Kube.CoreV1().Nodes().Get(r.Context(), node, metav1.GetOptions{})
		require.NoError(r, err)
		return got.Spec.Unschedulable
	}
	budgets := r.env.Kube.PolicyV1().PodDisruptionBudgets(r.namespace())
	_, err := budgets.Create(r.Context(), &policyv1.PodDisruptionBudget{ObjectMeta: named("db"), Spec: policyv1.PodDisruptionBudgetSpec{
		MinAvailable: new(intstr.FromInt32(1)), Selector: &metav1.LabelSelector{},
	}}, metav1.CreateOptions{})
	require.NoError(r, err)
	r.eventually(func() bool {
		budget, err := budgets.Get(r.Context(), "db", metav1.GetOptions{})
		return err == nil && budget.Status.CurrentHealthy == 1
	}, "the budget counts the pod")

	r.start(hosting("drain", "db-0"))
	assert.True(r, cordoned())
	assert.Nil(r, r.pod("db-0").DeletionTimestamp, "its budget protects it")
	require.NoError(r, budgets.Delete(r.Context(), "db", metav1.DeleteOptions{}))
	r.eventually(func() bool { return r.pod("db-0").UID == "" }, "the drain goes on")
	assert.Contains(r, r.heal(true).Proof[0], "an eviction was refused")
	assert.False(r, cordoned())
}

func apiServerRestarts(r *rig) {
	seen := r.inform(true)
	r.start(scenario.Fault{ControlPlane: "restart", For: time.Hour})
	assert.ErrorContains(r, r.deletePod("db"), "Delete \"https://", "a broken connection, and no status")
	assert.Contains(r, r.heal(true).Proof[1], "1 of 1 watch opened again")
	r.create("after")
	r.awaitDiary(seen, "+first", "+after")
}
