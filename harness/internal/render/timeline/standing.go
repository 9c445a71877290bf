package timeline

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/reports"
)

// standing is what an object says of itself, as kubectl get would show it. It is
// not the checks' judgement: an unused PVC is Pending here, and healthy to them.
func standing(obj *unstructured.Unstructured) (state reports.State, words string) {
	text := func(path ...string) string {
		value, _, _ := unstructured.NestedString(obj.Object, path...)
		return value
	}
	number := func(path ...string) int64 {
		value, _, _ := unstructured.NestedNumberAsFloat64(obj.Object, path...)
		return int64(value)
	}
	if obj.GetDeletionTimestamp() != nil {
		return reports.StateUnready, "terminating"
	}
	if seen := number("status", "observedGeneration"); seen > 0 && seen < obj.GetGeneration() {
		return reports.StateUnready, fmt.Sprintf("generation %d is not observed yet", obj.GetGeneration())
	}
	phase, ready := text("status", "phase"), condition(obj, "Ready")
	switch obj.GroupVersionKind().GroupKind().String() {
	case "Deployment.apps", "StatefulSet.apps", "ReplicaSet.apps":
		have, want := number("status", "readyReplicas"), number("spec", "replicas")
		return readyIf(have >= want), fmt.Sprintf("%d/%d ready", have, want)
	case "DaemonSet.apps":
		have, want := number("status", "numberReady"), number("status", "desiredNumberScheduled")
		return readyIf(have >= want), fmt.Sprintf("%d/%d ready", have, want)
	case "PersistentVolumeClaim":
		return readyIf(phase == "Bound"), phase
	case "Pod":
		if ready == "True" {
			return reports.StateReady, "Ready"
		}
		if phase == "Succeeded" {
			return reports.StateExists, phase
		}
		return reports.StateUnready, cmp.Or(phase, "Pending") + ", not Ready"
	case "Service":
		if text("spec", "type") == "LoadBalancer" {
			if len(list(obj, "status", "loadBalancer", "ingress")) == 0 {
				return reports.StateUnready, "no address"
			}
			return reports.StateReady, "has an address"
		}
	}
	if ready != "" {
		return readyIf(ready == "True"), "Ready is " + ready
	}
	return reports.StateExists, phase
}

func readyIf(ready bool) reports.State {
	if ready {
		return reports.StateReady
	}
	return reports.StateUnready
}

func list(obj *unstructured.Unstructured, path ...string) []any {
	value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, path...)
	items, _ := value.([]any)
	return items
}

func condition(obj *unstructured.Unstructured, name string) string {
	for _, item := range list(obj, "status", "conditions") {
		if fields, ok := item.(map[string]any); ok && fields["type"] == name {
			status, _ := fields["status"].(string)
			return status
		}
	}
	return ""
}
