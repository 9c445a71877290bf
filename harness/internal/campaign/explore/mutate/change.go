// Package mutate derives changes to a custom resource from its CRD's schema and
// from the values that it has. It needs no cluster, and knows no operator: only
// the names and types that Kubernetes' API conventions give to fields.
package mutate

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// Schema is that of one version of a CRD, or of a field in it.
type Schema = apiextensionsv1.JSONSchemaProps

// Nature says what a change may be expected to do.
type Nature int

// The natures.
const (
	// Plain changes should work, beside others, and in both directions.
	Plain Nature = iota
	// Doubtful ones may well not work, and would then hide the others.
	Doubtful
	// OneWay ones cannot be taken back, as a volume cannot shrink.
	OneWay
	// Unworkable ones cannot work, or tell the operator to stop working.
	Unworkable
)

// Change gives one field another value.
type Change struct {
	// Value is nil to remove the field. Other, if set, is a second value like it.
	Value, Other any
	Nature       Nature

	path []segment
	// cost orders changes: the cheaper, the likelier to show a bug.
	cost int
}

// segment is a key of an object or a map, or an item of a list.
type segment struct {
	key  string
	item bool
	// seed is what to put here if nothing is, before going further down.
	seed any
}

// end is the key of the place after a list's last item, as in a JSON pointer.
const end = "-"

// Field is the path of the field, such as spec.groups[0].replicas. For a new
// item it is that of the list.
func (c Change) Field() string {
	var text strings.Builder
	for _, s := range c.path {
		switch {
		case !s.item:
			text.WriteString("." + s.key)
		case s.key != end:
			text.WriteString("[" + s.key + "]")
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// Name is the last key of the path that is no item.
func (c Change) Name() string { return name(c.path) }

func name(path []segment) string {
	for _, s := range slices.Backward(path) {
		if !s.item {
			return s.key
		}
	}
	return ""
}

// String is the field and what becomes of it.
func (c Change) String() string {
	switch value, _ := json.Marshal(c.Value); { // it is made of JSON's types
	case c.Value == nil:
		return c.Field() + " removed"
	case c.path[len(c.path)-1].key == end:
		return c.Field() + " extended"
	case value[0] == '{' && len(value) > 2:
		return c.Field() + " set"
	default:
		return c.Field() + "=" + strings.Trim(string(value), `"`)
	}
}

// To is the same change with another value.
func (c Change) To(value any) Change {
	c.Value = value
	return c
}

// Overlaps reports whether one change could undo, or move, what the other does.
func (c Change) Overlaps(other Change) bool {
	for i := range min(len(c.path), len(other.path)) {
		if a, b := c.path[i], other.path[i]; a.key != b.key {
			return a.item
		}
	}
	return true
}

// Patch is the JSON patch that makes changes, none of which overlap, to an object.
// It holds no value of the object's but those that the changes derive from.
func Patch(object map[string]any, changes ...Change) []map[string]any {
	var patch []map[string]any
	escape := strings.NewReplacer("~", "~0", "/", "~1")
	made := map[string]bool{}
	for _, c := range changes {
		pointer, at := "", any(object)
		for _, s := range c.path[:len(c.path)-1] {
			pointer += "/" + escape.Replace(s.key)
			if at = child(at, s); at == nil {
				if at = s.seed; !made[pointer] {
					made[pointer], patch = true, append(patch, operation("add", pointer, s.seed))
				}
			}
		}
		last := c.path[len(c.path)-1]
		pointer += "/" + escape.Replace(last.key)
		switch {
		case c.Value == nil:
			patch = append(patch, map[string]any{"op": "remove", "path": pointer})
		case last.item && last.key != end:
			patch = append(patch, operation("replace", pointer, c.Value))
		default:
			patch = append(patch, operation("add", pointer, c.Value))
		}
	}
	return patch
}

func operation(op, pointer string, value any) map[string]any {
	return map[string]any{"op": op, "path": pointer, "value": runtime.DeepCopyJSONValue(value)}
}

// child knows only the first item of a list, which is the one that is changed.
func child(parent any, s segment) any {
	if list, _ := parent.([]any); s.item && len(list) > 0 {
		return list[0]
	}
	fields, _ := parent.(map[string]any)
	return fields[s.key]
}

// Of returns the changes to a resource's labels, annotations and spec. Fields that
// differ in kind come before the second and third of one kind.
func Of(schema Schema, resource *unstructured.Unstructured) []Change {
	var w walker
	metadata := field{value: resource.Object["metadata"], path: []segment{{key: "metadata"}}}
	for _, key := range []string{"annotations", "labels"} {
		f := metadata.at(key, Schema{Type: "object"})
		w.add(f.entry(Key+"-"+f.tag()), Plain, "one", "two")
	}
	w.walk(field{schema: schema, value: resource.Object}.property("spec"))

	byCost := func(a, b Change) int { return cmp.Compare(a.cost, b.cost) }
	slices.SortStableFunc(w.changes, byCost)
	seen := map[string]int{}
	for i, c := range w.changes {
		w.changes[i].cost += costOfLikeField * seen[c.Name()]
		seen[c.Name()]++
	}
	slices.SortStableFunc(w.changes, byCost)
	return w.changes
}

// What a change costs, beside 1 for each level of its depth.
const (
	costOfLikeField    = 2
	costOfAbsentParent = 2
	costOfDoubt        = 4
)
