package field

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
)

// Schema says which fields tell the items of a list apart. The zero value knows of none.
type Schema struct {
	builtIn strategicpatch.LookupPatchMeta
	openAPI map[string]any
	keys    []string
}

// BuiltIn is the schema of a kind that client-go has a type for.
func BuiltIn(kind schema.GroupVersionKind) Schema {
	if t := scheme.Scheme.AllKnownTypes()[kind]; t != nil {
		return Schema{builtIn: strategicpatch.PatchMetaFromStruct{T: t}}
	}
	return Schema{}
}

// OpenAPI is the schema of a CRD's version.
func OpenAPI(schema map[string]any) Schema { return Schema{openAPI: schema} }

// Field is the schema of a field. For a list it is that of each item too.
func (s Schema) Field(key string) Schema {
	if s.builtIn != nil {
		if items, meta, err := s.builtIn.LookupPatchMetadataForSlice(key); err == nil {
			return Schema{builtIn: items, keys: strings.Fields(meta.GetPatchMergeKey())}
		}
		inner, _, _ := s.builtIn.LookupPatchMetadataForStruct(key) // nil for a field that is newer than the type
		return Schema{builtIn: inner}
	}
	properties, _ := s.openAPI["properties"].(map[string]any)
	inner, declared := properties[key].(map[string]any)
	if !declared {
		inner, _ = s.openAPI["additionalProperties"].(map[string]any)
	}
	if items, isList := inner["items"].(map[string]any); isList {
		keys, _, _ := unstructured.NestedStringSlice(inner, "x-kubernetes-list-map-keys")
		return Schema{openAPI: items, keys: keys}
	}
	return Schema{openAPI: inner}
}

// usualKeys identify the items of a list that its schema gives no key, the likeliest first.
var usualKeys = [][]string{{"mountPath"}, {"name"}, {"type"}, {"key"}, {"port"}, {"containerPort"}, {"podName"}, {"node"}, {"id"}}

// Items gives a list's items by the first key that tells them all apart, or else by index.
func (s Schema) Items(list []any) (items map[string]any, keyed bool) {
	items = make(map[string]any, len(list))
	for _, keys := range append([][]string{s.keys}, usualKeys...) {
		for _, item := range list {
			key := keyOf(item, keys)
			if key == "" {
				break
			}
			items[key] = item
		}
		if len(items) == len(list) {
			return items, true
		}
		clear(items)
	}
	for i, item := range list {
		items[strconv.Itoa(i)] = item
	}
	return items, false
}

func keyOf(item any, keys []string) string {
	fields, _ := item.(map[string]any)
	var values []string
	for _, key := range keys {
		if fields[key] != nil {
			values = append(values, fmt.Sprint(fields[key]))
		}
	}
	return strings.Join(values, ",")
}

// Named is Item for an item that may have a name beside its key.
func (p Path) Named(key string, item any) Path {
	return append(slices.Clip(p), Segment{Key: key, Item: true, Name: keyOf(item, []string{"name"})})
}
