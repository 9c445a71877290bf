package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/explain"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// work is what operators are seen to have done for each resource. That nothing is
// unready is also true of an operator that does nothing, so a pass needs this too.
type work struct {
	// resources are those that no operator or installer made, in order.
	resources []*graph.Object
	done      map[*graph.Object]*done
	// loose are the objects that operators wrote, and that are under no resource.
	loose graph.Set
}

type done struct {
	// status means that its status was written, and result that it got more than an acknowledgement.
	status, result bool
	children       graph.Set
	// began is when an operator first wrote for it since its spec last changed.
	began time.Duration
	// settled means that it lived to see a settle end.
	settled bool
}

func newWork() *work { return &work{done: map[*graph.Object]*done{}, loose: graph.Set{}} }

func (k *work) of(resource *graph.Object) *done {
	if k.done[resource] == nil {
		k.done[resource] = &done{children: graph.Set{}}
		k.resources = append(k.resources, resource)
	}
	return k.done[resource]
}

func (k *work) observe(w *activity.World, record history.Record, news activity.News) {
	for _, edit := range news.Attributed {
		if root := w.Root(edit.Object); root != nil && k.of(root).began < root.SpecChanged {
			k.of(root).began = edit.At
		}
	}
	edits := news.Attributed
	if news.Edit != nil {
		edits = append(slices.Clip(edits), news.Edit)
	}
	for _, edit := range edits {
		o := edit.Object
		switch root := w.Root(o); {
		case root == o:
			d := k.of(o)
			// Watches of different kinds keep no order, so its first children may have come before it.
			if edit.Type == history.Added {
				for early := range k.loose {
					if w.Root(early) == o {
						d.children.Put(early, true)
					}
				}
			}
			for _, change := range statusWritten(edit) {
				if change.Path.Under("status") && !strings.Contains(strings.ToLower(change.Path.Leaf()), "generation") {
					d.status, d.result = true, d.result || slices.ContainsFunc(change.Scalars(), isResult)
				}
			}
		case root != nil:
			k.of(root).children.Put(o, true)
		case edit.Writer.Known() && !o.IsLock():
			k.loose.Put(o, true)
		}
	}
	if record.Mark != nil && record.Mark.Kind == history.Settled {
		for resource := range w.Resources() {
			if w.Root(resource) == resource {
				k.of(resource).settled = true
			}
		}
	}
}

// statusWritten allows for a watch that first shows a resource as its operator left it.
func statusWritten(edit *graph.Edit) []field.Change {
	if edit.Type == history.Added && edit.Manager != kube.Manager {
		return field.Diff(field.Schema{}, nil, map[string]any{"status": edit.Object.State["status"]})
	}
	return edit.Fields
}

// remark is a field that an operator writes whether or not it gets anything done.
var remark = regexp.MustCompile(`(?i:generation|message|reason|time|timestamp|attempts|retries|operatorVersion)$|[a-z]At$|^last[A-Z_]`)

func isResult(c field.Change) bool {
	return !c.Path.Through("conditions") && !remark.MatchString(c.Path.Leaf()) && !slices.Contains([]string{"<nil>", "", "0", "false"}, fmt.Sprint(c.New))
}

// judged lists the resources that need evidence.
func (k *work) judged(v view) []*graph.Object {
	return slices.DeleteFunc(slices.Clone(k.resources), func(o *graph.Object) bool {
		return o.Creator.Known() || len(v.Installers(o.Ref)) > 0 || v.Root(o) != o || o.Deletion != nil && !k.done[o].settled
	})
}

// direct says what shows that an operator did its work on a resource, if anything does.
func (k *work) direct(v view, o *graph.Object) string {
	var facts []string
	switch d := k.done[o]; {
	case o.Rule != nil && o.Rule.Holds:
		facts = append(facts, "is ready by the scenario's rule")
	case v.expected(o):
		facts = append(facts, o.Status.Text+", as the scenario expects")
	case o.Status.Tone != graph.Unknown && (d.status || o.Status.Tone != graph.Good):
		facts = append(facts, o.Status.Text)
	case d.result && o.Status.Field == nil:
		facts = append(facts, "has had its status written")
	}
	if n := len(k.done[o].children); n > 0 {
		facts = append(facts, fmt.Sprintf("has had %s made for it", count(n, "object")))
		if o.Status.Field != nil && len(facts) == 1 && o.Status.Tone == graph.Unknown {
			facts = append(facts, o.Status.Text+", which is neither good nor bad")
		}
	}
	if len(facts) > 0 {
		return strings.Join(facts, ", and ")
	}
	for _, written := range k.loose.Sorted() {
		if written.Changed > o.Born && (graph.Names(written.Name, o.Name) || o.State.Mentions(written.Name) || written.State.Mentions(o.Name) || shows(written, nil, o.State)) {
			return "shows in " + written.String() + ", which an operator wrote"
		}
	}
	return ""
}

