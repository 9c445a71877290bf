package explain

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/world"
)

func classOf(claim *world.Object) history.Ref {
	return history.Ref{Group: "storage.k8s.io", Kind: "StorageClass", Name: claim.State.String("spec", "storageClassName")}
}

func (e *Explainer) bindsLate(claim *world.Object) bool {
	class := e.world.Get(classOf(claim))
	return class != nil && class.State.String("volumeBindingMode") == "WaitForFirstConsumer"
}

func (e *Explainer) tellClaim(s *Story, claim *world.Object) {
	if claim.Flaw == nil {
		return
	}
	ref := classOf(claim)
	switch class := e.world.Get(ref); {
	case claim.State.String("status", "phase") == "Lost" || claim.Flaw.Reason == world.ResizePending:
		s.say("%s %s", claim.Ref, claim.Flaw.Text)
		e.tellEvent(s, claim)
		s.blame(blocker, claim.Flaw.Reason, claim.Ref)
	case ref.Name == "":
		s.say("%s is Pending: it has no class, and no volume matches it", claim.Ref)
		s.blame(blocker, ClaimUnprovisioned, claim.Ref)
	case class == nil:
		s.say("%s is Pending: its class %q does not exist", claim.Ref, ref.Name)
		e.tellAbsence(s, ref)
		s.blame(blocker, ClassMissing, ref)
	case e.bindsLate(claim) && len(e.world.Users(claim.Ref)) == 0:
		e.tellIdleClaim(s, claim)
	case e.bindsLate(claim) && claim.State.At("metadata", "annotations", "volume.kubernetes.io/selected-node") == nil:
		s.say("%s is Pending: class %q binds once the pod has a node", claim.Ref, ref.Name)
	default:
		s.say("%s is Pending: %s, the provisioner of class %q, has made no volume for it", claim.Ref, class.State.String("provisioner"), ref.Name)
		e.tellEvent(s, claim)
		s.relate(claim.Ref)
		s.blame(owed, ClaimUnprovisioned, ref)
	}
}

// tellOutgrown tells of a claim that is smaller than its set's template. No check
// objects to that, since an operator may mean the size for new pods only.
func (e *Explainer) tellOutgrown(s *Story, claim *world.Object) {
	set, ordinal := e.world.Template(claim)
	if set == nil {
		return
	}
	for _, template := range set.State.List("spec", "volumeClaimTemplates") {
		has, wants := requested(claim.State), requested(template)
		if claim.Name != fmt.Sprintf("%s-%s-%d", template.String("metadata", "name"), set.Name, ordinal) || has.Cmp(wants) >= 0 {
			continue
		}
		s.say("%s still asks for %s, but its template in %s for %s: a template sizes only new claims", claim.Ref, &has, set.Ref, &wants)
		if old := set.Predecessor; old != nil && old.Deletion != nil {
			s.say("%s was deleted at %s%s, and made again at %s", set.Ref, world.Clock(old.Deletion.At), Deleter(old), world.Clock(set.Born))
		}
		if !claim.Author.Known() {
			s.say("no operator has ever changed %s", claim.Ref)
		}
		s.relate(set.Ref)
		s.blame(owed, ClaimNotResized, claim.Ref)
	}
}

// requested is the size that a claim or a template asks for, which the API server has validated.
func requested(claim world.Fields) resource.Quantity {
	size, _ := resource.ParseQuantity(claim.String("spec", "resources", "requests", "storage"))
	return size
}

// tellIdleClaims tells of a claim that no pod uses. Such a claim is healthy, so
// it is a cause only if the operator shows that it waits for it.
func (e *Explainer) tellIdleClaims(s *Story, root *world.Object, below []*world.Object) {
	for _, claim := range below {
		if !claim.Is("PersistentVolumeClaim") || claim.Flaw == nil || len(e.world.Users(claim.Ref)) > 0 {
			continue
		}
		story := &Story{}
		e.tellClaim(story, claim)
		story.relate(claim.Ref)
		switch waits := e.waitsFor(root, claim); {
		case waits != "" && story.weight < owed:
			story.say("that is a cycle: the claim waits for a pod, the pod for the operator, and the operator for the claim (%s)", waits)
			story.blame(blocker, world.ClaimPending, claim.Ref)
		case waits == "" && (root.Flaw == nil || story.weight < owed):
			story.Reason = ""
		}
		s.append(story)
		return
	}
}

func (e *Explainer) tellIdleClaim(s *Story, claim *world.Object) {
	s.say("%s is Pending: class %q binds when a pod uses the claim", claim.Ref, classOf(claim).Name)
	if set, ordinal := e.world.Template(claim); set != nil && !set.Gone && set.State.Int("spec", "replicas") <= ordinal {
		s.say("no pod uses it: %s still has replicas: %d", set.Ref, set.State.Int("spec", "replicas"))
		s.relate(set.Ref)
	} else {
		s.say("no pod uses it")
	}
}

// waitsFor is the sign that an operator still waits for an object, if there is one.
func (e *Explainer) waitsFor(root, o *world.Object) string {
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
		lines := slices.DeleteFunc(slices.Clone(op.Log.Lines), func(line world.Line) bool { return !names(line.Text, o.Name) })
		if len(lines) >= repeatedly && e.recent(lines[len(lines)-1].At, root) {
			return "its log keeps naming it"
		}
	}
	return ""
}
