package explain

import (
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// maxDepth ends a chain through owner references that form a cycle.
const maxDepth = 8

// tellResource follows a custom resource down to what blocks it, and adds what
// its operator last did. focus is the object that was asked about, if any.
func (e *Explainer) tellResource(s *Story, root, focus *graph.Object) {
	s.relate(root.Ref)
	s.root = root.Ref
	below := e.below(root)
	s.Stalled = max(s.Stalled, root.SpecChanged)
	for _, o := range below {
		s.Stalled = max(s.Stalled, o.Born, o.SpecChanged)
	}
	if root.Gone {
		e.tellAbsence(s, root.Ref)
		return
	}
	if s.weight < owed {
		e.tell(s, root, 0)
	} else if root.Flaw != nil {
		s.say("%s %s", root.Ref, root.Flaw.Text)
	}
	e.tellStatus(s, root)
	if root.Deletion == nil && s.weight < blocker {
		e.tellIdlePVCs(s, root, below)
	}
	e.tellOperators(s, root, focus)
	e.tellStub(s, root)
}

// below lists the live objects under o, parents first.
func (e *Explainer) below(o *graph.Object) []*graph.Object {
	found, seen := slices.Clone(e.children[o]), graph.Set{o: {}}
	for i := 0; i < len(found); i++ {
		if _, again := seen[found[i]]; !again {
			seen[found[i]] = struct{}{}
			found = append(found, e.children[found[i]]...)
		}
	}
	return found
}

// flawed lists the children of o that are not ready, or have such an object
// under them.
func (e *Explainer) flawed(o *graph.Object) []*graph.Object {
	return slices.DeleteFunc(slices.Clone(e.children[o]), func(child *graph.Object) bool {
		return !e.world.HoldsUp(child) && !slices.ContainsFunc(e.below(child), e.world.HoldsUp)
	})
}

// tell says what is wrong with o, and goes on to what it waits for.
func (e *Explainer) tell(s *Story, o *graph.Object, depth int) {
	if depth > maxDepth {
		return
	}
	s.relate(o.Ref)
	if o.Flaw != nil {
		s.blame(symptom, o.Flaw.Reason, o.Ref)
	}
	switch {
	case o.Deletion != nil:
		e.tellTerminating(s, o, depth)
	case o.Is("Pod"):
		e.tellPod(s, o, depth)
	case o.Is("PersistentVolumeClaim"):
		e.tellPVC(s, o)
	case o.Is("Service"):
		e.tellService(s, o)
	default:
		e.tellOwner(s, o, depth)
	}
}

// tellOwner follows the child whose story explains most.
func (e *Explainer) tellOwner(s *Story, o *graph.Object, depth int) {
	flawed := e.flawed(o)
	// The ReplicaSet between a Deployment and its pods would only repeat it.
	if o.Flaw != nil && (!o.Is("ReplicaSet") || len(flawed) == 0 || depth == 0 || !e.world.Parent(o).IsWorkload()) {
		s.say("%s %s", o.Ref, o.Flaw.Text)
	}
	if o.Flaw != nil && o.Flaw.Reason == graph.PodsOutdated {
		s.blame(owed, o.Flaw.Reason, o.Ref)
	}
	var best *Story
	var others []string
	for i, child := range flawed {
		s.relate(child.Ref)
		others = append(others, child.String())
		if best != nil && best.weight == blocker {
			continue
		}
		story := &Story{}
		if e.tell(story, child, depth+1); best == nil || story.weight > best.weight {
			best, others[0], others[i] = story, others[i], others[0]
		}
	}
	if best == nil {
		if !o.Custom {
			e.tellEvent(s, o)
		}
		return
	}
	s.append(best)
	if others = slices.DeleteFunc(others[1:], func(name string) bool {
		return slices.ContainsFunc(best.Related, func(ref history.Ref) bool { return ref.String() == name })
	}); len(others) > 0 {
		s.say("also not ready under %s: %s", o.Ref, Some(others))
	}
}

// tellEvent quotes the latest warning about o, and reports whether there is one.
func (e *Explainer) tellEvent(s *Story, o *graph.Object) bool {
	event, found := e.world.Event(o)
	if !found || !event.Warning {
		return false
	}
	s.say("Event on %s at %s: %s: %s", o.Ref, graph.Clock(event.At), event.Reason, event.Message)
	e.tellWebhook(s, event.Message)
	return true
}

// tellStatus says where a resource's status is out of date.
func (e *Explainer) tellStatus(s *Story, root *graph.Object) {
	var paths, names []string
	for _, mention := range root.Mentions {
		if o := e.world.ByUID(mention.UID); o != nil && o.Gone && !o.Completed && !slices.Contains(names, o.String()) {
			paths, names = append(paths, mention.Path.String()), append(names, o.String())
			s.relate(o.Ref)
		}
	}
	if len(names) > 0 {
		s.say("the status of %s still lists what is gone: %s (%s)", root.Ref, Some(names), paths[0])
	}
	if ready := root.State.Condition("Ready"); root.Flaw != nil && root.Flaw.Reason == graph.GenerationBehind && ready != nil {
		s.say("its Ready condition is %v%s", ready["status"], graph.Says(ready))
	}
	for _, alarm := range []string{"Stalled", "Degraded", "Failed", "Error"} {
		if root.State.Holds(alarm) && (root.Flaw == nil || root.Status.Word != alarm) {
			s.say("%s is %s%s", root.Ref, alarm, graph.Says(root.State.Condition(alarm)))
		}
	}
	if event, found := e.world.Event(root); found && event.At >= root.SpecChanged && !strings.HasSuffix(graph.Says(root.State.Condition("Ready")), event.Message) {
		e.tellEvent(s, root)
	}
}

func (e *Explainer) tellTerminating(s *Story, o *graph.Object, depth int) {
	s.say("%s was deleted at %s%s, and is still there", o.Ref, graph.Clock(o.Deletion.At), Deleter(o))
	s.Stalled = max(s.Stalled, o.Deletion.At)
	if o.Is("Pod") && e.tellNode(s, o) {
		return
	}
	finalizers := o.State.Strings("metadata", "finalizers")
	if len(finalizers) == 0 {
		return
	}
	s.say("%s is held by the finalizer %s", o.Ref, Some(finalizers))
	s.blame(owed, FinalizerStuck, o.Ref)
	if users := e.world.Users(o.Ref).Sorted(); len(users) > 0 {
		s.say("%s still mounts it", users[0].Ref)
		s.relate(users[0].Ref)
	}
	for _, child := range e.children[o] {
		if child.Deletion != nil {
			e.tell(s, child, depth+1)
			break
		}
	}
}
