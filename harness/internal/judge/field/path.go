// Package field names the fields of an object by path, and compares objects
// field by field.
package field

import (
	"slices"
	"strings"
)

// Path leads to a field. Paths are never changed in place. The nil path is the whole object.
type Path []Segment

// Segment is a key of a map, or an item of a list.
type Segment struct {
	// Key, for an item, is what tells it from the others, or else its index.
	Key  string
	Item bool
	// Name is an item's name, by which a scenario may pick it too.
	Name string
}

// Of is a path through maps.
func Of(keys ...string) Path { return Path(nil).Field(keys...) }

// Field is p, continued through maps.
func (p Path) Field(keys ...string) Path {
	p = slices.Clip(p)
	for _, key := range keys {
		p = append(p, Segment{Key: key})
	}
	return p
}

// Item is p, continued to an item of a list.
func (p Path) Item(key string) Path { return append(slices.Clip(p), Segment{Key: key, Item: true}) }

// String is dotted, with items in brackets: status.conditions[Ready].reason.
func (p Path) String() string {
	var text strings.Builder
	for i, segment := range p {
		switch {
		case segment.Item:
			text.WriteString("[" + segment.Key + "]")
		case i > 0:
			text.WriteString("." + segment.Key)
		default:
			text.WriteString(segment.Key)
		}
	}
	return text.String()
}

// Compare orders paths.
func Compare(a, b Path) int {
	return slices.CompareFunc(a, b, func(a, b Segment) int { return strings.Compare(a.Key, b.Key) })
}

// Unkeyed is p without its items.
func (p Path) Unkeyed() Path {
	return slices.DeleteFunc(slices.Clone(p), func(s Segment) bool { return s.Item })
}

// Under reports whether p is, or lies below, the field with these keys, through any item.
func (p Path) Under(keys ...string) bool {
	for _, segment := range p {
		if len(keys) == 0 || !segment.Item && segment.Key != keys[0] {
			break
		}
		if !segment.Item {
			keys = keys[1:]
		}
	}
	return len(keys) == 0
}

// Through reports whether p has a field with one of these keys, at any depth.
func (p Path) Through(keys ...string) bool {
	return slices.ContainsFunc(p, func(s Segment) bool { return !s.Item && slices.Contains(keys, s.Key) })
}

// Leaf is the last key, without the domain that an annotation's or a label's may have.
func (p Path) Leaf() string {
	for _, segment := range slices.Backward(p) {
		if !segment.Item {
			return segment.Key[strings.LastIndexAny(segment.Key, "./")+1:]
		}
	}
	return ""
}

// Parent is p without its last segment.
func (p Path) Parent() Path { return p[:max(0, len(p)-1)] }

// Within reports whether p is, or lies below, a field as a person writes it. That
// may leave out an item or give it as [*], and may end at a dot inside a key.
func (p Path) Within(written string) bool {
	for _, segment := range p {
		if written = strings.TrimPrefix(written, "."); written == "" {
			break
		}
		if segment.Item {
			key, rest, _ := strings.Cut(written, "]")
			key, picks := strings.CutPrefix(key, "[")
			if !picks {
				continue
			}
			if !slices.Contains([]string{"", "*", segment.Key, segment.Name}, key) {
				return false
			}
			written = rest
			continue
		}
		rest, found := strings.CutPrefix(written, segment.Key)
		if !found || rest != "" && rest[0] != '.' && rest[0] != '[' {
			return strings.HasPrefix(segment.Key, written+".")
		}
		written = rest
	}
	return written == "" || written == "[*]" || written == "[]"
}
