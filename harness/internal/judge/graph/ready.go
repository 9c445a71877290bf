package graph

import (
	"fmt"
	"strings"
	"time"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/harness/internal/judge/field"
)

// Flaw is why an object is not ready, going by its own state alone.
type Flaw struct {
	// Reason is a stable code.
	Reason string
	// Text follows the object's name: "has 1 of 3 pods ready".
	Text string
	// Field is where it shows.
	Field field.Path
	// Since is when the object was last ready.
	Since time.Duration
	// Version is the first in which it showed so.
	Version uint64
	// unseen means only that a workload's controller has yet to see its generation.
	unseen bool
}

// The reasons of flaws.
const (
	Terminating      = "Terminating"
	GenerationBehind = "GenerationBehind"
	NotReady         = "NotReady"
	PodNotReady      = "PodNotReady"
	PodFailed        = "PodFailed"
	PodsMissing      = "PodsMissing"
	PodsOutdated     = "PodsOutdated"
	JobFailed        = "JobFailed"
	JobUnfinished    = "JobUnfinished"
	ClaimPending     = "ClaimPending"
	ResizePending    = "ResizePending"
	NoAddress        = "NoAddress"
)

func flawOf(o *Object) *Flaw {
	switch {
	case o.Deletion != nil && (o.Custom || o.IsWorkload() || o.Is("Pod")):
		return &Flaw{Reason: Terminating, Text: "has been terminating since " + Clock(o.Deletion.At), Field: field.Of("metadata", "finalizers")}
	case o.Rule != nil && o.Rule.Holds:
	case o.Rule != nil:
		return &Flaw{Reason: NotReady, Text: "is not ready by the scenario's rule " + o.Rule.Rule, Field: field.Of("status")}
	case o.Custom:
		return resourceFlaw(o)
	case o.Is("Pod"):
		return podFlaw(o)
	case o.Is("PersistentVolumeClaim"):
		return pvcFlaw(o.State)
	case o.Is("Service") && o.State.String("spec", "type") == "LoadBalancer" && len(o.State.List("status", "loadBalancer", "ingress")) == 0:
		return &Flaw{Reason: NoAddress, Text: "is a load balancer with no address", Field: field.Of("status", "loadBalancer")}
	case o.Is("Job") && o.State.Holds("Failed"):
		return &Flaw{Reason: JobFailed, Text: "has failed" + Says(o.State.Condition("Failed")), Field: field.Of("status", "conditions")}
	case o.Is("Job") && !o.State.Holds("Complete") && o.State.At("spec", "suspend") != true:
		return &Flaw{Reason: JobUnfinished, Text: "has not finished", Field: field.Of("status", "conditions")}
	case o.IsWorkload():
		return workloadFlaw(o)
	}
	return nil
}

// resourceFlaw compares with the generation of the last change to the spec,
// because without a status subresource each write of the status makes a new one.
func resourceFlaw(o *Object) *Flaw {
	for _, place := range []struct {
		field  field.Path
		holder Fields
	}{{field.Of("status", "observedGeneration"), o.State.Map("status")}, {conditionField("Ready", "observedGeneration"), o.State.Condition("Ready")}} {
		if observed, ok := Number(place.holder["observedGeneration"]); ok && observed != 0 && int64(observed) < o.specGeneration && o.Status.Tone != Stopped {
			return &Flaw{Reason: GenerationBehind, Field: place.field,
				Text: fmt.Sprintf("has not caught up with generation %d: %s is %d", o.specGeneration, place.field, int64(observed))}
		}
	}
	if o.Status.Tone >= Busy {
		return &Flaw{Reason: NotReady, Text: o.Status.Text, Field: o.Status.Field}
	}
	return nil
}

// SaysReady is the field in which a custom resource says that it is ready, if it does.
// That it was reconciled, or is running, is a weaker thing to say.
func (o *Object) SaysReady() field.Path {
	if o.Rule != nil && !o.Rule.Holds || o.Status.Tone != Good {
		return nil
	}
	for _, signal := range o.State.Signals() {
		if signal.Tone == Good && signal.whole && strings.EqualFold(signal.Word, "Ready") {
			return signal.Field
		}
	}
	return nil
}

func conditionField(conditionType, key string) field.Path {
	return field.Of("status", "conditions").Item(conditionType).Field(key)
}

// podFlaw does without kstatus, which reads the clock and passes a failed pod.
func podFlaw(o *Object) *Flaw {
	switch phase := o.State.String("status", "phase"); {
	case phase == "Succeeded":
		return nil
	case phase == "Failed":
		return &Flaw{Reason: PodFailed, Text: "has failed" + Says(o.State.Map("status")), Field: field.Of("status", "phase")}
	case phase != "Running":
		return &Flaw{Reason: PodNotReady, Text: "is Pending", Field: field.Of("status", "phase")}
	case !o.State.Holds("Ready") || len(o.ClosedGates()) > 0:
		return &Flaw{Reason: PodNotReady, Text: "is running but not ready", Field: conditionField("Ready", "status")}
	}
	return nil
}

