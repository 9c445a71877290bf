package world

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
	Field string
	// Since is when the object was last ready.
	Since time.Duration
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
	ClaimPending     = "ClaimPending"
	ResizePending    = "ResizePending"
	NoAddress        = "NoAddress"
)

func flawOf(o *Object) *Flaw {
	switch {
	case o.Deletion != nil && (o.Custom || o.IsWorkload() || o.Is("Pod")):
		return &Flaw{Reason: Terminating, Text: "has been terminating since " + Clock(o.Deletion.At), Field: "metadata.finalizers"}
	case o.Custom:
		return resourceFlaw(o)
	case o.Is("Pod"):
		return podFlaw(o)
	case o.Is("PersistentVolumeClaim"):
		return pvcFlaw(o.State)
	case o.Is("Service") && o.State.String("spec", "type") == "LoadBalancer" && len(o.State.List("status", "loadBalancer", "ingress")) == 0:
		return &Flaw{Reason: NoAddress, Text: "is a load balancer with no address", Field: "status.loadBalancer"}
	case o.Is("Job") && o.State.Holds("Failed"):
		return &Flaw{Reason: JobFailed, Text: "has failed" + Says(o.State.Condition("Failed")), Field: "status.conditions"}
	case o.IsWorkload():
		return workloadFlaw(o)
	}
	return nil
}

// resourceFlaw compares with the generation of the last change to the spec,
// because without a status subresource each write of the status makes a new one.
func resourceFlaw(o *Object) *Flaw {
	ready := o.State.Condition("Ready")
	for _, place := range []struct {
		field  string
		holder Fields
	}{{"status.observedGeneration", o.State.Map("status")}, {"status.conditions[Ready].observedGeneration", ready}} {
		if observed, ok := Number(place.holder["observedGeneration"]); ok && observed != 0 && int64(observed) < o.specGeneration {
			return &Flaw{Reason: GenerationBehind, Field: place.field,
				Text: fmt.Sprintf("has not caught up with generation %d: %s is %d", o.specGeneration, place.field, int64(observed))}
		}
	}
	switch {
	case ready != nil && !o.State.Holds("Ready"):
		return &Flaw{Reason: NotReady, Text: "is not Ready" + Says(ready), Field: "status.conditions[Ready].status"}
	case ready == nil && o.State.Holds("NotReady"):
		return &Flaw{Reason: NotReady, Text: "is NotReady" + Says(o.State.Condition("NotReady")), Field: "status.conditions[NotReady].status"}
	}
	return nil
}

// SaysReady is the field in which a custom resource says that it is ready, if
// it does.
func (o *Object) SaysReady() string {
	switch {
	case o.State.Holds("Ready"):
		return "status.conditions[Ready].status"
	case o.State.At("status", "ready") == true:
		return "status.ready"
	}
	for _, key := range []string{"phase", "state"} {
		if strings.EqualFold(o.State.String("status", key), "ready") {
			return "status." + key
		}
	}
	return ""
}

// podFlaw does without kstatus, which reads the clock and passes a failed pod.
func podFlaw(o *Object) *Flaw {
	switch phase := o.State.String("status", "phase"); {
	case phase == "Succeeded":
		return nil
	case phase == "Failed":
		return &Flaw{Reason: PodFailed, Text: "has failed" + Says(o.State.Map("status")), Field: "status.phase"}
	case phase != "Running":
		return &Flaw{Reason: PodNotReady, Text: "is Pending", Field: "status.phase"}
	case !o.State.Holds("Ready") || len(o.ClosedGates()) > 0:
		return &Flaw{Reason: PodNotReady, Text: "is running but not ready", Field: "status.conditions[Ready].status"}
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
		return &Flaw{Reason: ClaimPending, Text: "has lost its volume", Field: "status.phase"}
	case "Bound":
	default:
		return &Flaw{Reason: ClaimPending, Text: "is Pending", Field: "status.phase"}
	}
	wanted, wantedErr := resource.ParseQuantity(pvc.String("spec", "resources", "requests", "storage"))
	has, hasErr := resource.ParseQuantity(pvc.String("status", "capacity", "storage"))
	if wantedErr == nil && hasErr == nil && has.Value() < wanted.Value() {
		return &Flaw{Reason: ResizePending, Text: fmt.Sprintf("asks for %s and still has %s", &wanted, &has), Field: "status.capacity"}
	}
	return nil
}

func workloadFlaw(o *Object) *Flaw {
	wanted, ready := o.State.Int("spec", "replicas"), o.State.Int("status", "readyReplicas")
	updated, exist := o.State.Int("status", "updatedReplicas"), o.State.Int("status", "replicas")
	if o.Is("DaemonSet") {
		wanted, ready = o.State.Int("status", "desiredNumberScheduled"), o.State.Int("status", "numberReady")
		updated, exist = o.State.Int("status", "updatedNumberScheduled"), o.State.Int("status", "currentNumberScheduled")
	}
	switch {
	case ready < wanted:
		return &Flaw{Reason: PodsMissing, Text: fmt.Sprintf("has %d of %d pods ready", ready, wanted), Field: "status.readyReplicas"}
	case o.State.At("spec", "paused") == true:
		return nil
	case o.State.String("spec", "updateStrategy", "type") != "OnDelete":
	// kstatus passes every StatefulSet whose pods are left to its operator to roll.
	case exist > wanted:
		return &Flaw{Reason: NotReady, Text: fmt.Sprintf("has %d pods and wants %d", exist, wanted), Field: "status.replicas"}
	case updated < wanted:
		return &Flaw{Reason: PodsOutdated, Field: "status.updatedReplicas",
			Text: fmt.Sprintf("has %d of %d pods on its latest template, and replaces a pod only when it is deleted (OnDelete)", updated, wanted)}
	}
	result, err := kstatus.Compute(&unstructured.Unstructured{Object: o.State})
	if err == nil && result.Status != kstatus.CurrentStatus {
		return &Flaw{Reason: NotReady, Text: "has not finished its rollout (" + result.Message + ")", Field: "status"}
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
// whose controller makes another.
func (w *World) HoldsUp(o *Object) bool {
	switch {
	case o.Flaw == nil:
		return false
	case o.Is("PersistentVolumeClaim"):
		for pod := range w.users[o.Ref] {
			if !pod.Finished() {
				return true
			}
		}
		return false
	case o.Flaw.Reason == PodFailed:
		return !w.ownedByBuiltIn(o)
	case o.Flaw.Reason == JobFailed:
		return !w.ownedByBuiltIn(o) && w.jobs[w.Parent(o)] <= o.BornVersion
	}
	return true
}
