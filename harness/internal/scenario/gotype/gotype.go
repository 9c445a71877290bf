// Package gotype answers from the Go types of the Kubernetes API what would
// otherwise take a cluster's OpenAPI document.
package gotype

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// Of returns the struct type of a built-in kind, or nil.
func Of(gvk schema.GroupVersionKind) reflect.Type {
	if gvk == apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition") {
		return reflect.TypeFor[apiextensionsv1.CustomResourceDefinition]()
	}
	if gvk == apiextensionsv1beta1.SchemeGroupVersion.WithKind("CustomResourceDefinition") {
		return reflect.TypeFor[apiextensionsv1beta1.CustomResourceDefinition]()
	}
	return scheme.Scheme.AllKnownTypes()[gvk]
}

// Kinds returns the built-in kinds of one version of a group.
func Kinds(gv schema.GroupVersion) []string {
	return slices.Collect(maps.Keys(scheme.Scheme.KnownTypes(gv)))
}

var known sync.Map // reflect.Type to map[string]reflect.Type

// Fields returns the fields of a struct type by their names in JSON, with
// pointers taken off. The caller must not change the map.
func Fields(t reflect.Type) map[string]reflect.Type {
	if fields, ok := known.Load(t); ok {
		return fields.(map[string]reflect.Type)
	}
	fields := map[string]reflect.Type{}
	for f := range t.Fields() {
		switch name, _, _ := strings.Cut(f.Tag.Get("json"), ","); {
		case name == "" && f.Anonymous && Bare(f.Type).Kind() == reflect.Struct:
			maps.Copy(fields, Fields(Bare(f.Type)))
		case name == "" && f.IsExported():
			fields[f.Name] = Bare(f.Type)
		case name != "" && name != "-":
			fields[name] = Bare(f.Type)
		}
	}
	known.Store(t, fields)
	return fields
}

// Bare takes a pointer off.
func Bare(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// Opaque reports whether a type reads its JSON by rules of its own, as a
// quantity, a time or bytes do.
func Opaque(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) ||
		t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}
