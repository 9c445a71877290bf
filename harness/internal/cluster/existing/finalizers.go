package existing

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// A finalizer may stand for a disk or a load balancer that its controller has yet
// to free. So a clean-up takes one off only if it is shown to be that of an operator
// under test, which is gone by then, or if the user asks for it by name.

// newFinalizers returns those that an operator's write would add to target.
func (l *ledger) newFinalizers(ctx context.Context, target object, body []byte) []string {
	known := l.read().Finalizers
	added := slices.DeleteFunc(finalizersIn(body), func(f string) bool { return isKubernetes(f) || slices.Contains(known, f) })
	if len(added) == 0 {
		return nil
	}
	if target.Name != "" {
		if live, err := l.get(ctx, target); err != nil {
			return nil
		} else if live != nil {
			return slices.DeleteFunc(added, func(f string) bool { return slices.Contains(live.GetFinalizers(), f) })
		}
	}
	// An operator that creates another's resource may well set that one's finalizer.
	if !scheme.Scheme.IsGroupRegistered(target.Resource.Group) && !l.defines(target.Resource.GroupResource()) {
		return nil
	}
	return added
}

// finalizersIn reads the body of a create, an update or any kind of patch.
func finalizersIn(body []byte) []string {
	var object metav1.PartialObjectMetadata
	if envelope, isProtobuf := bytes.CutPrefix(body, []byte("k8s\x00")); isProtobuf {
		var unknown runtime.Unknown
		if unknown.Unmarshal(envelope) != nil || object.Unmarshal(unknown.Raw) != nil {
			return nil
		}
		return object.Finalizers
	}
	if !bytes.Contains(body, []byte("finalizers")) || yaml.Unmarshal(body, &object) == nil {
		return object.Finalizers
	}
	var operations []struct {
		Path  string
		Value json.RawMessage
	}
	_ = json.Unmarshal(body, &operations) // the API server refuses what is neither
	var all []string
	for _, operation := range operations {
		var one string
		var many []string
		switch {
		case !strings.HasPrefix(operation.Path, "/metadata/finalizers"):
		case json.Unmarshal(operation.Value, &one) == nil:
			all = append(all, one)
		case json.Unmarshal(operation.Value, &many) == nil:
			all = append(all, many...)
		}
	}
	return all
}

func isKubernetes(finalizer string) bool {
	domain, _, _ := strings.Cut("."+finalizer, "/")
	return strings.HasSuffix(domain, ".kubernetes.io") || strings.HasSuffix(domain, ".k8s.io") ||
		finalizer == metav1.FinalizerDeleteDependents || finalizer == metav1.FinalizerOrphanDependents
}

// controllersFinalizers are those of the controller of an object's own kind: set by
// the field manager that writes its status, or named after its API group. They tell
// of an operator in pods, whose requests the guard does not see.
func controllersFinalizers(live *unstructured.Unstructured) []string {
	managers := live.GetManagedFields()
	return slices.DeleteFunc(live.GetFinalizers(), func(finalizer string) bool {
		key, _ := json.Marshal(finalizer)
		field, _ := json.Marshal("v:" + string(key))
		domain, _, _ := strings.Cut(finalizer, "/")
		return isKubernetes(finalizer) || !slices.ContainsFunc(managers, func(setter metav1.ManagedFieldsEntry) bool {
			byHand := setter.Manager == kube.Manager || strings.HasPrefix(setter.Manager, "kubectl")
			return !byHand && setter.FieldsV1 != nil && bytes.Contains(setter.FieldsV1.GetRawBytes(), field) &&
				(domain == live.GroupVersionKind().Group || slices.ContainsFunc(managers, func(other metav1.ManagedFieldsEntry) bool {
					return other.Manager == setter.Manager && other.Subresource == "status"
				}))
		})
	})
}

// unblock takes the removable finalizers off an object that is being deleted, and returns the others.
func (r *removal) unblock(ctx context.Context, resource schema.GroupVersionResource, live *unstructured.Unstructured) []string {
	all := live.GetFinalizers()
	if live.GetDeletionTimestamp() == nil {
		return nil
	}
	if time.Since(r.began) >= r.grace && r.defines(resource.GroupResource()) {
		r.removable.Insert(controllersFinalizers(live)...)
	}
	others := slices.DeleteFunc(slices.Clone(all), r.removable.Has)
	if len(others) == len(all) {
		return all
	}
	o := objectOf(resource, live)
	if ours, _ := r.owns(ctx, resource, live); !ours {
		return all
	}
	live.SetFinalizers(others)
	if _, err := r.resource(o).Update(ctx, live, metav1.UpdateOptions{FieldManager: kube.Manager}); err != nil {
		return all // the next inspection tries again
	}
	return others
}
