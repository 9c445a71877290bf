package check

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/explain"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// cleansUp promises that a deleted custom resource goes, with all that is under
// it but its PVCs.
type cleansUp struct{}

func (cleansUp) broken(v view) []violation {
	left, roots := map[*graph.Object][]*graph.Object{}, graph.Set{}
	for o := range v.Live() {
		if root := v.Root(o); root != nil && mustGo(v, o, root) {
			left[root], roots[root] = append(left[root], o), struct{}{}
		}
	}
	var violations []violation
	for _, root := range roots.Sorted() {
		objects := left[root]
		slices.SortFunc(objects, func(a, b *graph.Object) int { return graph.CompareRefs(a.Ref, b.Ref) })
		found := leftBehind(v, root, objects)
		if !root.Gone {
			found = stillThere(root)
		}
		for _, o := range objects {
			found.related = append(found.related, o.Ref)
		}
		violations = append(violations, found)
	}
	return violations
}

func mustGo(v view, o, root *graph.Object) bool {
	if root.Deletion != nil && root.Deletion.Orphans || v.Abandoned(root) || v.hides(o, nil) {
		return false
	}
	if !root.Gone && v.except.Hide(root.Ref, field.Of("metadata", "finalizers")) {
		return false
	}
	// What has an owner from before the run is not the garbage collector's to take.
	shared := slices.ContainsFunc(o.Owners, func(uid types.UID) bool { owner := v.ByUID(uid); return owner != nil && owner.Foreign && !owner.Gone })
	return !shared && !slices.ContainsFunc(v.Lineage(o), func(above *graph.Object) bool { return above.Is("PersistentVolumeClaim", "PersistentVolume") })
}

func stillThere(root *graph.Object) violation {
	found := violation{reason: explain.FinalizerStuck, object: root.Ref, story: about(root.Ref)}
	if root.Deletion == nil {
		found.reason, found.message = "NotDeleted", fmt.Sprintf("%s is still there: its deletion was refused, or it was made again", root.Ref)
		return found
	}
	found.since = root.Deletion.At
	found.message = fmt.Sprintf("%s does not go away: the finalizer %s stays on it", root.Ref, explain.Some(root.State.Strings("metadata", "finalizers")))
	return found
}

func leftBehind(v view, root *graph.Object, objects []*graph.Object) violation {
	found := violation{reason: "LeftBehind", object: root.Ref, story: setting(nil)}
	var names []string
	for _, o := range objects {
		if parent := v.Parent(o); o.Deletion != nil && o.State.At("metadata", "finalizers") != nil {
			found.story = about(o.Ref)
		} else if parent == nil || !parent.Gone {
			continue
		}
		if names = append(names, o.String()); len(found.facts) < 4 {
			found.facts = append(found.facts, whyLeft(v, o, root.Ref))
		}
	}
	if root.Deletion != nil {
		found.since = root.Deletion.At
		found.facts = append(found.facts, fmt.Sprintf("%s was deleted at %s%s", root.Ref, graph.Clock(root.Deletion.At), explain.Deleter(root)))
	}
	found.message = fmt.Sprintf("%s is gone, but left %s behind", root.Ref, explain.Some(names))
	return found
}

func whyLeft(v view, o *graph.Object, root history.Ref) string {
	switch {
	case o.Deletion != nil:
		return fmt.Sprintf("%s has been terminating since %s", o.Ref, graph.Clock(o.Deletion.At))
	case len(o.Owners) == 0:
		return fmt.Sprintf("%s has no owner reference: %s made it at %s, with the name of %s in a label", o.Ref, o.Creator, graph.Clock(o.Born), root)
	case o.Namespace == "" && root.Namespace != "":
		return fmt.Sprintf("%s is cluster-scoped, so the garbage collector does not follow its reference to %s", o.Ref, v.Parent(o).Ref)
	}
	return fmt.Sprintf("%s, made at %s, is owned by %s, which is gone", o.Ref, graph.Clock(o.Born), v.Parent(o).Ref)
}
