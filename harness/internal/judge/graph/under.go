package graph

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/harness/internal/history"
)

// Parent is the object that o is directly under, which may be gone, or nil: its
// owner, the StatefulSet whose template it came from, or the custom resource
// whose name an operator put in a label or in the name when it made o.
func (g *Graph) Parent(o *Object) *Object {
	if o.Foreign {
		return nil
	}
	var parent *Object
	for _, uid := range o.Owners {
		if owner := g.byUID[uid]; owner != nil && !owner.Foreign && (parent == nil || parent.Deletion != nil && owner.Deletion == nil) {
			parent = owner
		}
	}
	if parent != nil {
		return parent
	}
	if set, _ := g.Template(o); set != nil {
		return set
	}
	return g.labelled(o)
}

// Template is the StatefulSet that has a PVC's name in its templates, and the
// ordinal of the pod that the PVC is for.
func (g *Graph) Template(pvc *Object) (set *Object, ordinal int64) {
	if !pvc.Is("PersistentVolumeClaim") {
		return nil, 0
	}
	prefix, ordinal, ok := Ordinal(pvc.Name)
	if !ok {
		return nil, 0
	}
	return g.templates[history.Ref{Namespace: pvc.Namespace, Name: prefix}], ordinal
}

// labelled picks among the resources that o's labels or name have in them: one that exists
// before one that is gone, then a neighbour, then one that o is named after.
func (g *Graph) labelled(o *Object) *Object {
	if !o.Creator.Known() || o.Is("CustomResourceDefinition") {
		return nil
	}
	rank := func(resource *Object) (n int) {
		for _, good := range []bool{resource.Namespace == o.Namespace, !resource.Gone, strings.Contains(o.Name, resource.Name)} {
			if n *= 2; good {
				n++
			}
		}
		return n
	}
	var best *Object
	for _, value := range namesIn(o) {
		for _, resource := range g.named[value] {
			byName := !o.Labelled(value)
			if resource == o || (o.Custom || byName) && resource.BornVersion > o.BornVersion || byName && o.IsLock() {
				continue
			}
			if best == nil || cmp.Or(cmp.Compare(rank(resource), rank(best)), cmp.Compare(len(resource.Name), len(best.Name)), cmp.Compare(best.BornVersion, resource.BornVersion)) > 0 {
				best = resource
			}
		}
	}
	return best
}

// namesIn lists the values of o's labels, and each run of words in its name.
func namesIn(o *Object) []string {
	names, words := slices.Collect(maps.Values(o.Labels)), strings.FieldsFunc(o.Name, func(r rune) bool { return r == '-' || r == ':' || r == '.' })
	for from := range words {
		for to := from + 1; to <= len(words); to++ {
			names = append(names, strings.Join(words[from:to], "-"))
		}
	}
	return names
}

// Labelled reports whether one of o's labels has that value.
func (o *Object) Labelled(value string) bool {
	return slices.Contains(slices.Collect(maps.Values(o.Labels)), value)
}

// maxDepth ends a walk through owner references that form a cycle.
const maxDepth = 16

// Lineage is o and then each object above it.
func (g *Graph) Lineage(o *Object) []*Object {
	var lineage []*Object
	for ; o != nil && len(lineage) < maxDepth; o = g.Parent(o) {
		lineage = append(lineage, o)
	}
	return lineage
}

// Root is the topmost custom resource that o is or is under, or nil.
func (g *Graph) Root(o *Object) *Object {
	var root *Object
	for depth := 0; o != nil && depth < maxDepth; o, depth = g.Parent(o), depth+1 {
		if o.Custom {
			root = o
		}
	}
	return root
}

func (g *Graph) ownedByBuiltIn(o *Object) bool {
	return slices.ContainsFunc(o.Owners, func(uid types.UID) bool {
		owner := g.byUID[uid]
		return owner != nil && !owner.Custom
	})
}
