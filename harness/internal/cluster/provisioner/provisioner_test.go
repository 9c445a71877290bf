package provisioner

import (
	"context"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/simtest"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// bench is one test's view of the shared cluster.
type bench struct {
	*testing.T
	*kube.Client
}

func TestProvisioner(t *testing.T) {
	sim := simtest.Start(t, cluster.Image{Pattern: "example.com/*", Stub: &scenario.Stub{}})
	client, err := kube.New(sim.Config(), metav1.NamespaceDefault)
	require.NoError(t, err)
	supply, err := Start(t.Context(), client, sim.(cluster.Disks), []scenario.StorageClass{
		{Name: "early", Binding: storagev1.VolumeBindingImmediate, Expandable: true},
		{Name: "kept", Binding: storagev1.VolumeBindingImmediate, Reclaim: corev1.PersistentVolumeReclaimRetain},
	})
	require.NoError(t, err)
	run := func(name string, test func(bench)) { t.Run(name, func(t *testing.T) { test(bench{t, client}) }) }

	run("the default class waits for a pod, and ties the volume to its node", func(b bench) {
		b.pvc("late", nil)
		b.pvc("witness", new("early"))
		b.bound("witness")
		assert.Equal(b, corev1.ClaimPending, b.get("late").Status.Phase)

		pods := client.CoreV1().Pods(client.Namespace)
		b.eventually(func(t *assert.CollectT) {
			_, err := pods.Create(b.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "user"}, Spec: corev1.PodSpec{
				Containers: []corev1.Container{{Name: "main", Image: "example.com/db:1"}},
				Volumes: []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
					PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "late"},
				}}},
			}}, metav1.CreateOptions{})
			assert.NoError(t, err)
		})
		volume, err := b.volume(b.bound("late"))
		require.NoError(b, err)
		b.eventually(func(t *assert.CollectT) {
			pod, err := pods.Get(b.Context(), "user", metav1.GetOptions{})
			require.NoError(t, err)
			assert.Equal(t, []string{pod.Spec.NodeName}, volume.Spec.NodeAffinity.Required.NodeSelectorTerms[0].MatchExpressions[0].Values)
		})
	})

	run("only Delete deletes a released volume", func(b bench) {
		volumes := map[string]string{}
		for _, class := range []string{"kept", "early"} {
			b.pvc(class, &class)
			volumes[class] = b.bound(class)
			require.NoError(b, client.CoreV1().PersistentVolumeClaims(client.Namespace).Delete(b.Context(), class, metav1.DeleteOptions{}))
		}
		b.eventually(func(t *assert.CollectT) {
			_, err := b.volume(volumes["early"])
			assert.True(t, apierrors.IsNotFound(err))
			kept, err := b.volume(volumes["kept"])
			require.NoError(t, err)
			assert.Equal(t, corev1.VolumeReleased, kept.Status.Phase)
		})
	})

	run("a local provisioner is stood in for, and no other", func(b bench) {
		for _, class := range [][2]string{{"theirs", "example.com/secrets"}, {"local", "rancher.io/local-path"}} {
			_, err := client.StorageV1().StorageClasses().Create(b.Context(),
				&storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: class[0]}, Provisioner: class[1]}, metav1.CreateOptions{})
			require.NoError(b, err)
			b.pvc(class[0], &class[0])
		}
		b.bound("local")
		assert.Equal(b, corev1.ClaimPending, b.get("theirs").Status.Phase)
	})

	run("a stall holds back one class until it is released", func(b bench) {
		hold := supply.Stall("early")
		b.pvc("other", new("kept"))
		b.bound("other")
		b.pvc("stalled", new("early"))
		b.hit(hold, "stalled")
		assert.Equal(b, corev1.ClaimPending, b.get("stalled").Status.Phase)
		b.release(hold, "PersistentVolumeClaim/stalled")
		b.bound("stalled")

		hold = supply.Stall("")
		_, err := client.CoreV1().PersistentVolumeClaims(client.Namespace).Patch(b.Context(), "stalled", types.MergePatchType,
			[]byte(`{"spec": {"resources": {"requests": {"storage": "1.1Gi"}}}}`), metav1.PatchOptions{})
		require.NoError(b, err)
		b.hit(hold, "stalled")
		assert.Equal(b, "1Gi", b.get("stalled").Status.Capacity.Storage().String())
		b.release(hold, "PersistentVolumeClaim/stalled")
		assert.Zero(b, b.get("stalled").Status.Capacity.Storage().Cmp(resource.MustParse("1.1Gi")))
	})

	run("an address is withheld by name", func(b bench) {
		hold := supply.Withhold("db-*")
		b.balancer("db-0")
		b.balancer("web")
		b.hit(hold, "db-0")
		b.eventually(func(t *assert.CollectT) { assert.NotEmpty(t, b.address("web")) })
		assert.Empty(b, b.address("db-0"))
		b.release(hold, "Service/db-0")
		assert.True(b, addresses.Contains(netip.MustParseAddr(b.address("db-0"))))
		assert.NotEqual(b, b.address("web"), b.address("db-0"))
	})

	run("what is being deleted is not served, and fires no fault", func(b bench) {
		services := client.CoreV1().Services(client.Namespace)
		_, err := services.Create(b.Context(), &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Name: "left", Finalizers: []string{"example.com/stuck"}},
			Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}},
		}, metav1.CreateOptions{})
		require.NoError(b, err)
		require.NoError(b, services.Delete(b.Context(), "left", metav1.DeleteOptions{}))
		hold := supply.Withhold("")
		_, err = services.Patch(b.Context(), "left", types.MergePatchType, []byte(`{"spec": {"type": "LoadBalancer"}}`), metav1.PatchOptions{})
		require.NoError(b, err)
		b.balancer("live")
		b.hit(hold, "live")
		b.release(hold, "Service/live")
		assert.Empty(b, b.address("left"))
	})

	run("it outlives a restart of the API server", func(b bench) {
		undo, err := sim.(cluster.Machines).StopAPIServer(b.Context())
		require.NoError(b, err)
		require.NoError(b, undo(b.Context()))
		b.balancer("later")
		b.eventually(func(t *assert.CollectT) { assert.NotEmpty(t, b.address("later")) })
	})
}

