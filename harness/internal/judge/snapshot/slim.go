package snapshot

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// slim cuts an object down, in place. A large cluster would otherwise take
// gigabytes. Nothing of a Secret or a ConfigMap is kept but its name and its owners.
func slim(ref history.Ref, object graph.Fields) graph.Fields {
	slimMetadata(ref, object.Map("metadata"))
	switch {
	case IsCustom(ref.Group):
	case graph.IsEvent(ref):
		return slimEvent(object)
	case ref.Kind == "Pod":
		slimPod(object)
	case ref.Kind == "Node":
		keep(object.Map("status"), "conditions")
	case ref.Group == "apps" || ref.Kind == "ReplicationController":
		keep(object.Map("spec", "template"), "spec")
		keep(object.Map("spec", "template", "spec"), "serviceAccountName", "containers")
		keepInEach(object.List("spec", "template", "spec", "containers"), "name", "image")
		delete(object, "data") // of a ControllerRevision
	case !slices.Contains(keptWhole, ref.Kind):
		keep(object, "apiVersion", "kind", "metadata")
	}
	return object
}

var keptWhole = []string{
	"Job", "Service", "PersistentVolumeClaim", "StorageClass", "Namespace", "Lease", "Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding",
	"ValidatingWebhookConfiguration", "MutatingWebhookConfiguration",
}

func keep(fields graph.Fields, keys ...string) {
	maps.DeleteFunc(fields, func(key string, _ any) bool { return !slices.Contains(keys, key) })
}

func keepInEach(list []graph.Fields, keys ...string) {
	for _, fields := range list {
		keep(fields, keys...)
	}
}

// filter keeps those maps of the list at key for which wanted holds.
func filter(fields graph.Fields, key string, wanted func(graph.Fields) bool) {
	if list, ok := fields[key].([]any); ok {
		fields[key] = slices.DeleteFunc(list, func(item any) bool { m, _ := item.(map[string]any); return !wanted(m) })
	}
}

func slimMetadata(ref history.Ref, metadata graph.Fields) {
	const longestAnnotation = 256
	maps.DeleteFunc(metadata.Map("annotations"), func(key string, value any) bool {
		text, _ := value.(string)
		return len(text) > longestAnnotation || key == corev1.LastAppliedConfigAnnotation || ref.Kind == "Secret" && !strings.HasPrefix(key, "meta.helm.sh/")
	})
	if ref.Kind == "Pod" || ref.Kind == "ReplicaSet" {
		delete(metadata, "managedFields")
	}
	keepInEach(metadata.List("managedFields"), "manager", "time", "subresource")
}

func slimPod(pod graph.Fields) {
	spec, status := pod.Map("spec"), pod.Map("status")
	filter(spec, "volumes", func(volume graph.Fields) bool { return !strings.HasPrefix(volume.String("name"), "kube-api-access-") })
	if phase := status.String("phase"); phase != "Succeeded" && (phase != "Running" || !pod.Holds("Ready")) {
		return
	}
	keep(spec, "nodeName", "containers", "volumes", "readinessGates")
	keepInEach(spec.List("containers"), "name")
	filter(spec, "volumes", func(volume graph.Fields) bool {
		return volume["persistentVolumeClaim"] != nil || volume["ephemeral"] != nil
	})
	keep(status, "phase", "conditions", "containerStatuses")
	filter(status, "containerStatuses", func(container graph.Fields) bool { return container.Int("restartCount") > 0 })
	filter(status, "conditions", func(condition graph.Fields) bool {
		return spec["readinessGates"] != nil || condition["type"] == "Ready"
	})
}

// slimEvent gives the Events of both APIs one shape.
func slimEvent(event graph.Fields) graph.Fields {
	about := event.Map("involvedObject")
	if about == nil {
		about = event.Map("regarding")
	}
	return graph.Fields{
		"apiVersion": "v1", "kind": "Event", "type": event["type"], "reason": event["reason"], "involvedObject": map[string]any(about),
		"message": cmp.Or(event.String("message"), event.String("note")),
		"lastTimestamp": cmp.Or(event.String("series", "lastObservedTime"), event.String("lastTimestamp"), event.String("deprecatedLastTimestamp"),
			event.String("eventTime"), event.String("metadata", "creationTimestamp")),
	}
}
