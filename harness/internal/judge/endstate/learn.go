package endstate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/world"
)

// rehashed is s with the hashes of templates taken out of names. A template may
// hold the run's namespace or a password, so its hash differs between runs.
func (s *State) rehashed() *State {
	plain := *s
	plain.objects, plain.counts, plain.above = map[history.Ref][]*object{}, map[history.Ref]*count{}, map[history.Ref]history.Ref{}
	for _, ref := range slices.SortedFunc(maps.Keys(s.counts), world.CompareRefs) {
		key := ref
		key.Name = unhashed(ref.Name)
		sum := cmp.Or(plain.counts[key], &count{})
		plain.counts[key] = &count{s.counts[ref].last, slices.Concat(sum.lives, s.counts[ref].lives), sum.disturbed + s.counts[ref].disturbed}
		plain.above[key] = cmp.Or(s.above[ref], plain.above[key])
		for _, o := range s.objects[ref] {
			copied := *o
			copied.fields = make(map[string]any, len(o.fields))
			for path, value := range o.fields {
				copied.fields[unhashed(path)] = value
			}
			plain.objects[key] = append(plain.objects[key], &copied)
		}
	}
	return &plain
}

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
				for path, value := range values(objects) {
					if theirs[path] == nil {
						path = field.Unkeyed(path) // the keys of that list vary
					} else if theirs[path] == value {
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
func values(objects []*object) map[string]any {
	if len(objects) == 1 {
		return objects[0].fields
	}
	distinct := map[string][]any{}
	for _, o := range objects {
		for path, value := range o.fields {
			if !slices.Contains(distinct[path], value) {
				distinct[path] = append(distinct[path], value)
			}
		}
	}
	merged := make(map[string]any, len(distinct))
	for path, all := range distinct {
		if merged[path] = all[0]; len(all) > 1 {
			var texts []string
			for _, value := range all {
				texts = append(texts, fmt.Sprint(value))
			}
			slices.Sort(texts)
			merged[path] = strings.Join(texts, " and ")
		}
	}
	return merged
}
