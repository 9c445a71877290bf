package emqx

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/operator/control"
	"github.com/seatrial/seatrial/operator/workload"
)

// set is a StatefulSet or a ReplicaSet.
type set struct {
	client.Object
	// size is how many pods its controller last counted.
	size int32
	// serving counts its pods that are ready, gate included.
	serving int32
}

// role is the cores or the replicants.
type role struct {
	// revision and replicas are what the spec asks for; an empty revision asks for no set.
	revision string
	replicas int32
	// sets are those that exist, by revision.
	sets map[string]*set
}

// available reports whether the wanted set, if any, can take over.
func (r role) available() bool {
	wanted := r.sets[r.revision]
	return r.revision == "" || wanted != nil && wanted.serving == r.replicas && wanted.size == r.replicas
}

// drained reports whether the wanted set exists and has no pods.
func (r role) drained() bool {
	wanted := r.sets[r.revision]
	return wanted != nil && wanted.size == 0
}

func (p *pass) observe(ctx context.Context) (err error) {
	if p.pods, err = p.Pods(ctx, p.cluster, p.labels(nil)); err != nil {
		return err
	}
	var cores appsv1.StatefulSetList
	var replicants appsv1.ReplicaSetList
	for _, list := range []client.ObjectList{&cores, &replicants} {
		if err := p.Live.List(ctx, list, client.InNamespace(p.cluster.Namespace), client.MatchingLabels(p.labels(nil))); err != nil {
			return fmt.Errorf("list sets of %s: %w", control.Describe(p.cluster), err)
		}
	}

	want := p.coreSet()
	p.cores = role{revision: want.Labels[revisionLabel], replicas: *want.Spec.Replicas, sets: map[string]*set{}}
	for _, item := range cores.Items {
		p.note(p.cores, &item, item.Status.Replicas)
	}
	p.replicants = role{sets: map[string]*set{}}
	if want := p.replicantSet(); want != nil {
		p.replicants.revision, p.replicants.replicas = want.Labels[revisionLabel], *want.Spec.Replicas
	}
	for _, item := range replicants.Items {
		p.note(p.replicants, &item, item.Status.Replicas)
	}
	return nil
}

func (p *pass) note(r role, obj client.Object, size int32) {
	if !metav1.IsControlledBy(obj, p.cluster) || obj.GetDeletionTimestamp() != nil {
		return
	}
	found := &set{Object: obj, size: size}
	for i := range p.pods {
		if pod := &p.pods[i]; metav1.IsControlledBy(pod, obj) && workload.Serving(pod) {
			found.serving++
		}
	}
	r.sets[obj.GetLabels()[revisionLabel]] = found
}

func (p *pass) ensureServices(ctx context.Context) error {
	for _, service := range p.services() {
		if _, err := control.Ensure(ctx, p.Env, p.cluster, service); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) ensureCores(ctx context.Context) error {
	_, err := control.Ensure(ctx, p.Env, p.cluster, p.coreSet())
	return err
}

// ensureReplicants scales at once, but starts a new workload only when it has cores to join.
func (p *pass) ensureReplicants(ctx context.Context) error {
	want := p.replicantSet()
	if want == nil || p.replicants.sets[p.replicants.revision] == nil && !p.cores.available() {
		return nil
	}
	_, err := control.Ensure(ctx, p.Env, p.cluster, want)
	return err
}

// retireOldSets removes the workloads that the status has stopped relying on.
func (p *pass) retireOldSets(ctx context.Context) error {
	status := p.cluster.Status
	if err := p.retire(ctx, p.replicants, status.ReplicantNodesStatus.CurrentRevision); err != nil {
		return err
	}
	return p.retire(ctx, p.cores, status.CoreNodesStatus.CurrentRevision)
}

func (p *pass) retire(ctx context.Context, r role, current string) error {
	for revision, old := range r.sets {
		if revision != current && revision != r.revision {
			if err := p.Remove(ctx, old.Object); err != nil {
				return err
			}
		}
	}
	return nil
}
