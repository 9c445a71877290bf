package check

import (
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/explain"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// converges promises that each custom resource, and all under it, gets ready, and that
// errors about it stop.
type converges struct{}

func (converges) broken(v view) []violation {
	var violations []violation
	stuck, roots := unready(v)
	for _, root := range roots {
		first := stuck[root][0]
		found := violation{object: root.Ref, since: first.Flaw.Since, fallback: first.Flaw.Reason, story: about(root.Ref)}
		found.message = fmt.Sprintf("%s %s", first.Ref, first.Flaw.Text)
		if first != root {
			found.message = fmt.Sprintf("%s does not get ready: %s", root.Ref, found.message)
		}
		for _, o := range stuck[root] {
			found.related = append(found.related, o.Ref)
		}
		violations = append(violations, found)
	}
	for _, root := range failing(v) {
		if failure := v.Failing(root, v.now); stuck[root] == nil {
			stuck[root] = []*graph.Object{root}
			violations = append(violations, violation{
				object: root.Ref, since: failure.Since, fallback: explain.ReconcileFailing, story: about(root.Ref),
				message: fmt.Sprintf("the operator keeps reporting errors about %s", root.Ref),
			})
		}
	}
	for _, resource := range v.tracker.Unanswered() {
		if stuck[resource] == nil && neglected(v, resource) {
			violations = append(violations, violation{
				object: resource.Ref, since: resource.Born, fallback: graph.NotReady, story: about(resource.Ref),
				message: fmt.Sprintf("%s has no status, although others of its kind get one", resource.Ref),
			})
		}
	}
	return violations
}

func (converges) judged(v view) bool { return v.HasHadResources() }

// failing lists the resources about which errors keep coming, with no fault or step to account for that.
func failing(v view) []*graph.Object {
	found := graph.Set{}
	if !v.Faulted() && !slices.ContainsFunc(v.Operators, v.PermissionsRevoked) {
		for root := range v.Failures() {
			found.Put(root, v.Failing(root, v.now) != nil && !root.Gone && !v.hides(root, nil) && !v.expected(root) && !v.Abandoned(root) && !objects(root, v.Failures()[root].Text))
		}
	}
	return found.Sorted()
}

// objects reports whether a text refuses a change to a resource that goes on serving as it was.
func objects(resource *graph.Object, text string) bool {
	return resource.SpecChanged > resource.Born && Refuses(text) && resource.State.Serves()
}

// declined reports whether a resource's flaw is only that its operator has refused a change.
func declined(v view, o *graph.Object) (found bool) {
	if !o.Custom || o.Rule != nil || o.Deletion != nil {
		return false
	}
	field.Walk(field.Schema{}, o.State.Map("status"), func(_ field.Path, value any) { found = found || objects(o, fmt.Sprint(value)) })
	event, _ := v.Event(o)
	return found || event.At >= o.SpecChanged && objects(o, event.Reason+" "+event.Message)
}

// neglected reports whether a resource has been passed over. Nothing says that it
// must ever get a status, unless its like have got one from an operator.
func neglected(v view, resource *graph.Object) bool {
	return len(resource.State.Map("status")) == 0 && v.KindReports(resource) && !v.hides(resource, field.Of("status")) && !v.Abandoned(resource) &&
		slices.ContainsFunc(v.Operators, func(op *activity.Operator) bool { return op.Reads(resource) })
}

// unready lists the objects that hold up each top-level resource, those nearest
// to it first.
func unready(v view) (stuck map[*graph.Object][]*graph.Object, roots []*graph.Object) {
	stuck = map[*graph.Object][]*graph.Object{}
	depth, found := map[*graph.Object]int{}, graph.Set{}
	for _, o := range v.Unready().Sorted() {
		root := v.Root(o)
		if root == nil || root.Gone || !v.HoldsUp(o) || v.hides(o, o.Flaw.Field) || o.Custom && v.Abandoned(o) || v.expected(o) || declined(v, o) {
			continue
		}
		stuck[root], depth[o], found[root] = append(stuck[root], o), len(v.Lineage(o)), struct{}{}
	}
	for _, under := range stuck {
		slices.SortStableFunc(under, func(a, b *graph.Object) int { return depth[a] - depth[b] })
	}
	return stuck, found.Sorted()
}
