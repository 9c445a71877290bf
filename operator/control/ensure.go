package control

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// digestKey is the annotation that tells a field that is no longer wanted from
// one that the API server filled in.
const digestKey = "operator.seatrial.dev/digest"

// longestStatefulSetName leaves room for the hash in the revision label of its pods.
const longestStatefulSetName = 52

// child is a pointer to a kind that assign knows.
type child[T any] interface {
	*T
	client.Object
}

// Ensure creates or corrects a child of owner, and returns it as it now is. It
// writes nothing if the child is as wanted. While the name is taken by an
// object that is going away or has another owner, it returns a *Wait.
func Ensure[T any, P child[T]](ctx context.Context, env Env, owner client.Object, want P) (P, error) {
	if _, isSet := any(want).(*appsv1.StatefulSet); isSet && len(want.GetName()) > longestStatefulSetName {
		return nil, Waitf("InvalidName", "%s could make no pod: its name is longer than %d characters", Describe(want), longestStatefulSetName)
	}
	managed := P(new(T))
	assign(managed, want)
	want.SetAnnotations(labels.Merge(want.GetAnnotations(), labels.Set{digestKey: Digest(managed)}))
	if err := controllerutil.SetControllerReference(owner, want, env.Client.Scheme()); err != nil {
		return nil, fmt.Errorf("own %s: %w", Describe(want), err)
	}

	key := client.ObjectKeyFromObject(want)
	if cached := P(new(T)); env.Client.Get(ctx, key, cached) == nil && satisfies(cached, want, owner) {
		return cached, nil
	}
	got := P(new(T))
	switch err := env.Live.Get(ctx, key, got); {
	case apierrors.IsNotFound(err):
		return want, Wrap("create", want, env.Client.Create(ctx, want))
	case err != nil:
		return nil, Wrap("get", want, err)
	case satisfies(got, want, owner):
		return got, nil
	case got.GetDeletionTimestamp() != nil:
		return nil, Waitf("NameInUse", "%s is still being deleted", Describe(got))
	case metav1.GetControllerOf(got) != nil && !metav1.IsControlledBy(got, owner):
		return nil, Waitf("NameInUse", "%s belongs to another resource", Describe(got))
	}

	patch := client.MergeFrom(got.DeepCopyObject().(client.Object))
	assign(got, want)
	if err := controllerutil.SetControllerReference(owner, got, env.Client.Scheme()); err != nil {
		return nil, fmt.Errorf("own %s: %w", Describe(got), err)
	}
	return got, Wrap("patch", got, env.Client.Patch(ctx, got, patch))
}

// assign copies the fields that the operator keeps as it wants them.
func assign(to, from client.Object) {
	to.SetLabels(labels.Merge(to.GetLabels(), from.GetLabels()))
	to.SetAnnotations(labels.Merge(to.GetAnnotations(), from.GetAnnotations()))
	switch to := to.(type) {
	case *appsv1.StatefulSet:
		spec := from.(*appsv1.StatefulSet).Spec
		to.Spec.Replicas, to.Spec.Selector, to.Spec.Template = spec.Replicas, spec.Selector, spec.Template
	case *appsv1.Deployment:
		spec := from.(*appsv1.Deployment).Spec
		to.Spec.Replicas, to.Spec.Selector, to.Spec.Template = spec.Replicas, spec.Selector, spec.Template
	case *appsv1.ReplicaSet:
		spec := from.(*appsv1.ReplicaSet).Spec
		to.Spec.Replicas, to.Spec.Selector, to.Spec.Template = spec.Replicas, spec.Selector, spec.Template
	case *corev1.Service:
		spec := from.(*corev1.Service).Spec
		to.Spec.Type, to.Spec.Selector, to.Spec.Ports = spec.Type, spec.Selector, spec.Ports
	case *corev1.ConfigMap:
		to.Data = from.(*corev1.ConfigMap).Data
	}
}

func satisfies(got, want, owner client.Object) bool {
	if got.GetDeletionTimestamp() != nil || !metav1.IsControlledBy(got, owner) {
		return false
	}
	corrected := got.DeepCopyObject().(client.Object)
	assign(corrected, want)
	return covers(fields(got), fields(corrected))
}

// covers reports whether a JSON value holds all that another one sets.
func covers(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		got, _ := got.(map[string]any)
		for key, value := range want {
			if !covers(got[key], value) {
				return false
			}
		}
		return true
	case []any:
		got, _ := got.([]any)
		if len(got) != len(want) {
			return false
		}
		for i, value := range want {
			if !covers(got[i], value) {
				return false
			}
		}
		return true
	default:
		return want == nil || got == want
	}
}

func fields(obj client.Object) map[string]any {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		panic(err) // API types always convert.
	}
	return content
}

// Digest is a short, stable hash of API values.
func Digest(values ...any) string {
	data, err := json.Marshal(values)
	if err != nil {
		panic(err) // API types always marshal.
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:4])
}

// Describe gives Kind/name.
func Describe(obj client.Object) string {
	return reflect.TypeOf(obj).Elem().Name() + "/" + obj.GetName()
}

// Wrap names the request that err, which may be nil, came from.
func Wrap(verb string, obj client.Object, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", verb, Describe(obj), err)
}
