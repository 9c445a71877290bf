package manifest

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// serverFields are the fields of metadata that only an API server writes.
var serverFields = []string{
	"uid", "resourceVersion", "generation", "creationTimestamp", "selfLink", "managedFields",
	"deletionTimestamp", "deletionGracePeriodSeconds",
}

// assigned removes, by kind, what one cluster gave an object and another would refuse.
var assigned = map[string]func(object map[string]any){
	"Service": func(object map[string]any) {
		if ip, _, _ := unstructured.NestedString(object, "spec", "clusterIP"); ip != corev1.ClusterIPNone {
			remove(object, "spec", "clusterIP", "clusterIPs")
		}
	},
	"Pod": func(object map[string]any) { remove(object, "spec", "nodeName") },
	"PersistentVolumeClaim": func(object map[string]any) {
		if _, chosen, _ := unstructured.NestedString(object, "metadata", "annotations", "pv.kubernetes.io/bound-by-controller"); chosen {
			remove(object, "spec", "volumeName")
		}
		remove(object, "metadata.annotations",
			"pv.kubernetes.io/bind-completed", "pv.kubernetes.io/bound-by-controller", "volume.kubernetes.io/selected-node",
			"volume.kubernetes.io/storage-provisioner", "volume.beta.kubernetes.io/storage-provisioner")
	},
	"Deployment.apps": func(object map[string]any) {
		remove(object, "metadata.annotations", "deployment.kubernetes.io/revision")
	},
	"Job.batch": func(object map[string]any) {
		if manual, _, _ := unstructured.NestedBool(object, "spec", "manualSelector"); !manual {
			remove(object, "spec", "selector")
			for _, labels := range []string{"metadata.labels", "spec.template.metadata.labels"} {
				remove(object, labels, "controller-uid", "batch.kubernetes.io/controller-uid")
			}
		}
	},
}

// dropResidue makes the output of kubectl get the manifest that it came from.
// A file that was written by hand keeps its status and its owners.
func dropResidue(object *unstructured.Unstructured) {
	exported := object.GetUID() != "" || object.GetResourceVersion() != ""
	remove(object.Object, "metadata", serverFields...)
	remove(object.Object, "metadata.annotations", corev1.LastAppliedConfigAnnotation)
	if !exported {
		return
	}
	delete(object.Object, "status")
	// Owners are named by UID, so the garbage collector would take the object at once.
	remove(object.Object, "metadata", "ownerReferences")
	if drop := assigned[object.GroupVersionKind().GroupKind().String()]; drop != nil {
		drop(object.Object)
	}
	if len(object.GetAnnotations()) == 0 {
		remove(object.Object, "metadata", "annotations")
	}
}

func remove(object map[string]any, parent string, keys ...string) {
	for _, key := range keys {
		unstructured.RemoveNestedField(object, append(strings.Split(parent, "."), key)...)
	}
}
