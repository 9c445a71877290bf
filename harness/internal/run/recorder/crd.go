package recorder

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// servedBy returns the resource that a CRD defines, and whether it is served.
// It prefers the stored version, which can be read while a conversion webhook is down.
func servedBy(crd *unstructured.Unstructured) (schema.GroupVersionResource, bool) {
	var resource schema.GroupVersionResource
	resource.Group, _, _ = unstructured.NestedString(crd.Object, "spec", "group")
	resource.Resource, _, _ = unstructured.NestedString(crd.Object, "spec", "names", "plural")
	for _, version := range objectsAt(crd, "spec", "versions") {
		if version["served"] == true && (resource.Version == "" || version["storage"] == true) {
			resource.Version, _ = version["name"].(string)
		}
	}
	established := slices.ContainsFunc(objectsAt(crd, "status", "conditions"), func(condition map[string]any) bool {
		return condition["type"] == "Established" && condition["status"] == "True"
	})
	return resource, established && resource.Version != ""
}

// trimSchemas takes out the prose, which can be megabytes and which no check reads.
func trimSchemas(crd *unstructured.Unstructured) {
	for _, version := range objectsAt(crd, "spec", "versions") {
		dropDescriptions(version["schema"])
	}
	unstructured.RemoveNestedField(crd.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
}

func dropDescriptions(schema any) {
	fields, _ := schema.(map[string]any)
	if _, isProse := fields["description"].(string); isProse { // and not a property of that name
		delete(fields, "description")
	}
	for _, inner := range fields {
		dropDescriptions(inner)
	}
}

// objectsAt returns the entries of a list field, uncopied.
func objectsAt(obj *unstructured.Unstructured, path ...string) []map[string]any {
	field, _, _ := unstructured.NestedFieldNoCopy(obj.Object, path...)
	list, _ := field.([]any)
	entries := make([]map[string]any, 0, len(list))
	for _, entry := range list {
		if entry, ok := entry.(map[string]any); ok {
			entries = append(entries, entry)
		}
	}
	return entries
}