// shows reports whether an object holds a value that is plainly from a resource's spec, and that base lacks.
func shows(written *graph.Object, base, resource graph.Fields) (found bool) {
	for _, whole := range field.Diff(field.Schema{}, map[string]any{"spec": base["spec"]}, map[string]any{"spec": resource["spec"]}) {
		for _, own := range whole.Scalars() {
			field.Walk(field.Schema{}, written.State, func(path field.Path, held any) {
				found = found || own.New != nil && asks(path) && copies(own.Path, own.New, path, held)
			})
		}
	}
	return found
}

// evidence is direct, or says why a resource needs no work of its own.
func (k *work) evidence(v view, o *graph.Object) string {
	if why := k.direct(v, o); why != "" {
		return why
	}
	if v.hides(o, nil) || v.Abandoned(o) {
		return "is not judged"
	}
	idle := len(v.Operators) == 0 && !v.Header.Shared
	if idle && v.Statusless(o) {
		return "has no status, and no operator is installed"
	}
	read := v.Header.Shared || slices.ContainsFunc(v.Operators, func(op *activity.Operator) bool { return op.Reads(o) || op.Unproxied })
	ours := slices.ContainsFunc(v.Operators, func(op *activity.Operator) bool { return op.ReadsGroup(o.Group) })
	for _, other := range k.resources {
		if other.Kind == o.Kind || k.direct(v, other) == "" {
			continue
		}
		switch {
		case other.State.Mentions(o.Name) && other.Name != o.Name, read && o.State.Mentions(other.Name), read && k.shapes(o, other):
			return "is configuration for " + other.String()
		case read && v.Statusless(o):
			return "is configuration: its kind has no status"
		case !read && !ours:
			return "is of an API group that no operator here serves"
		}
	}
	return ""
}

// shapes reports whether a child of another resource holds a value that o has, and that resource has not.
func (k *work) shapes(o, other *graph.Object) bool {
	return slices.ContainsFunc(k.done[other].children.Sorted(), func(child *graph.Object) bool {
		return child.Creator.Known() && shows(child, other.State, o.State)
	})
}

// lacking lists the resources on which no work is seen.
func (k *work) lacking(v view) []*graph.Object {
	return slices.DeleteFunc(k.judged(v), func(o *graph.Object) bool { return k.evidence(v, o) != "" })
}

// unworked words the doubt about such a resource.
func unworked(v view, o *graph.Object) violation {
	found := violation{reason: "NoEvidence", object: o.Ref, since: o.Born, cause: "NoEvidence " + o.Kind, story: setting(nil)}
	found.message = fmt.Sprintf("nothing shows that an operator worked on %s", o.Ref)
	found.facts = []string{fmt.Sprintf("it was created at %s, and has got no status and no child since", graph.Clock(o.Born))}
	if o.Status.Field != nil {
		found.facts = []string{fmt.Sprintf("it %s, a word that is neither good nor bad, and has got no child", o.Status.Text)}
	} else if len(o.State.Map("status")) > 0 {
		found.facts = []string{"its status shows no result, and no word that is good or bad; it has got no child"}
	}
	if !slices.ContainsFunc(v.Operators, func(op *activity.Operator) bool { return op.Reads(o) || op.Unproxied }) && !v.Header.Shared {
		found.facts = append(found.facts, "no operator has read or watched its kind: see that one is installed, with that kind turned on, for that namespace")
	}
	found.facts = append(found.facts, fmt.Sprintf("if that is as it should be, say what ready means for it: ready: {%s: EXPRESSION}", o.Kind))
	return found
}

// waitsOnStub doubts a resource that says nothing of itself, while a client keeps trying one of its stubs in vain.
func waitsOnStub(v view, o *graph.Object) (violation, bool) {
	call, _ := v.StubCalls(o)
	if o.Rule != nil || o.Status.Tone != graph.Unknown || v.hides(o, nil) || call.Unintelligible < activity.Insistent || call.At < o.SpecChanged {
		return violation{}, false
	}
	return violation{
		reason: explain.StubCannotAnswer, object: o.Ref, since: o.Born, cause: explain.StubCannotAnswer + " " + o.Kind, story: setting(nil),
		message: fmt.Sprintf("%s does not say that it is ready, and the stub in %s cannot answer the operator", o.Ref, call.Pod.Ref),
		facts: []string{
			fmt.Sprintf("%s (%d times, last at %s)", call.Text, call.Unintelligible, graph.Clock(call.At)), explain.StubCure,
			fmt.Sprintf("if it needs no answer, say what ready means for it: ready: {%s: EXPRESSION}", o.Kind),
		},
	}, true
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
