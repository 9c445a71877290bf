package zookeeper

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/seatrial/seatrial/operator/control"
	"github.com/seatrial/seatrial/operator/defect"
	"github.com/seatrial/seatrial/operator/workload"
)

func (p *pass) observe(ctx context.Context) (err error) {
	var pvcs corev1.PersistentVolumeClaimList
	if err := p.Live.List(ctx, &pvcs, client.InNamespace(p.cluster.Namespace), client.MatchingLabels(p.labels())); err != nil {
		return fmt.Errorf("list PVCs of %s: %w", control.Describe(p.cluster), err)
	}
	p.pvcs = pvcs.Items
	p.pods, err = p.Pods(ctx, p.cluster, p.labels())
	return err
}

// ensureGroup keeps a group's StatefulSet and the size of its PVCs. Each half
// is judged by its own state, so a crash between the two loses nothing.
func (p *pass) ensureGroup(ctx context.Context, group string) (*appsv1.StatefulSet, error) {
	replaced, err := p.dropOutdatedSet(ctx, group)
	if err != nil {
		return nil, err
	}
	if replaced || p.Defect != defect.ResizeDeletesSetFirst {
		if err := p.growPVCs(ctx, group); err != nil {
			return nil, err
		}
	}
	if replaced {
		return nil, control.Waitf("Resizing", "StatefulSet/%s is being replaced", p.setName(group))
	}
	return control.Ensure(ctx, p.Env, p.cluster, p.statefulSet(group))
}

// dropOutdatedSet deletes a StatefulSet whose PVC template, which cannot
// change, has the wrong size. Its pods keep running.
func (p *pass) dropOutdatedSet(ctx context.Context, group string) (dropped bool, err error) {
	set := &appsv1.StatefulSet{ObjectMeta: p.meta(p.setName(group))}
	if err := p.Live.Get(ctx, client.ObjectKeyFromObject(set), set); err != nil {
		return false, control.Wrap("get", set, client.IgnoreNotFound(err))
	}
	outdated := slices.ContainsFunc(set.Spec.VolumeClaimTemplates, func(template corev1.PersistentVolumeClaim) bool {
		return !template.Spec.Resources.Requests.Storage().Equal(p.capacity(group))
	})
	if !outdated || set.DeletionTimestamp != nil || !metav1.IsControlledBy(set, p.cluster) {
		return false, nil
	}
	return true, p.Remove(ctx, set, client.PropagationPolicy(metav1.DeletePropagationOrphan))
}

func (p *pass) growPVCs(ctx context.Context, group string) error {
	for i := range p.pvcs {
		if pvc := &p.pvcs[i]; pvc.Labels[groupLabel] == group && p.wanted(pvc) {
			if err := p.Grow(ctx, pvc, p.capacity(group)); err != nil {
				return err
			}
		}
	}
	return nil
}

// wanted reports whether the spec has the server that a PVC belongs to.
func (p *pass) wanted(pvc *corev1.PersistentVolumeClaim) bool {
	return control.Ordinal(pvc) < p.cluster.Spec.Servers.RoleGroups[pvc.Labels[groupLabel]].Replicas
}

// removeSurplusPVCs deletes the PVCs of removed servers, once their pods are gone.
func (p *pass) removeSurplusPVCs(ctx context.Context) error {
	for i := range p.pvcs {
		pvc := &p.pvcs[i]
		server := strings.TrimPrefix(pvc.Name, workload.Data+"-")
		inUse := slices.ContainsFunc(p.pods, func(pod corev1.Pod) bool { return pod.Name == server })
		if p.wanted(pvc) || inUse && p.Defect != defect.DeletesClaimInUse {
			continue
		}
		if p.witness != nil && !p.witness.saw(client.ObjectKey{Namespace: pvc.Namespace, Name: server}) {
			continue
		}
		if err := p.Remove(ctx, pvc); err != nil {
			return err
		}
	}
	return nil
}

// witness remembers the pods that a watch showed as terminating. Only a defect
// relies on it: a watch need not show every state.
type witness struct{ pods sync.Map }

func (w *witness) predicate() predicate.Predicate {
	return predicate.NewPredicateFuncs(func(pod client.Object) bool {
		if pod.GetDeletionTimestamp() != nil {
			w.pods.Store(client.ObjectKeyFromObject(pod), true)
		}
		return true
	})
}

func (w *witness) saw(pod client.ObjectKey) bool {
	_, ok := w.pods.Load(pod)
	return ok
}
