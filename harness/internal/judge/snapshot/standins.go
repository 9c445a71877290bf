package snapshot

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/explain"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// notFound is how the API server, and so an Event, says that something is missing.
var notFound = regexp.MustCompile(`\b([a-z]+?)(?:es|s)?(?:\.[a-z0-9.]+)? "([^"]+)" not found`)

// standIns returns an object that is in order for each that others refer to and
// that could not be read. What is out of sight must not be called missing,
// unless Kubernetes itself has said so.
func (s *Snapshot) standIns() map[history.Ref]graph.Fields {
	missing, awaitsPod := map[history.Ref]bool{}, map[history.Ref]bool{}
	for ref, object := range s.objects {
		said := []string{object.String("message"), object.Condition("PodScheduled").String("message")}
		for _, container := range slices.Concat(object.List("status", "initContainerStatuses"), object.List("status", "containerStatuses")) {
			said = append(said, container.String("state", "waiting", "message"))
		}
		if text := strings.Join(said, " "); strings.Contains(text, "not found") {
			for _, match := range notFound.FindAllStringSubmatch(text, -1) {
				missing[history.Ref{Kind: strings.TrimRight(match[1], "s"), Namespace: ref.Namespace, Name: match[2]}] = true
			}
		}
		if object.String("reason") == "WaitForFirstConsumer" {
			awaitsPod[history.Ref{Kind: "PersistentVolumeClaim", Namespace: ref.Namespace, Name: object.String("involvedObject", "name")}] = true
		}
	}
	made := map[history.Ref]graph.Fields{}
	assume := func(ref history.Ref, from string) graph.Fields {
		reported := missing[history.Ref{Kind: strings.TrimRight(strings.ToLower(ref.Kind), "s"), Namespace: from, Name: ref.Name}]
		if ref.Name == "" || s.objects[ref] != nil || s.Sees(groupKind(ref), ref.Namespace) || reported {
			return graph.Fields{"metadata": map[string]any{}}
		}
		if made[ref] == nil {
			made[ref] = graph.Fields{
				"apiVersion": strings.TrimPrefix(ref.Group+"/v1", "/"), "kind": ref.Kind,
				"metadata": map[string]any{"name": ref.Name, "namespace": ref.Namespace},
			}
		}
		return made[ref]
	}
	for ref, object := range s.objects {
		for _, owner := range object.List("metadata", "ownerReferences") {
			above := history.Ref{Group: groupOf(owner), Kind: owner.String("kind"), Namespace: ref.Namespace, Name: owner.String("name")}
			if clusterScoped := (history.Ref{Group: above.Group, Kind: above.Kind, Name: above.Name}); s.objects[clusterScoped] == nil && above.Kind != "Node" {
				assume(above, "").Map("metadata")["uid"] = owner["uid"]
			}
		}
		switch o := (&graph.Object{Ref: ref, State: object}); {
		case o.Is("Pod"):
			for _, source := range explain.Sources(o) {
				assume(source, ref.Namespace)
			}
			for _, pvc := range o.PVCs() {
				assume(pvc, ref.Namespace)["status"] = map[string]any{"phase": "Bound"}
			}
		case o.Is("PersistentVolumeClaim") && object.String("status", "phase") != "Bound":
			class := assume(history.Ref{Group: "storage.k8s.io", Kind: "StorageClass", Name: object.String("spec", "storageClassName")}, ref.Namespace)
			class["provisioner"] = cmp.Or(object.String("metadata", "annotations", "volume.kubernetes.io/storage-provisioner"), class.String("provisioner"), "unknown")
			if awaitsPod[ref] {
				class["volumeBindingMode"] = "WaitForFirstConsumer"
			}
		case o.Is("ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"):
			for _, service := range webhookServices(object) {
				assume(service, "")
			}
		}
	}
	return made
}

func webhookServices(configuration graph.Fields) (services []history.Ref) {
	for _, webhook := range configuration.List("webhooks") {
		if service := webhook.Map("clientConfig", "service"); service != nil {
			services = append(services, history.Ref{Kind: "Service", Namespace: service.String("namespace"), Name: service.String("name")})
		}
	}
	return services
}
