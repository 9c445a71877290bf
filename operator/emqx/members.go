package emqx

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/seatrial/seatrial/operator/apis/emqx/v2beta1"
	"github.com/seatrial/seatrial/operator/control"
	"github.com/seatrial/seatrial/operator/operand"
	"github.com/seatrial/seatrial/operator/workload"
)

// members asks a core who is in the cluster: the oldest that answers, since it
// has had the most time to hear from the others.
func (p *pass) members(ctx context.Context) ([]v2beta1.Node, error) {
	cores := slices.DeleteFunc(slices.Clone(p.pods), func(pod corev1.Pod) bool {
		return pod.Labels[roleLabel] != core || pod.DeletionTimestamp != nil || !workload.Has(&pod, corev1.ContainersReady)
	})
	slices.SortStableFunc(cores, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	for _, pod := range cores {
		members, err := p.ask(ctx, pod.Status.PodIP)
		if err == nil {
			return members, nil
		}
		log.FromContext(ctx).Info("a core node did not list the members", "pod", pod.Name, "error", err.Error())
	}
	return nil, errors.New("no core node answers")
}

func (r *reconciler) ask(ctx context.Context, ip string) ([]v2beta1.Node, error) {
	url := "http://" + net.JoinHostPort(ip, strconv.Itoa(dashboardPort)) + operand.MembersPath
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	reply, err := r.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("get %s: %s", url, reply.Status)
	}
	var members []v2beta1.Node
	if err := json.NewDecoder(reply.Body).Decode(&members); err != nil {
		return nil, fmt.Errorf("read %s: %w", url, err)
	}
	return members, nil
}

// locate ties the members of a role to their pods, and drops those that have none.
func (p *pass) locate(members []v2beta1.Node, role string) []v2beta1.Node {
	pods := map[string]*corev1.Pod{}
	for i := range p.pods {
		if pod := &p.pods[i]; pod.Labels[roleLabel] == role && pod.Status.PodIP != "" && metav1.GetControllerOf(pod) != nil {
			pods[pod.Name], pods[pod.Status.PodIP] = pod, pod
		}
	}
	var nodes []v2beta1.Node
	for _, member := range members {
		// A replicant is named after its address, a core after its pod.
		_, host, _ := strings.Cut(member.Node, "@")
		if role == core {
			host, _, _ = strings.Cut(host, ".")
		}
		// A member remembered from an earlier pass does not vouch for its pod's successor.
		if pod := pods[host]; pod != nil && (member.PodUID == "" || member.PodUID == pod.UID) {
			member.PodUID, member.ControllerUID = pod.UID, metav1.GetControllerOf(pod).UID
			nodes = append(nodes, member)
		}
	}
	return nodes
}

// openGates lets the pods that the status lists become ready.
func (p *pass) openGates(ctx context.Context) error {
	listed := slices.Concat(p.cluster.Status.CoreNodes, p.cluster.Status.ReplicantNodes)
	for i := range p.pods {
		pod := &p.pods[i]
		joined := slices.ContainsFunc(listed, func(node v2beta1.Node) bool { return node.PodUID == pod.UID })
		if !joined || pod.DeletionTimestamp != nil || workload.Has(pod, onServing) {
			continue
		}
		patch := client.StrategicMergeFrom(pod.DeepCopy())
		pod.Status.Conditions = append(
			slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == onServing }),
			corev1.PodCondition{Type: onServing, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()})
		if err := p.Client.Status().Patch(ctx, pod, patch); client.IgnoreNotFound(err) != nil {
			return control.Wrap("open the gate of", pod, err)
		}
	}
	return nil
}
