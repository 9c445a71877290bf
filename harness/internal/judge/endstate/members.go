package endstate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// The members of a group are alike. Which of them leads, and which one a scale-down
// takes, may differ after a fault and be just as right.

// identities finds the fields in which pods differ that were made in one step under one generated name.
func identities(w *activity.World, names *namer, born []birth) map[objectField]bool {
	type batch struct {
		ref  history.Ref
		step int
	}
	found, firsts := map[objectField]bool{}, map[batch]leaves{}
	for _, pod := range born {
		if parent := w.Parent(pod.Object); !pod.Is("Pod") || parent == nil || parent.IsWorkload() {
			continue
		}
		key, own := batch{names.ref(pod.Object), pod.step}, names.fields(pod.Object, pod.first)
		for path, first := range firsts[key] {
			found[objectField{key.ref, path}] = found[objectField{key.ref, path}] || own[path].value != first.value && first.path.Leaf() != "image"
		}
		if firsts[key] == nil {
			firsts[key] = own
		}
	}
	return found
}

// fellows lists the live objects whose names differ from ref's only in the ordinal.
func (s *State) fellows(ref history.Ref) []*object {
	prefix, _, numbered := graph.Ordinal(ref.Name)
	if !numbered {
		return s.objects[ref]
	}
	var fellows []*object
	for other, objects := range s.objects {
		if own, _, ok := graph.Ordinal(other.Name); ok && own == prefix && other.Kind == ref.Kind && other.Namespace == ref.Namespace {
			fellows = append(fellows, objects...)
		}
	}
	return fellows
}

// anotherMember reports whether both runs had an object, and have kept as many of its like.
func (c *comparison) anotherMember(ref history.Ref) bool {
	got, want := c.got.fellows(ref), c.clean[0].fellows(ref)
	return c.got.counts[ref] != nil && c.clean[0].counts[ref] != nil && len(got) == len(want) && len(got) > 0 && !got[0].ordered
}

// anotherRole reports whether members have only swapped a label or a part of a status.
func (c *comparison) anotherRole(ref history.Ref, path field.Path) bool {
	roles := func(s *State) (values []string) {
		for _, o := range s.fellows(ref) {
			for _, own := range o.fields {
				if slices.Equal(own.path.Unkeyed(), path.Unkeyed()) {
					values = append(values, fmt.Sprint(own.value))
				}
			}
		}
		slices.Sort(values)
		return values
	}
	return (path.Under("status") && !path.Under("status", "conditions") || path.Under("metadata")) && slices.Equal(roles(c.got), roles(c.clean[0]))
}

var leads = regexp.MustCompile(`(?i)leader|primary|master|coordinator`)

// anotherLeader reports whether a field that picks one member picks another that is there.
func (c *comparison) anotherLeader(ref history.Ref, path field.Path, want, got any) bool {
	if path[len(path)-1].Item || !path.Under("status") && !path.Under("spec", "selector") {
		return false
	}
	_, wasIndex := want.(float64)
	if _, isIndex := got.(float64); wasIndex && isIndex {
		return leads.MatchString(path.Leaf()) && !strings.Contains(strings.ToLower(path.Leaf()), "replicas")
	}
	pod := func(value any) history.Ref {
		name, _, _ := strings.Cut(fmt.Sprint(value), ".")
		return history.Ref{Kind: "Pod", Namespace: ref.Namespace, Name: name}
	}
	return len(c.got.objects[pod(got)]) > 0 && len(c.clean[0].objects[pod(want)]) > 0 && slices.Contains(c.clean[0].fellows(pod(got)), c.clean[0].objects[pod(want)][0])
}
