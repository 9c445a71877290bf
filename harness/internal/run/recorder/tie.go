package recorder

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// tie relates two objects: one has it, and the other offers it.
type tie struct {
	bond bond
	key  string
}

// bond is how an object belongs to the run.
type bond int

const (
	is        bond = iota // the run has created it
	within                // it lies in one of the run's namespaces
	under                 // an owner reference or, for an Event, its subject
	bound                 // it is the volume of a PVC
	templated             // it is a PVC from a StatefulSet's template
	serves                // it is the Endpoints of a Service
	mentions              // it has no owner, and names the run's namespace or a resource's UID
	labelled              // it has no owner, names a resource, and comes from that one's operator
	written               // it has no owner, and only an operator that the run has installed in pods has written it
	// The last two are somebody else's, and are recorded for reference.
	defines    // it is the CRD of a resource
	provisions // it is the StorageClass of a PVC
)

func (b bond) isReference() bool { return b == defines || b == provisions }

// tiesOf are those by which obj could belong to the run in that namespace, the surest first.
func tiesOf(obj *unstructured.Unstructured, namespace string) []tie {
	ties := []tie{{is, string(obj.GetUID())}, {within, obj.GetNamespace()}}
	owners := obj.GetOwnerReferences()
	for _, owner := range owners {
		ties = append(ties, tie{under, string(owner.UID)})
	}
	if len(owners) == 0 && kindOf(obj) != "Event" {
		ties = append(ties, tie{bond: written})
	}
	here := obj.GetNamespace() + "/"
	switch kindOf(obj) {
	case "Event":
		return append(ties, tie{under, text(obj, "involvedObject", "uid")})
	case "PersistentVolume":
		return append(ties, tie{bound, text(obj, "spec", "claimRef", "uid")})
	case "Endpoints":
		return append(ties, tie{serves, here + obj.GetName()})
	case "CustomResourceDefinition.apiextensions.k8s.io":
		return append(ties, tie{defines, text(obj, "spec", "names", "kind") + "." + text(obj, "spec", "group")})
	case "StorageClass.storage.k8s.io":
		return append(ties, tie{provisions, obj.GetName()})
	case "PersistentVolumeClaim":
		ties = append(ties, tie{templated, here + strings.TrimRight(obj.GetName(), "0123456789")})
	}
	if len(owners) > 0 {
		return ties
	}
	names := append(slices.Collect(maps.Values(obj.GetLabels())), obj.GetName())
	for _, word := range slices.AppendSeq(slices.Clone(names), maps.Values(obj.GetAnnotations())) {
		if strings.Contains(word, namespace) && !strings.ContainsAny(word, " {") {
			word = namespace
		}
		ties = append(ties, tie{mentions, word})
	}
	for _, name := range names {
		ties = append(ties, tie{labelled, here + name})
	}
	return ties
}

// offersOf are the ties that one of the run's objects offers to others.
func offersOf(obj *unstructured.Unstructured) []tie {
	kind, uid, here := kindOf(obj), string(obj.GetUID()), obj.GetNamespace()+"/"
	switch {
	case kind == "Event":
		return nil
	case kind == "Namespace":
		return []tie{{under, uid}, {within, obj.GetName()}}
	case kind == "Pod" && obj.GetLabels()[kube.OperatorLabel] != "":
		return []tie{{under, uid}, {bond: written}}
	case kind == "Service":
		return []tie{{under, uid}, {serves, here + obj.GetName()}}
	case kind == "PersistentVolumeClaim":
		return []tie{{under, uid}, {bound, uid}, {provisions, text(obj, "spec", "storageClassName")}}
	case isCustom(obj.GroupVersionKind().Group):
		return []tie{{under, uid}, {defines, kind}, {mentions, uid}, {labelled, here + obj.GetName()}, {labelled, "/" + obj.GetName()}}
	}
	offers := []tie{{under, uid}}
	for _, template := range objectsAt(obj, "spec", "volumeClaimTemplates") {
		offers = append(offers, tie{templated, here + text(&unstructured.Unstructured{Object: template}, "metadata", "name") + "-" + obj.GetName() + "-"})
	}
	return offers
}

// isReference reports whether the checks may need an object that is not the run's.
func isReference(obj *unstructured.Unstructured) bool {
	kind := kindOf(obj)
	return kind == "CustomResourceDefinition.apiextensions.k8s.io" || kind == "StorageClass.storage.k8s.io"
}

func isCustom(group string) bool {
	return !scheme.Scheme.IsGroupRegistered(group) && group != crds.Group && group != "apiregistration.k8s.io"
}

func ownerIsCustom(owner metav1.OwnerReference) bool {
	return isCustom(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).Group)
}

func kindOf(obj *unstructured.Unstructured) string {
	return obj.GroupVersionKind().GroupKind().String()
}

func text(obj *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(obj.Object, path...)
	return value
}