// ClosedGates lists the readiness gates of a pod that are not true.
func (o *Object) ClosedGates() []string {
	var closed []string
	for _, gate := range o.State.List("spec", "readinessGates") {
		if name := gate.String("conditionType"); !o.State.Holds(name) {
			closed = append(closed, name)
		}
	}
	return closed
}

func pvcFlaw(pvc Fields) *Flaw {
	switch pvc.String("status", "phase") {
	case "Lost":
		return &Flaw{Reason: ClaimPending, Text: "has lost its volume", Field: field.Of("status", "phase")}
	case "Bound":
	default:
		return &Flaw{Reason: ClaimPending, Text: "is Pending", Field: field.Of("status", "phase")}
	}
	wanted, wantedErr := resource.ParseQuantity(pvc.String("spec", "resources", "requests", "storage"))
	has, hasErr := resource.ParseQuantity(pvc.String("status", "capacity", "storage"))
	if wantedErr == nil && hasErr == nil && has.Value() < wanted.Value() {
		return &Flaw{Reason: ResizePending, Text: fmt.Sprintf("asks for %s and still has %s", &wanted, &has), Field: field.Of("status", "capacity")}
	}
	return nil
}

// Replicas are the counts of a workload's pods.
type Replicas struct{ Wanted, Existing, Updated, Ready int64 }

// Replicas reads a workload's counts.
func (f Fields) Replicas() Replicas {
	status := f.Map("status")
	if f.String("kind") == "DaemonSet" {
		return Replicas{status.Int("desiredNumberScheduled"), status.Int("currentNumberScheduled"), status.Int("updatedNumberScheduled"), status.Int("numberReady")}
	}
	return Replicas{f.Int("spec", "replicas"), status.Int("replicas"), status.Int("updatedReplicas"), status.Int("readyReplicas")}
}

func workloadFlaw(o *Object) *Flaw {
	n := o.State.Replicas()
	wanted, ready, updated, exist := n.Wanted, n.Ready, n.Updated, n.Existing
	switch {
	case ready < wanted:
		return &Flaw{Reason: PodsMissing, Text: fmt.Sprintf("has %d of %d pods ready", ready, wanted), Field: field.Of("status", "readyReplicas")}
	case o.State.At("spec", "paused") == true:
		return nil
	case o.State.String("spec", "updateStrategy", "type") != "OnDelete":
	// kstatus passes every StatefulSet whose pods are left to its operator to roll.
	case exist > wanted:
		return &Flaw{Reason: NotReady, Text: fmt.Sprintf("has %d pods and wants %d", exist, wanted), Field: field.Of("status", "replicas")}
	case updated < wanted:
		return &Flaw{Reason: PodsOutdated, Field: field.Of("status", "updatedReplicas"),
			Text: fmt.Sprintf("has %d of %d pods on its latest template, and replaces a pod only when it is deleted (OnDelete)", updated, wanted)}
	}
	result, err := kstatus.Compute(&unstructured.Unstructured{Object: o.State})
	if err == nil && result.Status != kstatus.CurrentStatus {
		return &Flaw{Reason: NotReady, Text: "has not finished its rollout (" + result.Message + ")", Field: field.Of("status"),
			unseen: o.State.Int("status", "observedGeneration") < o.State.Int("metadata", "generation")}
	}
	return nil
}

// Says quotes the reason and message of a condition or a state, after a colon.
func Says(condition Fields) string {
	text := ""
	for _, key := range []string{"reason", "message"} {
		if part := condition.String(key); part != "" {
			text += ": " + field.Clip(part, 300)
		}
	}
	return text
}

// HoldsUp reports whether o's flaw keeps what it is under from being ready. That
// of a PVC that no pod uses does not, nor does the failure of a pod or a Job
// that is tried again.
func (g *Graph) HoldsUp(o *Object) bool {
	switch {
	case o.Flaw == nil:
		return false
	case o.Is("PersistentVolumeClaim"):
		for pod := range g.users[o.Ref] {
			if !pod.Finished() {
				return true
			}
		}
		return false
	case o.Flaw.Reason == PodFailed:
		return !g.ownedByBuiltIn(o)
	case o.Flaw.Reason == JobFailed:
		return !g.ownedByBuiltIn(o) && g.jobs[g.taskOf(o)] <= o.BornVersion
	case o.Flaw.Reason == JobUnfinished:
		return !g.ownedByBuiltIn(o)
	}
	return true
}

// task is what the attempts at one Job have in common.
type task struct {
	parent     *Object
	containers string
}

func (g *Graph) taskOf(job *Object) task {
	t := task{parent: g.Parent(job)}
	for _, container := range job.State.List("spec", "template", "spec", "containers") {
		t.containers += fmt.Sprintln(container["name"], container["command"], container["args"])
	}
	return t
}
