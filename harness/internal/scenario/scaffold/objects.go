package scaffold

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
)

// container is one container of an installer's workloads.
type container struct {
	workload    *unstructured.Unstructured
	pod, spec   map[string]any
	name, image string
	// helper is true of an init container, and of a Job's.
	helper bool
}

// containers returns those of all workloads, or none if nothing keeps running.
func containers(documents []manifest.Document) (all []container) {
	for _, workload := range ofKind(documents, "Deployment", "StatefulSet", "DaemonSet", "Job") {
		value, _, _ := unstructured.NestedFieldNoCopy(workload.Object, "spec", "template", "spec")
		pod, _ := value.(map[string]any)
		for _, list := range []string{"containers", "initContainers"} {
			for _, spec := range mapsAt(pod, list) {
				all = append(all, container{workload, pod, spec, textAt(spec, "name"), textAt(spec, "image"), list != "containers" || workload.GetKind() == "Job"})
			}
		}
	}
	if !slices.ContainsFunc(all, func(c container) bool { return !c.helper }) {
		return nil
	}
	return all
}

var auxiliary = regexp.MustCompile(`proxy|webhook|admission|metrics|inject|cert-controller|exporter|dashboard|(^|-)ui$`)

func likeliestOperator(all []container) container {
	return bestFirst(slices.Clone(all), func(c container) int {
		workload := strings.TrimPrefix(c.workload.GetName(), "operator-") // a release's name says nothing
		return 8*count(!c.helper) + 2*count(!auxiliary.MatchString(c.name), !auxiliary.MatchString(workload)) +
			count(c.name == "manager", operatorLike.MatchString(c.name), operatorLike.MatchString(path.Base(c.image)), c.workload.GetKind() != "DaemonSet")
	})[0]
}

func ofKind(documents []manifest.Document, kinds ...string) (objects []*unstructured.Unstructured) {
	for _, document := range documents {
		if slices.Contains(kinds, document.Object.GetKind()) {
			objects = append(objects, document.Object)
		}
	}
	return objects
}

// mapsAt returns the maps in the list at a path, or none.
func mapsAt(object map[string]any, path ...string) []map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	list, _ := value.([]any)
	var found []map[string]any
	for _, item := range list {
		if m, ok := item.(map[string]any); ok {
			found = append(found, m)
		}
	}
	return found
}

func textAt(object map[string]any, path ...string) string {
	text, _, _ := unstructured.NestedString(object, path...)
	return text
}

func stringsAt(object map[string]any, path ...string) []string {
	list, _, _ := unstructured.NestedStringSlice(object, path...)
	return list
}

// leaves calls visit for each scalar below value, in the order of the keys. A
// path has no entries for lists.
func leaves(value any, path []string, visit func(path []string, leaf any)) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			leaves(value[key], append(slices.Clip(path), key), visit)
		}
	case []any:
		for _, item := range value {
			leaves(item, path, visit)
		}
	default:
		visit(path, value)
	}
}
