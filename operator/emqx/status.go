package emqx

import (
	"context"
	"slices"
	"time"

	"github.com/seatrial/seatrial/operator/apis/emqx/v2beta1"
	"github.com/seatrial/seatrial/operator/control"
	"github.com/seatrial/seatrial/operator/defect"
)

// joinPoll is how often the member list, which cannot be watched, is read while it is incomplete.
const joinPoll = 250 * time.Millisecond

// describe puts the members and the state of the rollouts into the status, and
// returns what keeps the cluster from being Ready.
func (p *pass) describe(ctx context.Context) error {
	status := &p.cluster.Status
	members, unanswered := p.members(ctx)
	if unanswered != nil {
		members = slices.Concat(status.CoreNodes, status.ReplicantNodes)
	}
	status.ObservedGeneration = p.cluster.Generation
	status.CoreNodes = p.locate(members, core)
	status.ReplicantNodes = p.locate(members, replicant)
	status.CoreNodesStatus = p.summary(p.cores, status.CoreNodesStatus.CurrentRevision, status.CoreNodes)
	status.ReplicantNodesStatus = p.summary(p.replicants, status.ReplicantNodesStatus.CurrentRevision, status.ReplicantNodes)

	cores, replicants := status.CoreNodesStatus, status.ReplicantNodesStatus
	var wait *control.Wait
	switch {
	case !p.cores.available() || cores.UpdateReplicas != cores.Replicas:
		wait = control.Waitf("CoreNodesProgressing", "core nodes: %d joined, %d wanted", cores.UpdateReplicas, cores.Replicas)
	case !p.replicants.available() || replicants.UpdateReplicas != replicants.Replicas:
		wait = control.Waitf("ReplicantNodesProgressing", "replicants: %d joined, %d wanted", replicants.UpdateReplicas, replicants.Replicas)
	case unanswered != nil:
		wait = control.Waitf("MembersUnknown", "%v", unanswered)
	case len(p.pods) != int(cores.Replicas+replicants.Replicas):
		return control.Waitf("Draining", "old nodes are leaving")
	default:
		return nil
	}
	wait.Poll = joinPoll
	return wait
}

func (p *pass) summary(r role, current string, nodes []v2beta1.Node) v2beta1.NodesStatus {
	// The wanted set becomes the current one when it can take over, or when
	// somebody has deleted the one that served.
	deleted := r.sets[current] == nil && p.Defect != defect.AssumesCurrentSet
	if current == "" || deleted || r.available() {
		current = r.revision
	}
	summary := v2beta1.NodesStatus{
		Replicas: r.replicas, ReadyReplicas: int32(len(nodes)), CurrentRevision: current, UpdateRevision: r.revision,
	}
	if wanted := r.sets[r.revision]; wanted != nil {
		summary.UpdateReplicas = wanted.count(nodes)
	}
	summary.CurrentReplicas = summary.UpdateReplicas
	if current != r.revision {
		summary.CurrentReplicas = r.sets[current].count(nodes)
	}
	return summary
}

func (s *set) count(nodes []v2beta1.Node) (count int32) {
	uid := s.GetUID()
	for _, node := range nodes {
		if node.ControllerUID == uid {
			count++
		}
	}
	return count
}