const patience = time.Minute

func (b bench) eventually(holds func(*assert.CollectT)) {
	b.Helper()
	require.EventuallyWithT(b, holds, patience, 50*time.Millisecond)
}

func (b bench) pvc(name string, class *string) {
	_, err := b.CoreV1().PersistentVolumeClaims(b.Namespace).Create(b.Context(), &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: class, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
		},
	}, metav1.CreateOptions{})
	require.NoError(b, err)
}

func (b bench) get(pvc string) *corev1.PersistentVolumeClaim {
	got, err := b.CoreV1().PersistentVolumeClaims(b.Namespace).Get(b.Context(), pvc, metav1.GetOptions{})
	require.NoError(b, err)
	return got
}

func (b bench) bound(pvc string) (volume string) {
	b.Helper()
	b.eventually(func(t *assert.CollectT) { assert.Equal(t, corev1.ClaimBound, b.get(pvc).Status.Phase) })
	return b.get(pvc).Spec.VolumeName
}

func (b bench) volume(name string) (*corev1.PersistentVolume, error) {
	return b.CoreV1().PersistentVolumes().Get(b.Context(), name, metav1.GetOptions{})
}

func (b bench) balancer(name string) {
	_, err := b.CoreV1().Services(b.Namespace).Create(b.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Port: 80}}},
	}, metav1.CreateOptions{})
	require.NoError(b, err)
}

func (b bench) address(name string) string {
	service, err := b.CoreV1().Services(b.Namespace).Get(b.Context(), name, metav1.GetOptions{})
	require.NoError(b, err)
	if len(service.Status.LoadBalancer.Ingress) == 0 {
		return ""
	}
	return service.Status.LoadBalancer.Ingress[0].IP
}

func (b bench) hit(hold *Hold, name string) {
	b.Helper()
	select {
	case ref := <-hold.Hit():
		assert.Equal(b, name, ref.Name)
	case <-time.After(patience):
		b.Fatal("nothing was held back")
	}
}

func (b bench) release(hold *Hold, object string) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.Context(), patience)
	defer cancel()
	proof, err := hold.Release(ctx)
	require.NoError(b, err)
	assert.Equal(b, "no longer held back: "+object, proof)
}
