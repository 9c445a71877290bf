package explain

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

func classOf(pvc *graph.Object) history.Ref {
	return history.Ref{Group: "storage.k8s.io", Kind: "StorageClass", Name: pvc.State.String("spec", "storageClassName")}
}

func (e *Explainer) bindsLate(pvc *graph.Object) bool {
	class := e.world.Get(classOf(pvc))
	return class != nil && class.State.String("volumeBindingMode") == "WaitForFirstConsumer"
}

func (e *Explainer) tellPVC(s *Story, pvc *graph.Object) {
	if pvc.Flaw == nil {
		return
	}
	ref := classOf(pvc)
	switch class := e.world.Get(ref); {
	case pvc.State.String("status", "phase") == "Lost" || pvc.Flaw.Reason == graph.ResizePending:
		s.say("%s %s", pvc.Ref, pvc.Flaw.Text)
		e.tellEvent(s, pvc)
		s.blame(blocker, pvc.Flaw.Reason, pvc.Ref)
	case ref.Name == "":
		s.say("%s is Pending: it has no StorageClass, and no volume matches it", pvc.Ref)
		s.blame(blocker, ClaimUnprovisioned, pvc.Ref)
	case class == nil:
		s.say("%s is Pending: its StorageClass %q does not exist", pvc.Ref, ref.Name)
		e.tellAbsence(s, ref)
		s.blame(blocker, ClassMissing, ref)
	case e.bindsLate(pvc) && len(e.world.Users(pvc.Ref)) == 0:
		e.tellIdlePVC(s, pvc)
	case e.bindsLate(pvc) && pvc.State.At("metadata", "annotations", "volume.kubernetes.io/selected-node") == nil:
		s.say("%s is Pending: StorageClass %q binds once the pod has a node", pvc.Ref, ref.Name)
	default:
		s.say("%s is Pending: %s, the provisioner of StorageClass %q, has made no volume for it", pvc.Ref, class.State.String("provisioner"), ref.Name)
		e.tellEvent(s, pvc)
		s.relate(pvc.Ref)
		s.blame(owed, ClaimUnprovisioned, ref)
	}
}

// tellOutgrown tells of a PVC that is smaller than its StatefulSet's template. No check
// objects to that, since an operator may mean the size for new pods only.
func (e *Explainer) tellOutgrown(s *Story, pvc *graph.Object) {
	set, ordinal := e.world.Template(pvc)
	if set == nil {
		return
	}
	for _, template := range set.State.List("spec", "volumeClaimTemplates") {
		has, wants := requested(pvc.State), requested(template)
		if pvc.Name != fmt.Sprintf("%s-%s-%d", template.String("metadata", "name"), set.Name, ordinal) || has.Cmp(wants) >= 0 {
			continue
		}
		s.say("%s still asks for %s, but its template in %s for %s: a template sizes only new PVCs", pvc.Ref, &has, set.Ref, &wants)
		if old := set.Predecessor; old != nil && old.Deletion != nil {
			s.say("%s was deleted at %s%s, and made again at %s", set.Ref, graph.Clock(old.Deletion.At), Deleter(old), graph.Clock(set.Born))
		}
		if !pvc.Author.Known() {
			s.say("no operator has ever changed %s", pvc.Ref)
		}
		s.relate(set.Ref)
		s.blame(owed, ClaimNotResized, pvc.Ref)
	}
}

// requested is the size that a PVC or a template asks for, which the API server has validated.
func requested(pvc graph.Fields) resource.Quantity {
	size, _ := resource.ParseQuantity(pvc.String("spec", "resources", "requests", "storage"))
	return size
}

// tellIdlePVCs tells of a PVC that no pod uses. Such a PVC is healthy, so
// it is a cause only if the operator shows that it waits for it.
func (e *Explainer) tellIdlePVCs(s *Story, root *graph.Object, below []*graph.Object) {
	for _, pvc := range below {
		if !pvc.Is("PersistentVolumeClaim") || pvc.Flaw == nil || len(e.world.Users(pvc.Ref)) > 0 {
			continue
		}
		// Its pod is then the StatefulSet's to make, and does not wait for the operator.
		if set, ordinal := e.world.Template(pvc); set != nil && !set.Gone && set.State.Int("spec", "replicas") > ordinal && e.bindsLate(pvc) {
			continue
		}
		story := &Story{}
		e.tellPVC(story, pvc)
		story.relate(pvc.Ref)
		switch waits := e.waitsFor(root, pvc); {
		case waits != "" && story.weight < owed:
			story.say("that is a cycle: the PVC waits for a pod, the pod for the operator, and the operator for the PVC (%s)", waits)
			story.blame(blocker, graph.ClaimPending, pvc.Ref)
		case waits == "" && (root.Flaw == nil || story.weight < owed):
			story.Reason = ""
		}
		s.append(story)
		return
	}
}

func (e *Explainer) tellIdlePVC(s *Story, pvc *graph.Object) {
	s.say("%s is Pending: StorageClass %q binds when a pod uses the PVC", pvc.Ref, classOf(pvc).Name)
	if set, ordinal := e.world.Template(pvc); set != nil && !set.Gone && set.State.Int("spec", "replicas") <= ordinal {
		s.say("no pod uses it: %s still has replicas: %d", set.Ref, set.State.Int("spec", "replicas"))
		s.relate(set.Ref)
	} else {
		s.say("no pod uses it")
	}
}

// waitsFor is the sign that an operator still waits for an object, if there is one.
func (e *Explainer) waitsFor(root, o *graph.Object) string {
	for _, target := range e.targets[root] {
		if e.world.RefOf(target.Last.Request) == o.Ref && e.rereads(target, root) {
			return "it keeps reading it"
		}
	}
	if root.Flaw == nil {
		return ""
	}
	if strings.Contains(fmt.Sprint(root.State.At("status", "conditions"), root.State.At("status", "message")), o.Name) {
		return "its status names it"
	}
	for _, op := range e.world.Operators {
		lines := slices.DeleteFunc(slices.Clone(op.Log.Lines), func(line activity.Line) bool { return !graph.Names(line.Text, o.Name) })
		if len(lines) >= repeatedly && e.recent(lines[len(lines)-1].At, root) {
			return "its log keeps naming it"
		}
	}
	return ""
}
