package kubelet

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/netip"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/seatrial/seatrial/harness/internal/cluster/sim/gate"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

const heartbeat = 2 * time.Second

// capacity is that of every node. Nothing is measured against it but requests.
var capacity = corev1.ResourceList{
	corev1.ResourceCPU:              resource.MustParse("256"),
	corev1.ResourceMemory:           resource.MustParse("2Ti"),
	corev1.ResourceEphemeralStorage: resource.MustParse("16Ti"),
	corev1.ResourcePods:             resource.MustParse("5000"),
}

type node struct {
	name    string
	address netip.Addr
	// awake is shut while the node is paused or lost.
	awake gate.Gate
	lost  atomic.Int32
}

// Register adds one plain worker and those of pools, all Ready.
func (k *Kubelet) Register(ctx context.Context, pools []scenario.NodePool) error {
	version, err := k.Client.Discovery().ServerVersion()
	if err != nil {
		return err
	}
	for _, pool := range append([]scenario.NodePool{{}}, pools...) {
		for range max(pool.Count, 1) {
			n := &node{name: "sim-worker", address: k.Network.NodeAddress(len(k.nodes))}
			if len(k.nodes) > 0 {
				n.name += strconv.Itoa(len(k.nodes) + 1)
			}
			k.nodes[n.name] = n
			if err := k.register(ctx, n, pool, version.GitVersion); err != nil {
				return fmt.Errorf("node %s: %w", n.name, err)
			}
		}
	}
	return nil
}

func (k *Kubelet) register(ctx context.Context, n *node, pool scenario.NodePool, version string) error {
	listener, err := net.Listen("tcp4", netip.AddrPortFrom(n.address, 0).String())
	if err != nil {
		return err
	}
	go k.serve(n, listener)

	object := n.describe(pool, version)
	object.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(listener.Addr().(*net.TCPAddr).Port)
	nodes := k.Client.CoreV1().Nodes()
	if _, err := nodes.Create(ctx, object, metav1.CreateOptions{}); err != nil {
		return err
	}
	// Admission has added the not-ready taint, which the node controller is slow to lift.
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		current, err := nodes.Get(ctx, n.name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		current.Spec.Taints = object.Spec.Taints
		_, err = nodes.Update(ctx, current, metav1.UpdateOptions{})
		return err
	})
	if err != nil {
		return err
	}
	_, err = k.Client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Create(ctx, &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: n.name},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity: &n.name, LeaseDurationSeconds: new(int32(40)), RenewTime: new(metav1.NowMicro()),
		},
	}, metav1.CreateOptions{})
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := k.report(ctx, n); err != nil {
			slog.Warn("no heartbeat", "node", n.name, "error", err)
		}
	}, heartbeat)
	return err
}

func (n *node) describe(pool scenario.NodePool, version string) *corev1.Node {
	object := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: n.name, Labels: map[string]string{
			corev1.LabelHostname: n.name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: runtime.GOARCH,
			"beta.kubernetes.io/os": "linux", "beta.kubernetes.io/arch": runtime.GOARCH,
		}},
		Status: corev1.NodeStatus{
			Capacity: capacity, Allocatable: capacity, Conditions: healthy(),
			Addresses: []corev1.NodeAddress{
				{Type: corev1.NodeInternalIP, Address: n.address.String()}, {Type: corev1.NodeHostName, Address: n.name},
			},
			NodeInfo: corev1.NodeSystemInfo{
				KubeletVersion: version, OperatingSystem: "linux", Architecture: runtime.GOARCH, ContainerRuntimeVersion: "sim://1",
			},
		},
	}
	maps.Copy(object.Labels, pool.Labels)
	for _, taint := range pool.Taints {
		object.Spec.Taints = append(object.Spec.Taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
	}
	return object
}

func healthy() []corev1.NodeCondition {
	condition := func(kind corev1.NodeConditionType, status corev1.ConditionStatus, reason string) corev1.NodeCondition {
		return corev1.NodeCondition{Type: kind, Status: status, Reason: reason, LastHeartbeatTime: now(), LastTransitionTime: now()}
	}
	return []corev1.NodeCondition{
		condition(corev1.NodeMemoryPressure, corev1.ConditionFalse, "KubeletHasSufficientMemory"),
		condition(corev1.NodeDiskPressure, corev1.ConditionFalse, "KubeletHasNoDiskPressure"),
		condition(corev1.NodePIDPressure, corev1.ConditionFalse, "KubeletHasSufficientPID"),
		condition(corev1.NodeReady, corev1.ConditionTrue, "KubeletReady"),
	}
}

// report renews the lease of a node that is awake, and makes it Ready again if
// the node controller had given up on it.
func (k *Kubelet) report(ctx context.Context, n *node) error {
	if n.awake.IsShut() {
		return nil
	}
	renewal := fmt.Appendf(nil, `{"spec":{"renewTime":%q}}`, time.Now().UTC().Format(metav1.RFC3339Micro))
	_, err := k.Client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Patch(ctx, n.name, types.MergePatchType, renewal, metav1.PatchOptions{})
	if err != nil {
		return err
	}
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		object, err := k.Client.CoreV1().Nodes().Get(ctx, n.name, metav1.GetOptions{})
		if err != nil || slices.ContainsFunc(object.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		}) {
			return err
		}
		object.Status.Conditions = healthy()
		_, err = k.Client.CoreV1().Nodes().UpdateStatus(ctx, object, metav1.UpdateOptions{})
		return err
	})
}

// now has the precision that survives the API, so that statuses compare equal.
func now() metav1.Time { return metav1.NewTime(time.Now().Truncate(time.Second)) }
