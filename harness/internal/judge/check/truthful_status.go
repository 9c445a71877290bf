package check

import (
	"fmt"
	"maps"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/explain"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// truthfulStatus promises that a status names nothing that is gone, and is not
// Ready while what it stands for is not.
type truthfulStatus struct{}

func (truthfulStatus) broken(v view) []violation {
	return slices.Concat(staleUIDs(v), readyOverUnready(v), readyWithoutPods(v))
}

func (truthfulStatus) judged(v view) bool {
	return slices.ContainsFunc(v.Resources().Sorted(), func(o *graph.Object) bool { return o.SaysReady() != nil || len(o.Mentions) > 0 })
}

// answersFor reports whether an operator is still to keep a resource's status true.
func answersFor(v view, resource *graph.Object) bool {
	return resource.Deletion == nil && !v.Abandoned(resource)
}

func saysReady(v view, resource *graph.Object) field.Path {
	if path := resource.SaysReady(); path != nil && answersFor(v, resource) && !v.hides(resource, path) {
		return path
	}
	return nil
}

func staleUIDs(v view) []violation {
	var violations []violation
	for _, resource := range v.Resources().Sorted() {
		found := violation{reason: "StaleUID", object: resource.Ref, story: about(resource.Ref)}
		for _, mention := range resource.Mentions {
			o := v.ByUID(mention.UID)
			if o == nil || !o.Gone || o.Completed || !answersFor(v, resource) || v.hides(resource, mention.Path) || v.except.Hide(o.Ref, nil) {
				continue
			}
			if found.message == "" {
				found.message = fmt.Sprintf("the status of %s holds the UID of %s, which is gone", resource.Ref, o.Ref)
				found.facts = []string{fmt.Sprintf("%s is %s, the UID of %s, which was deleted at %s%s", mention.Path, mention.UID, o.Ref, graph.Clock(o.Deletion.At), explain.Deleter(o))}
				found.since = o.Deletion.At
			}
			found.related = append(found.related, o.Ref)
		}
		if found.message != "" {
			violations = append(violations, found)
		}
	}
	return violations
}

func readyOverUnready(v view) []violation {
	var violations []violation
	stuck, roots := unready(v)
	for _, root := range roots {
		// Pods that are old or on their way out still serve, or need not.
		i := slices.IndexFunc(stuck[root], func(o *graph.Object) bool {
			return o != root && slices.Contains([]string{graph.PodsMissing, graph.PodNotReady, graph.PodFailed, graph.ClaimPending, graph.NoAddress}, o.Flaw.Reason) ||
				o != root && o.Custom && o.Flaw.Reason == graph.NotReady
		})
		if path := saysReady(v, root); path != nil && i >= 0 {
			child := stuck[root][i]
			violations = append(violations, violation{
				reason: "ReadyOverUnready", object: root.Ref, since: child.Flaw.Since, story: about(root.Ref),
				message: fmt.Sprintf("%s says that it is Ready, but %s %s", root.Ref, child.Ref, child.Flaw.Text),
				facts:   []string{fmt.Sprintf("%s says Ready, and %s has not been since %s", path, child.Ref, graph.Clock(child.Flaw.Since))},
			})
		}
	}
	return violations
}

// readyWithoutPods finds a resource whose pods were all taken away behind its
// operator's back. No child is unready then, because there is none.
func readyWithoutPods(v view) []violation {
	if slices.ContainsFunc(v.Operators, func(op *activity.Operator) bool { return op.Unproxied }) {
		return nil
	}
	bereft := map[*graph.Object]violation{}
	for _, lost := range v.Lost().Sorted() {
		root := v.Root(lost)
		if root == nil || saysReady(v, root) == nil || v.hides(lost, nil) {
			continue
		}
		found := violation{reason: "ReadyWithoutPods", object: root.Ref, related: []history.Ref{lost.Ref}, story: about(root.Ref),
			message: fmt.Sprintf("%s says that it is Ready, but has no pod left", root.Ref)}
		var by graph.Writer
		if lost.Deletion != nil {
			by, found.since = lost.Deletion.By, lost.Deletion.At
			found.facts = []string{fmt.Sprintf("%s was deleted at %s%s, and nothing has replaced it", lost.Ref, graph.Clock(found.since), explain.Deleter(lost))}
		} else {
			scale := lost.Scales[len(lost.Scales)-1]
			by, found.since = scale.By(), scale.At
			found.facts = []string{fmt.Sprintf("%s was scaled to 0 at %s, not by the operator", lost.Ref, graph.Clock(found.since))}
		}
		if !by.Known() && found.since > root.SpecChanged && !v.Parent(lost).IsWorkload() {
			bereft[root] = found
		}
	}
	if len(bereft) == 0 {
		return nil
	}
	for o := range v.Live() {
		if o.Is("Pod") || o.IsWorkload() && o.Flaw != nil {
			delete(bereft, v.Root(o))
		}
	}
	return slices.SortedFunc(maps.Values(bereft), func(a, b violation) int { return graph.CompareRefs(a.object, b.object) })
}
