package fault

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

func (f *fault) Node(ctx context.Context) (recovery, error) {
	pod, err := f.hosted(ctx, f.spec.Node.Hosting)
	if err != nil {
		return nil, err
	}
	if pod == nil {
		f.missed("no selected pod is on a node")
		return nil, nil
	}
	machines := f.Cluster.(cluster.Machines)
	switch f.spec.Node.Action {
	case "pause":
		return f.silence(ctx, pod, "frozen", machines.PauseNode)
	case "lose":
		return f.silence(ctx, pod, "down", machines.LoseNode)
	case "drain":
		return f.drain(ctx, pod)
	default:
		return nil, fmt.Errorf("unknown node action %q", f.spec.Node.Action)
	}
}

// hosted returns the first pod by name that is selected and on a node, if any.
func (f *fault) hosted(ctx context.Context, selection scenario.Selection) (*corev1.Pod, error) {
	kind, name, _ := strings.Cut(cmp.Or(selection.Object, selection.Objects), "/")
	where := fields.OneTermNotEqualSelector("spec.nodeName", "")
	if name != "" {
		where = fields.AndSelectors(where, fields.OneTermEqualSelector("metadata.name", name))
	}
	options := metav1.ListOptions{LabelSelector: labels.Set(selection.Labels).String(), FieldSelector: where.String()}
	var pod *corev1.Pod
	err := kube.Retry(ctx, func() error {
		mapping, err := f.Kube.Resolve(kind)
		if err != nil {
			return err
		}
		if mapping.Resource.GroupResource() != corev1.Resource("pods") {
			return fmt.Errorf("hosting must select pods, not %s", mapping.Resource.Resource)
		}
		pods, err := f.Kube.CoreV1().Pods(cmp.Or(selection.Namespace, f.Kube.Namespace)).List(ctx, options)
		if err == nil && len(pods.Items) > 0 {
			pod = &pods.Items[0]
		}
		return err
	})
	return pod, err
}

// silence stops the node of a pod. A short fault ends before the cluster calls
// the node NotReady, so its recovery is shown by the next heartbeat.
func (f *fault) silence(ctx context.Context, pod *corev1.Pod, state string, stop func(context.Context, string) (cluster.Undo, error)) (recovery, error) {
	node := history.Ref{Kind: "Node", Name: pod.Spec.NodeName}
	undo, err := stop(ctx, node.Name)
	if err != nil {
		return nil, err
	}
	stopped := time.Now()
	var woken time.Time
	f.onHeal(func(ctx context.Context) error {
		woken = time.Now()
		return undo(ctx)
	})
	f.fired(fmt.Sprintf("%s, which hosts Pod/%s, is %s", node, pod.Name, state), append(refsOf(pod), node)...)
	return func(ctx context.Context) (string, error) {
		if err := f.awaitNode(ctx, node.Name, woken); err != nil {
			return "", fmt.Errorf("waiting for %s to come back: %w", node, err)
		}
		return fmt.Sprintf("%s has renewed its lease and is Ready, %s after it was stopped", node, since(stopped)), nil
	}, nil
}

// awaitNode waits for a heartbeat later than after, and for Ready.
func (f *fault) awaitNode(ctx context.Context, name string, after time.Time) error {
	leases := f.Kube.Dynamic.Resource(coordinationv1.SchemeGroupVersion.WithResource("leases")).Namespace(corev1.NamespaceNodeLease)
	err := await(ctx, leases, name, func(lease *coordinationv1.Lease) bool {
		return lease != nil && lease.Spec.RenewTime != nil && lease.Spec.RenewTime.After(after)
	})
	if err != nil {
		return err
	}
	return await(ctx, f.Kube.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource("nodes")), name, func(node *corev1.Node) bool {
		return node != nil && slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		})
	})
}
