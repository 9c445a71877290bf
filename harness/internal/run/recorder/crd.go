package recorder

import (
	"maps"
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

// trimSchemas leaves only what checks read: the keys of lists, and whether there can be a
// status. The rest can be megabytes.
func trimSchemas(crd *unstructured.Unstructured) {
	for _, version := range objectsAt(crd, "spec", "versions") {
		root, _, _ := unstructured.NestedFieldNoCopy(version, "schema", "openAPIV3Schema")
		trim(root, 2) // as far as the fields of the status
	}
	unstructured.RemoveNestedField(crd.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
}

// trim keeps the properties of that many levels, and below them those that lead
// to a list with keys. It reports whether the schema does.
func trim(schema any, levels int) (keyed bool) {
	keywords, _ := schema.(map[string]any)
	for keyword, value := range keywords {
		switch keyword {
		case "x-kubernetes-list-map-keys":
			keyed = true
		case "items", "additionalProperties":
			keyed = trim(value, levels-1) || keyed
		case "properties":
			properties, _ := value.(map[string]any)
			maps.DeleteFunc(properties, func(_ string, property any) bool {
				leads := trim(property, levels-1)
				keyed = keyed || leads
				return !leads && levels <= 0
			})
		case "x-kubernetes-preserve-unknown-fields":
		default:
			delete(keywords, keyword)
		}
	}
	return keyed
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
