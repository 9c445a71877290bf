package check

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/explain"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// cleansUp promises that a deleted custom resource goes, with all that is under
// it but its PVCs.
type cleansUp struct {
	// remade are the children that were made again while their resource waited for them to go.
	remade map[*graph.Object]*graph.Object
	// knew holds the terminating resources that an operator has since been shown.
	knew graph.Set
}

func (c *cleansUp) observe(v view, record history.Record, news activity.News) {
	if c.remade == nil {
		c.remade, c.knew = map[*graph.Object]*graph.Object{}, graph.Set{}
	}
	if r := record.Request; r != nil && activity.Accepted(r) && r.Verb != "watch" && v.IsCustom(schema.GroupResource{Group: r.Group, Resource: r.Resource}) {
		for o := range v.Unready() {
			if o.Custom && o.Deletion != nil && (r.UID == o.UID && graph.ParseVersion(r.ResourceVersion) >= o.Deletion.Version || r.Verb == "list" && r.Resource == o.Resource && v.now-r.Took > o.Deletion.At) {
				c.knew.Put(o, true)
			}
		}
	}
	for _, edit := range news.Attributed {
		o, root := edit.Object, v.Root(edit.Object)
		if edit.Type != history.Added || o.Is("Job") || root == nil || root.Deletion == nil || !root.Deletion.Foreground || !replaces(o, root) || v.hides(o, nil) {
			continue
		}
		// Once may be a cache that showed the child's deletion before the resource's.
		if _, knew := c.knew[root]; knew || replaces(o.Predecessor, root) || o.Born-root.Deletion.At > v.Header.Quiet {
			c.remade[root] = o
		}
	}
}

// replaces reports whether o has the name of a child that went with its resource.
func replaces(o, root *graph.Object) bool {
	return o.Predecessor != nil && o.Predecessor.Deletion != nil && o.Predecessor.Deletion.Version > root.Deletion.Version
}

func (*cleansUp) judged(v view) bool { return v.HasHadResources() }

func (c *cleansUp) broken(v view) []violation {
	violations := leftovers(v)
	for _, root := range slices.SortedFunc(maps.Keys(c.remade), func(a, b *graph.Object) int { return graph.CompareRefs(a.Ref, b.Ref) }) {
		o := c.remade[root]
		violations = append(violations, violation{
			reason: "Recreated", object: root.Ref, at: o.Born, step: &root.Deletion.Step, story: setting(nil),
			message: fmt.Sprintf("operator %s made %s again while %s was being deleted", o.Creator.Operator, o.Ref, root.Ref),
			facts:   []string{fmt.Sprintf("%s was deleted in the foreground at %s, and %s made again at %s", root.Ref, graph.Clock(root.Deletion.At), o.Ref, graph.Clock(o.Born))},
		})
	}
	return violations
}

func leftovers(v view) []violation {
	twins := twinsOf(v)
	left, roots := map[*graph.Object][]*graph.Object{}, graph.Set{}
	for o := range v.Live() {
		if root := twins.madeFor(v, o); root != nil && mustGo(v, o, root) && !keptOnPurpose(v, o, root) {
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

// keep is a policy that says so.
var keep = regexp.MustCompile(`(?i)^(keep|retain|preserve|orphan)$`)

// keptOnPurpose reports whether what has no owner is meant to outlive its resource. The
// credentials to data that stays are.
func keptOnPurpose(v view, o, root *graph.Object) (kept bool) {
	top := unowned(v, o)
	if top == nil {
		return false
	}
	field.Walk(field.Schema{}, map[string]any{"own": top.State["metadata"], "spec": root.LastState["spec"]}, func(path field.Path, value any) {
		text, _ := value.(string)
		kept = kept || keep.MatchString(text) || (text == "true" || value == true) && slices.ContainsFunc(graph.Words(path.Leaf()), keep.MatchString) &&
			!strings.Contains(squash(path.Leaf()), "keepalive")
	})
	return kept || top.Disowned || top.Is("Secret") && slices.ContainsFunc(v.Live().Sorted(), func(pvc *graph.Object) bool {
		return pvc.Is("PersistentVolumeClaim") && pvc.Deletion == nil && v.Root(pvc) == root
	})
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
		} else if parent != nil && !parent.Gone {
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
		return fmt.Sprintf("%s has no owner reference: %s made it at %s, for %s", o.Ref, o.Creator, graph.Clock(o.Born), root)
	case o.Namespace == "" && root.Namespace != "":
		return fmt.Sprintf("%s is cluster-scoped, so the garbage collector does not follow its reference to %s", o.Ref, v.Parent(o).Ref)
	}
	return fmt.Sprintf("%s, made at %s, is owned by %s, which is gone", o.Ref, graph.Clock(o.Born), v.Parent(o).Ref)
}
