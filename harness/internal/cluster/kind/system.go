package kind

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
	"github.com/seatrial/seatrial/harness/internal/cluster/kind/engine"
)

// kindStorage are the keys of kind's class, and of the official image's provisioner.
var kindStorage = regexp.MustCompile(`^/registry/(storageclasses/|.*/local-path-(storage|provisioner))`)

// dropKindStorage removes kind's class and provisioner: the harness supplies storage.
func (s *kindCluster) dropKindStorage(ctx context.Context) error {
	objects, err := s.etcd.Read(ctx, registry)
	if err != nil {
		return err
	}
	var deletions []clientv3.Op
	for key := range objects {
		if kindStorage.MatchString(key) {
			deletions = append(deletions, clientv3.OpDelete(key))
		}
	}
	return s.etcd.Apply(ctx, deletions)
}

// corefile has no cache, so that a name follows its pod at once.
const corefile = `.:53 {
    errors
    health
    ready
    kubernetes cluster.local in-addr.arpa ip6.arpa {
        pods insecure
        ttl 1
    }
    %s
}
`

// oneDNS is one server, on the node that no fault hits, and ready without delay.
const oneDNS = `{"spec": {"replicas": 1, "strategy": {"type": "Recreate", "rollingUpdate": null}, "template": {"spec": {
	"nodeSelector": {"node-role.kubernetes.io/control-plane": ""},
	"terminationGracePeriodSeconds": 0,
	"containers": [{"name": "coredns", "readinessProbe": {"periodSeconds": 1, "failureThreshold": 30}}]}}}}`

func (s *kindCluster) tuneDNS(ctx context.Context) error {
	outside := "forward . /etc/resolv.conf"
	// Docker's resolver is on the node's loopback. Only the official image leads pods to it.
	if s.offline || s.image.built && s.engine == engine.Docker {
		outside = ""
	}
	config := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "coredns"},
		Data:       map[string]string{"Corefile": fmt.Sprintf(corefile, outside)},
	}
	if _, err := s.kube.CoreV1().ConfigMaps(metav1.NamespaceSystem).Update(ctx, config, metav1.UpdateOptions{}); err != nil {
		return err
	}
	_, err := s.kube.AppsV1().Deployments(metav1.NamespaceSystem).Patch(ctx, "coredns", types.StrategicMergePatchType, []byte(oneDNS), metav1.PatchOptions{})
	return err
}

// startPodNetwork adds the routes at once, which the official image's kindnet would in up to 10 s.
func (s *kindCluster) startPodNetwork(ctx context.Context) error {
	ranges := map[*node]string{}
	for _, n := range s.nodes() {
		err := s.awaitNode(ctx, n.name, "have a pod range", func(object *corev1.Node) bool {
			ranges[n] = object.Spec.PodCIDR
			return ranges[n] != ""
		})
		if err != nil {
			return err
		}
	}
	return each(s.nodes(), func(n *node) error {
		argv := []string{wire.Shared + "/pod-network", ranges[n]}
		for other, cidr := range ranges {
			if other != n {
				argv = append(argv, cidr, other.address)
			}
		}
		if n != s.controlPlane {
			argv = append(argv, listenerSubnet, s.controlPlane.address)
		}
		_, err := n.run(ctx, argv...)
		return err
	})
}

// awaitSystem waits until the nodes in use, and the cluster's own pods, are ready.
func (s *kindCluster) awaitSystem(ctx context.Context) error {
	var names []string
	for _, n := range s.nodes() {
		if n.parked {
			continue
		}
		names = append(names, n.name)
		if err := s.awaitNode(ctx, n.name, "be ready", nodeUsable); err != nil {
			return err
		}
	}
	return s.awaitSystemPods(ctx, func(pods []*corev1.Pod) error {
		dns, proxied := false, map[string]bool{}
		for _, pod := range pods {
			app := pod.Labels["k8s-app"]
			switch {
			case app == "": // a static pod's status lags, and its effects are awaited instead
			case !podReady(pod):
				return fmt.Errorf("pod %s is not ready", pod.Name)
			case app == "kube-dns":
				dns = pod.Spec.NodeName == s.controlPlane.name
			case app == "kube-proxy":
				proxied[pod.Spec.NodeName] = true
			}
		}
		if !dns || slices.ContainsFunc(names, func(name string) bool { return !proxied[name] }) {
			return errors.New("CoreDNS or a kube-proxy has no pod")
		}
		return nil
	})
}

func podReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
