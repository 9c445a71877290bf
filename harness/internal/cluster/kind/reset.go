package kind

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

func (s *kindCluster) remember(ctx context.Context) error {
	objects, err := s.etcd.Read(ctx, registry)
	if err != nil {
		return err
	}
	maps.DeleteFunc(objects, func(key string, _ []byte) bool { return isEvent(key) })
	nodes, err := s.kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	s.fresh = snapshot{objects: objects, nodes: map[string]*corev1.Node{}}
	for _, node := range nodes.Items {
		s.fresh.nodes[node.Name] = &node
	}
	return nil
}

// reset takes the cluster back to its snapshot, and fits it to the next run.
func (s *kindCluster) reset(ctx context.Context, workers []scenario.NodePool, images cluster.Images) error {
	ctx, cancel := context.WithTimeoutCause(ctx, resetWithin, fmt.Errorf("not reset in %s", resetWithin))
	defer cancel()
	s.images.Store(&images)
	if err := s.restoreObjects(ctx); err != nil {
		return err
	}
	if err := s.arrangeNodes(ctx, workers); err != nil {
		return err
	}
	if err := s.clearNodes(ctx, s.pulls.outdated(images)); err != nil {
		return err
	}
	return s.awaitSystem(ctx)
}

// restoreObjects writes to etcd itself. No finalizer or dead webhook can hold
// that up, and every watcher still sees ordinary deletions.
func (s *kindCluster) restoreObjects(ctx context.Context) error {
	for pass := 0; ; pass++ {
		now, err := s.etcd.Read(ctx, registry)
		if err != nil {
			return err
		}
		operations := s.fresh.undo(now)
		if pass > 0 {
			// What a controller made while its owner went.
			operations = slices.DeleteFunc(operations, func(o clientv3.Op) bool { return o.IsPut() || isEvent(string(o.KeyBytes())) })
		}
		if len(operations) == 0 {
			return nil
		}
		if err := s.etcd.Apply(ctx, operations); err != nil {
			return err
		}
	}
}

// clearNodes kills the containers of pods that are gone, which the kubelet would
// give time to end, and removes disks and the named images.
func (s *kindCluster) clearNodes(ctx context.Context, images []string) error {
	pods, err := s.kube.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	killOthers := []string{wire.Agent, "clear"}
	for _, pod := range pods.Items {
		killOthers = append(killOthers, runtimeUID(&pod))
	}
	// The mirror of a static pod may be missing for a moment, so the control
	// plane is left to its kubelet.
	err = each(s.workers, func(n *node) error {
		_, err := n.run(ctx, killOthers...)
		return err
	})
	if err == nil && len(images) > 0 {
		err = each(s.nodes(), func(n *node) error {
			_, err := n.run(ctx, append([]string{"ctr", "--namespace=k8s.io", "images", "remove"}, images...)...)
			return err
		})
	}
	if err != nil {
		return err
	}
	return s.controlPlane.shell(ctx, `rm -rf "$1"`, disksDir)
}

// runtimeUID is the UID by which its node knows a pod. A static pod's differs from its mirror's.
func runtimeUID(pod *corev1.Pod) string {
	return cmp.Or(pod.Annotations[corev1.MirrorPodAnnotationKey], string(pod.UID))
}
