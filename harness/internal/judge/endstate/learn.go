package endstate

import (
	"fmt"
	"slices"
	"strings"
)

// learn finds what varies among the clean runs.
func (c *comparison) learn() {
	c.noisy, c.erratic = map[objectField]bool{}, map[string]bool{}
	first := c.clean[0]
	for _, other := range c.clean[1:] {
		for _, pair := range [][2]*State{{first, other}, {other, first}} {
			for ref, objects := range pair[0].objects {
				if len(pair[1].objects[ref]) == 0 {
					c.erratic[ref.Kind] = true
					continue
				}
				theirs := values(pair[1].objects[ref])
				for path, own := range values(objects) {
					if theirs[path].value == nil {
						path = own.path.Unkeyed().String() // the keys of that list vary
					} else if theirs[path].value == own.value {
						continue
					}
					c.noisy[objectField{ref, path}] = true
				}
			}
		}
	}
}

// values are the fields of the objects that share a name. Where they disagree,
// the value lists what they have.
func values(objects []*object) leaves {
	if len(objects) == 1 {
		return objects[0].fields
	}
	merged, distinct := leaves{}, map[string][]string{}
	for _, o := range objects {
		for path, own := range o.fields {
			if text := fmt.Sprint(own.value); !slices.Contains(distinct[path], text) {
				merged[path], distinct[path] = own, append(distinct[path], text)
			}
		}
	}
	for path, texts := range distinct {
		if slices.Sort(texts); len(texts) > 1 {
			merged[path] = leaf{merged[path].path, strings.Join(texts, " and ")}
		}
	}
	return merged
}
