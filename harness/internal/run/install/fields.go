package install

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

// text returns a string field, or "". The API server judges a field of the wrong type.
func text(object map[string]any, path ...string) string {
	value, _, _ := unstructured.NestedString(object, path...)
	return value
}

// mapAt returns a map field itself, not a copy, or nil.
func mapAt(object map[string]any, path ...string) map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	found, _ := value.(map[string]any)
	return found
}

// mapsAt returns the maps in a list field, not copies.
func mapsAt(object map[string]any, path ...string) []map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	list, _ := value.([]any)
	var found []map[string]any
	for _, item := range list {
		if item, ok := item.(map[string]any); ok {
			found = append(found, item)
		}
	}
	return found
}

func decode[T any](object map[string]any) (*T, error) {
	typed := new(T)
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(object, typed)
}

// ensure returns a map field, which it makes if it is missing or null.
func ensure(object map[string]any, key string) map[string]any {
	if mapAt(object, key) == nil {
		object[key] = map[string]any{}
	}
	return mapAt(object, key)
}

// encode turns a built-in object into a manifest.
func encode(typed runtime.Object) (*unstructured.Unstructured, error) {
	kinds, _, err := scheme.Scheme.ObjectKinds(typed)
	if err != nil {
		return nil, err
	}
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return nil, err
	}
	obj := &unstructured.Unstructured{Object: object}
	obj.SetGroupVersionKind(kinds[0])
	return obj, nil
}
