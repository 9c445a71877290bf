package matcher

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/scenario/suggest"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// differ words why a value does not match.
type differ struct{ secret bool }

// between returns at least one line if want does not match got.
func (d differ) between(want, got any, schema *Schema, path string) []string {
	object, isObject := got.(map[string]any)
	list, isList := got.([]any)
	switch want := want.(type) {
	case map[string]any:
		if isObject || got == nil {
			return d.betweenMaps(want, object, schema, path)
		}
	case []any:
		if isList && len(want) > 0 && len(list) > 0 {
			return d.betweenLists(want, list, schema.item(), path)
		}
	}
	if matches(want, got, schema) {
		return nil
	}
	return []string{fmt.Sprintf("%s: expected %s, found %s", path, d.show(want, path), d.show(got, path))}
}

func (d differ) betweenMaps(want, got map[string]any, schema *Schema, path string) []string {
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(want)) {
		at := strings.TrimPrefix(path+"."+key, ".")
		more := d.between(want[key], got[key], schema.field(key), at)
		if len(more) == 0 && misspelt(key, want[key], got, schema) {
			more = []string{fmt.Sprintf("%s: expected %s, found nothing", at, d.show(want[key], at))}
		}
		if len(more) > 0 && got[key] == nil && !slices.Contains(schema.keys(), key) {
			if closest := suggest.Closest(key, schema.keys()); closest != "" {
				more[0] += fmt.Sprintf(" (there is no field %q; did you mean %q?)", key, closest)
			}
		}
		lines = append(lines, more...)
	}
	return lines
}

// betweenLists compares each item that has no partner with the free item that is most like it.
func (d differ) betweenLists(want, got []any, schema *Schema, path string) []string {
	partner := pairUp(want, got, schema)
	taken := make([]bool, len(got))
	for _, j := range partner {
		if j != unpaired {
			taken[j] = true
		}
	}
	var lines []string
	for i, item := range want {
		if partner[i] != unpaired {
			continue
		}
		nearest, best := unpaired, 0
		for j := range got {
			if score := likeness(item, got[j], schema); !taken[j] && score > best {
				nearest, best = j, score
			}
		}
		if nearest == unpaired {
			lines = append(lines, fmt.Sprintf("%s: expected an item %s, found %s", path, d.show(item, path), d.show(got, path)))
			continue
		}
		lines = append(lines, d.between(item, got[nearest], schema, fmt.Sprintf("%s[%s]", path, d.label(got[nearest], nearest)))...)
	}
	return lines
}

// keyFields name an item in most lists of the Kubernetes API.
var keyFields = []string{"name", "type"}

// likeness counts the fields that agree. It is 0 for items with other names.
func likeness(want, got any, schema *Schema) int {
	wanted, _ := want.(map[string]any)
	found, ok := got.(map[string]any)
	score := 0
	for _, key := range keyFields {
		if wanted[key] != nil {
			ok = ok && matches(wanted[key], found[key], nil)
			break
		}
	}
	if !ok || wanted == nil {
		return 0
	}
	for key, value := range wanted {
		if matches(value, found[key], schema.field(key)) {
			score++
		}
	}
	return score + 1
}

func (d differ) label(item any, index int) string {
	object, _ := item.(map[string]any)
	for _, key := range keyFields {
		if name, ok := object[key].(string); ok {
			return key + "=" + name
		}
	}
	return fmt.Sprint(index)
}

// public are the fields of a Secret that hold none of its data. Its annotations may.
var public = []string{"type", "immutable", "metadata.name", "metadata.labels", "metadata.ownerReferences", "metadata.finalizers"}

func (d differ) show(value any, path string) string {
	const width = 200
	if value == nil {
		return "nothing"
	}
	if d.secret && !slices.ContainsFunc(public, func(prefix string) bool { return strings.HasPrefix(path, prefix) }) {
		return "a hidden value"
	}
	if text, ok := value.(string); ok {
		value = fmt.Sprintf("%q", text)
	}
	text := []rune(yamltree.Text(value))
	if len(text) > width {
		return string(text[:width]) + "..."
	}
	return string(text)
}
