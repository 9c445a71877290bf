package manifest

import (
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Version is a minor version of Kubernetes 1, such as 24, or 0 if it is not known.
type Version int

// The API's types tell of their own lifetimes.
type (
	introduced interface{ APILifecycleIntroduced() (major, minor int) }
	removed    interface{ APILifecycleRemoved() (major, minor int) }
	replaced   interface {
		APILifecycleReplacement() schema.GroupVersionKind
	}
)

// serves returns an error for a built-in kind that the version lacks.
func (v Version) serves(gvk schema.GroupVersionKind, t reflect.Type) error {
	if v == 0 {
		return nil
	}
	lacks := func(why string, minor int, cure string) error {
		return fmt.Errorf("%s %s is not in Kubernetes 1.%d: it %s in 1.%d; %spick another version with --kubernetes",
			gvk.GroupVersion(), gvk.Kind, v, why, minor, cure)
	}
	object := reflect.New(t).Interface()
	if kind, ok := object.(introduced); ok {
		if _, minor := kind.APILifecycleIntroduced(); int(v) < minor {
			return lacks("came", minor, "")
		}
	}
	if kind, ok := object.(removed); ok {
		if _, minor := kind.APILifecycleRemoved(); int(v) >= minor {
			if successor, ok := object.(replaced); ok {
				return lacks("was removed", minor, fmt.Sprintf("use %s, or ", successor.APILifecycleReplacement().GroupVersion()))
			}
			return lacks("was removed", minor, "")
		}
	}
	return nil
}

// formerFields are gone from the Go types, with the first version that lacks each.
var formerFields = map[reflect.Type]map[string]Version{
	reflect.TypeFor[metav1.ObjectMeta]():                 {"clusterName": 25},
	reflect.TypeFor[corev1.ServiceSpec]():                {"topologyKeys": 22},
	reflect.TypeFor[corev1.VolumeResourceRequirements](): {"claims": 29},
	reflect.TypeFor[corev1.PodResourceClaim]():           {"source": 31},
}

// stillHas reports whether the version may know a field that the Go type has lost.
func (v Version) stillHas(t reflect.Type, field string) bool { return v < formerFields[t][field] }
