// Package field names the fields of an object by path, and compares objects
// field by field. A path is dotted, and picks a list's item by its key where it
// has one: status.conditions[Ready].reason.
package field

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Change is a field whose value differs. A nil value is an absent field.
type Change struct {
	Path     string
	Old, New any
}

// Diff lists the fields that differ, sorted by path. A list whose items only
// changed places is one change.
func Diff(before, after map[string]any) []Change {
	changes := diff(nil, "", before, after)
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes
}

func diff(changes []Change, path string, before, after any) []Change {
	oldMap, wasMap := before.(map[string]any)
	newMap, isMap := after.(map[string]any)
	if (wasMap || before == nil) && (isMap || after == nil) {
		return diffItems(changes, oldMap, newMap, func(key string) string { return Join(path, key) })
	}
	oldList, wasList := before.([]any)
	newList, isList := after.([]any)
	if wasList && isList {
		found := len(changes)
		changes = diffItems(changes, Keyed(oldList), Keyed(newList), func(key string) string { return path + "[" + key + "]" })
		if len(changes) > found {
			return changes
		}
	}
	return append(changes, Change{Path: path, Old: before, New: after})
}

func diffItems(changes []Change, before, after map[string]any, path func(string) string) []Change {
	for key, value := range after {
		if !reflect.DeepEqual(before[key], value) {
			changes = diff(changes, path(key), before[key], value)
		}
	}
	for key, value := range before {
		if _, kept := after[key]; !kept && value != nil {
			changes = diff(changes, path(key), value, nil)
		}
	}
	return changes
}

// Join is the path of a map's key.
func Join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

// listKeys are the fields that identify a list's items, the likeliest first.
var listKeys = []string{"mountPath", "name", "type", "key", "port", "containerPort", "podName", "node", "id"}

// Keyed gives a list's items by the first field that tells them all apart, or
// else by index.
func Keyed(list []any) map[string]any {
	if items, ok := ByKey(list); ok {
		return items
	}
	items := make(map[string]any, len(list))
	for i, item := range list {
		items[strconv.Itoa(i)] = item
	}
	return items
}

// ByKey gives a list's items by the first field that tells them all apart.
func ByKey(list []any) (map[string]any, bool) {
	items := make(map[string]any, len(list))
	for _, key := range listKeys {
		clear(items)
		for _, item := range list {
			fields, _ := item.(map[string]any)
			if fields[key] == nil {
				break
			}
			items[fmt.Sprint(fields[key])] = item
		}
		if len(items) == len(list) {
			return items, true
		}
	}
	return nil, false
}

// Walk visits each scalar below value.
func Walk(path string, value any, visit func(path string, scalar any)) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			Walk(Join(path, key), item, visit)
		}
	case []any:
		for key, item := range Keyed(value) {
			Walk(path+"["+key+"]", item, visit)
		}
	default:
		visit(path, value)
	}
}

// Show is a value as a message quotes it.
func Show(value any) string {
	if value == nil {
		return "nothing"
	}
	text, err := json.Marshal(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	return Clip(string(text), 160)
}

// Clip puts text on one line of at most limit bytes and an ellipsis.
func Clip(text string, limit int) string {
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return strings.Join(strings.Fields(text), " ")
}
