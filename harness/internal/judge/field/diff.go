package field

import (
	"iter"
	"maps"
	"reflect"
	"slices"
)

// Change is a field whose value differs. A nil value is an absent field.
type Change struct {
	Path     Path
	Old, New any
}

// Diff lists the fields that differ, sorted by path. A list that comes or goes,
// or whose items only changed places, is one change.
func Diff(schema Schema, before, after map[string]any) []Change {
	changes := diff(nil, schema, nil, before, after)
	slices.SortFunc(changes, func(a, b Change) int { return Compare(a.Path, b.Path) })
	return changes
}

func diff(changes []Change, schema Schema, path Path, before, after any) []Change {
	oldMap, wasMap := before.(map[string]any)
	newMap, isMap := after.(map[string]any)
	if (wasMap || before == nil) && (isMap || after == nil) {
		for key := range differing(oldMap, newMap) {
			changes = diff(changes, schema.Field(key), path.Field(key), oldMap[key], newMap[key])
		}
		return changes
	}
	oldList, wasList := before.([]any)
	newList, isList := after.([]any)
	if wasList && isList {
		found := len(changes)
		oldItems, _ := schema.Items(oldList)
		newItems, _ := schema.Items(newList)
		for key := range differing(oldItems, newItems) {
			item := newItems[key]
			if item == nil {
				item = oldItems[key]
			}
			changes = diff(changes, schema, path.Named(key, item), oldItems[key], newItems[key])
		}
		if len(changes) > found {
			return changes
		}
	}
	return append(changes, Change{Path: path, Old: before, New: after})
}

func differing(before, after map[string]any) iter.Seq[string] {
	return func(yield func(string) bool) {
		for key, value := range after {
			if !reflect.DeepEqual(before[key], value) && !yield(key) {
				return
			}
		}
		for key, value := range before {
			if _, kept := after[key]; !kept && value != nil && !yield(key) {
				return
			}
		}
	}
}

// Scalars splits a change to a whole list into changes to the scalars in it.
func (c Change) Scalars() []Change {
	if c.Old != nil && c.New != nil {
		return []Change{c}
	}
	var changes []Change
	walk(Schema{}, c.Path, c.Old, func(path Path, old any) { changes = append(changes, Change{Path: path, Old: old}) })
	walk(Schema{}, c.Path, c.New, func(path Path, now any) { changes = append(changes, Change{Path: path, New: now}) })
	return changes
}

// Walk visits each scalar of an object, in the order of their paths.
func Walk(schema Schema, object map[string]any, visit func(path Path, scalar any)) {
	walk(schema, nil, object, visit)
}

func walk(schema Schema, path Path, value any, visit func(Path, any)) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			walk(schema.Field(key), path.Field(key), value[key], visit)
		}
	case []any:
		items, _ := schema.Items(value)
		for _, key := range slices.Sorted(maps.Keys(items)) {
			walk(schema, path.Named(key, items[key]), items[key], visit)
		}
	default:
		visit(path, value)
	}
}
