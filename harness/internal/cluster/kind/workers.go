package kind

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// workersOf gives each worker's pool, the plain worker first.
func workersOf(pools []scenario.NodePool) []scenario.NodePool {
	workers := []scenario.NodePool{{}}
	for _, pool := range pools {
		workers = append(workers, slices.Repeat([]scenario.NodePool{pool}, max(pool.Count, 1))...)
	}
	return workers
}

// arrangeNodes dresses the workers that a run needs, and takes the others out of the cluster.
func (s *kindCluster) arrangeNodes(ctx context.Context, workers []scenario.NodePool) error {
	pools := append([]scenario.NodePool{{}}, workers...)
	nodes := s.nodes()
	return each(nodes, func(n *node) error {
		// The API server may call the last run's webhooks for another moment.
		return kube.Retry(ctx, func() error {
			if i := slices.Index(nodes, n); i < len(pools) {
				return s.dress(ctx, n, pools[i])
			}
			return s.park(ctx, n)
		})
	})
}

func (s *kindCluster) dress(ctx context.Context, n *node, pool scenario.NodePool) error {
	fresh, nodes := s.fresh.nodes[n.name], s.kube.CoreV1().Nodes()
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		object, err := nodes.Get(ctx, n.name, metav1.GetOptions{})
		if err == nil {
			_, err = nodes.Update(ctx, dressed(object, fresh, pool), metav1.UpdateOptions{})
		}
		return err
	})
	if apierrors.IsNotFound(err) {
		// It was parked, or a run deleted it. Its old spec gives it back its pod range.
		object := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.name}, Spec: fresh.Spec}
		if _, err = nodes.Create(ctx, dressed(object, fresh, pool), metav1.CreateOptions{}); err == nil {
			_, err = n.run(ctx, "systemctl", "restart", "kubelet")
		}
	}
	if err != nil {
		return fmt.Errorf("node %s: %w", n.name, err)
	}
	n.parked = false
	return nil
}

// dressed gives a node the marks that it had when fresh, and its pool's.
func dressed(object, fresh *corev1.Node, pool scenario.NodePool) *corev1.Node {
	object.Labels, object.Annotations = maps.Clone(fresh.Labels), fresh.Annotations
	maps.Copy(object.Labels, pool.Labels)
	object.Finalizers, object.Spec.Unschedulable = nil, false
	ofCondition := slices.DeleteFunc(slices.Clone(object.Spec.Taints), func(t corev1.Taint) bool {
		return !strings.HasPrefix(t.Key, conditionTaints) || t.Key == corev1.TaintNodeUnschedulable || nodeReady(object)
	})
	object.Spec.Taints = slices.Concat(fresh.Spec.Taints, ofCondition)
	for _, taint := range pool.Taints {
		object.Spec.Taints = append(object.Spec.Taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
	}
	return object
}

// park takes a worker out of the cluster. Its container stays for a later run.
func (s *kindCluster) park(ctx context.Context, n *node) error {
	if n.parked {
		return nil
	}
	if err := n.stop(ctx); err != nil {
		return err
	}
	if err := s.kube.CoreV1().Nodes().Delete(ctx, n.name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	err := s.kube.CoreV1().Pods(metav1.NamespaceSystem).DeleteCollection(ctx,
		*metav1.NewDeleteOptions(0), metav1.ListOptions{FieldSelector: "spec.nodeName=" + n.name})
	n.parked = err == nil
	return err
}

// stop ends a node's kubelet and all its pods, without a word to the API server.
func (n *node) stop(ctx context.Context) error {
	return n.shell(ctx, `systemctl stop kubelet; "$1" clear`, wire.Agent)
}
