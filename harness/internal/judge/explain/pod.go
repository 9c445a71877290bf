package explain

import (
	"slices"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// tellPod goes through what a pod needs, in the order in which it needs it.
func (e *Explainer) tellPod(s *Story, pod *graph.Object, depth int) {
	if pod.Flaw == nil {
		return
	}
	s.say("%s %s", pod.Ref, pod.Flaw.Text)
	if e.tellPodPVCs(s, pod, depth) || e.tellScheduling(s, pod) || e.tellNode(s, pod) ||
		e.tellMissingSources(s, pod) || e.tellContainers(s, pod) || e.tellGates(s, pod) {
		return
	}
	if ready := pod.State.Condition("Ready"); !e.tellEvent(s, pod) && graph.Says(ready) != "" {
		s.say("its Ready condition is %v%s", ready["status"], graph.Says(ready))
	}
}

func (e *Explainer) tellPodPVCs(s *Story, pod *graph.Object, depth int) bool {
	if pod.State.String("spec", "nodeName") != "" {
		return false
	}
	for _, ref := range pod.PVCs() {
		story := &Story{}
		switch pvc := e.world.Get(ref); {
		case pvc == nil:
			e.tellAbsence(story, ref)
			story.blame(blocker, ClaimMissing, ref)
		case pvc.Deletion != nil || pvc.Flaw != nil:
			e.tell(story, pvc, depth+1)
		}
		// A PVC that waits for the scheduler is not why the scheduler waits.
		if story.weight >= owed {
			s.say("it cannot be scheduled without %s", ref)
			s.append(story)
			return true
		}
	}
	return false
}

func (e *Explainer) tellScheduling(s *Story, pod *graph.Object) bool {
	if pod.State.String("spec", "nodeName") != "" {
		return false
	}
	if gates := pod.State.List("spec", "schedulingGates"); len(gates) > 0 {
		s.say("it is held by the scheduling gate %s", gates[0].String("name"))
		s.blame(owed, GateClosed, pod.Ref)
		return true
	}
	scheduled := pod.State.Condition("PodScheduled")
	if scheduled == nil {
		return false
	}
	s.say("it has no node%s", graph.Says(scheduled))
	s.blame(blocker, Unschedulable, pod.Ref)
	return true
}

func (e *Explainer) tellNode(s *Story, pod *graph.Object) bool {
	ref := history.Ref{Kind: "Node", Name: pod.State.String("spec", "nodeName")}
	switch node := e.world.Find(ref); {
	case node == nil || node.State.Holds("Ready"):
		return false
	case node.Gone:
		e.tellAbsence(s, ref)
	default:
		s.say("its node, %s, is not ready%s", ref, graph.Says(node.State.Condition("Ready")))
	}
	s.blame(blocker, NodeNotReady, ref)
	return true
}

func (e *Explainer) tellMissingSources(s *Story, pod *graph.Object) bool {
	if pod.State.String("status", "phase") == "Running" {
		return false
	}
	for _, ref := range Sources(pod) {
		if e.world.Get(ref) == nil {
			s.say("it cannot start without %s", ref)
			e.tellAbsence(s, ref)
			s.blame(owed, missingReason(ref), ref)
			return true
		}
	}
	return false
}

func missingReason(ref history.Ref) string {
	switch ref.Kind {
	case "Secret":
		return SecretMissing
	case "ConfigMap":
		return ConfigMapMissing
	}
	return ObjectMissing
}

// Sources lists the Secrets and ConfigMaps that a pod cannot do without.
func Sources(pod *graph.Object) []history.Ref {
	var refs []history.Ref
	need := func(kind string, source graph.Fields, key string) {
		if name := source.String(key); name != "" && source["optional"] != true && name != "kube-root-ca.crt" {
			refs = append(refs, history.Ref{Kind: kind, Namespace: pod.Namespace, Name: name})
		}
	}
	for _, volume := range pod.State.List("spec", "volumes") {
		need("Secret", volume.Map("secret"), "secretName")
		need("ConfigMap", volume.Map("configMap"), "name")
		for _, source := range volume.List("projected", "sources") {
			need("Secret", source.Map("secret"), "name")
			need("ConfigMap", source.Map("configMap"), "name")
		}
	}
	for _, container := range slices.Concat(pod.State.List("spec", "initContainers"), pod.State.List("spec", "containers")) {
		for _, source := range container.List("envFrom") {
			need("Secret", source.Map("secretRef"), "name")
			need("ConfigMap", source.Map("configMapRef"), "name")
		}
		for _, variable := range container.List("env") {
			need("Secret", variable.Map("valueFrom", "secretKeyRef"), "name")
			need("ConfigMap", variable.Map("valueFrom", "configMapKeyRef"), "name")
		}
	}
	return refs
}

func (e *Explainer) tellContainers(s *Story, pod *graph.Object) bool {
	for _, container := range slices.Concat(pod.State.List("status", "initContainerStatuses"), pod.State.List("status", "containerStatuses")) {
		name, waiting := container.String("name"), container.Map("state", "waiting")
		ended := container.Map("state", "terminated")
		if ended == nil {
			ended = container.Map("lastState", "terminated")
		}
		switch reason := waiting.String("reason"); {
		case container["ready"] == true:
		case reason == "ErrImagePull" || reason == "ImagePullBackOff" || reason == "InvalidImageName" || reason == "ErrImageNeverPull":
			s.say("its container %s cannot get the image %s%s", name, container.String("image"), graph.Says(waiting))
			s.blame(blocker, ImagePull, pod.Ref)
			return true
		case reason == "CrashLoopBackOff" || container.Int("restartCount") > 1 && ended != nil:
			s.say("its container %s keeps exiting: %d restarts, last with code %d%s", name, container.Int("restartCount"), ended.Int("exitCode"), graph.Says(ended))
			s.blame(blocker, CrashLoop, pod.Ref)
			return true
		case waiting.String("message") != "":
			s.say("its container %s waits%s", name, graph.Says(waiting))
			return true
		}
	}
	return false
}

func (e *Explainer) tellGates(s *Story, pod *graph.Object) bool {
	closed := pod.ClosedGates()
	if len(closed) == 0 || !pod.State.Holds("ContainersReady") {
		return false
	}
	state := "has never been set"
	if gate := pod.State.Condition(closed[0]); gate != nil {
		state = "is " + gate.String("status") + graph.Says(gate)
	}
	s.say("its containers are ready, but its readiness gate %s is closed: that condition %s", closed[0], state)
	s.blame(owed, GateClosed, pod.Ref)
	return true
}
