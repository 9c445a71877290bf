package graph

import (
	"cmp"
	"maps"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/history"
)

// Set is a set of objects.
type Set map[*Object]struct{}

// Put adds o, or removes it.
func (s Set) Put(o *Object, member bool) {
	if member {
		s[o] = struct{}{}
	} else {
		delete(s, o)
	}
}

// Sorted lists the set by kind, namespace and name.
func (s Set) Sorted() []*Object {
	return slices.SortedFunc(maps.Keys(s), func(a, b *Object) int {
		return cmp.Or(CompareRefs(a.Ref, b.Ref), cmp.Compare(a.BornVersion, b.BornVersion))
	})
}

// CompareRefs orders by kind, namespace and name.
func CompareRefs(a, b history.Ref) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Group, b.Group))
}
