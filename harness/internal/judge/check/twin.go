package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// An object with no owner reference may have been made for one resource, or for all
// of them. Its name and labels only suggest which. If a twin of the resource, under
// another name, leaves one of its own behind, it was made for that resource.

// twins are the resources that got a twin on which an operator worked, by kind.
type twins map[string]struct{ original, twin *graph.Object }

func twinsOf(v view) twins {
	found := twins{}
	for _, experiment := range v.Experiments {
		if experiment.Kind != history.Twin {
			continue
		}
		original, twin := v.Find(experiment.Objects[0]), v.Find(experiment.Objects[1])
		if original != nil && twin != nil {
			found[original.Kind] = struct{ original, twin *graph.Object }{original, twin}
		}
	}
	return found
}

// unowned is the object that an operator made with no owner, and that o is or is under.
func unowned(v view, o *graph.Object) *graph.Object {
	for _, above := range v.Lineage(o) {
		if len(above.Owners) == 0 && above.Creator.Known() && !above.IsLock() && !above.Is("PersistentVolumeClaim", "CustomResourceDefinition") {
			return above
		}
	}
	return nil
}

// madeFor is the top-level resource for which o was made, or nil.
func (t twins) madeFor(v view, o *graph.Object) *graph.Object {
	root, top := v.Root(o), unowned(v, o)
	for _, kind := range slices.Sorted(maps.Keys(t)) {
		pair := t[kind]
		switch {
		case root == pair.twin || top != nil && top.BornVersion > pair.twin.BornVersion:
			return nil
		case top == nil || top == root || root != nil && root.Kind != kind || !worked(v, pair.twin):
		case slices.ContainsFunc(v.Live().Sorted(), func(other *graph.Object) bool { return counterpart(top, other, cmp.Or(root, pair.original), pair.twin) }):
			return cmp.Or(root, pair.original)
		case root != nil:
			return nil
		}
	}
	return root
}

func worked(v view, twin *graph.Object) bool {
	return twin.Author.Known() || slices.ContainsFunc(v.Operators, func(op *activity.Operator) bool {
		return slices.ContainsFunc(op.Instances, func(i *activity.Instance) bool { return i.Wrote > twin.Born })
	})
}

// counterpart reports whether other is to the twin what o is to the resource.
func counterpart(o, other, resource, twin *graph.Object) bool {
	return other.Kind == o.Kind && other.Creator.Known() && len(other.Owners) == 0 && other.BornVersion > twin.BornVersion &&
		strings.Contains(o.Name, resource.Name) == strings.Contains(other.Name, twin.Name)
}

// Twins lists the deleted resources, one of each kind, after which something with
// no owner stays that was not there before them. It reports false while anything else is left.
func (j *Judge) Twins() (resources []*graph.Object, known bool) {
	c := j.check(cleansUpName)
	if c.level == ignore {
		return nil, true
	}
	v := j.view(c, j.world.Now, false)
	left := sets.New(j.Leftovers()...)
	kinds := map[string]*graph.Object{}
	for _, o := range v.Live().Sorted() {
		root, top := v.Root(o), unowned(v, o)
		if left.Has(o.Ref) && (top == nil || root != nil && !root.Gone) {
			return nil, false
		}
		if top != o || root == o {
			continue
		}
		if resource := cmp.Or(root, j.work.likeliestFor(v, o)); resource != nil && resource.Gone && kinds[resource.Kind] == nil && mustGo(v, o, resource) && !keptOnPurpose(v, o, resource) {
			kinds[resource.Kind], resources = resource, append(resources, resource)
		}
	}
	return resources, true
}

// likeliestFor is the resource for which an object with no sign of one may have been
// made: the last before it for which anything was. What sets up a cluster is for none.
func (k *work) likeliestFor(v view, o *graph.Object) *graph.Object {
	setsUp := strings.HasSuffix(o.Kind, "Class") || o.Is("APIService", "CSIDriver", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
	if setsUp || len(v.Installers(o.Ref)) > 0 {
		return nil
	}
	var likeliest *graph.Object
	for _, resource := range k.resources {
		if resource.BornVersion < o.BornVersion && v.Root(resource) == resource && (likeliest == nil || len(k.done[resource].children) > 0) {
			likeliest = resource
		}
	}
	return likeliest
}
