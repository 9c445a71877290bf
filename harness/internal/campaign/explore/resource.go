package explore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/campaign/explore/mutate"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// opening is the first steps of a scenario, up to the end of a row of applies that
// creates resources. The plans for those go on from there, so that no later step
// expects what a plan has changed.
type opening struct {
	*reference
	title string
	// first is the first of those applies, and end the step after the last.
	first, end int
	// creation is how long its resources take to settle.
	creation time.Duration
}

// resource is a custom resource that a step creates, and an operator works on.
type resource struct {
	*opening
	survey
	// object is the resource in the first reference run, and trace that run.
	object *graph.Object
	trace  *trace
	step   int
	// alone means that its opening creates no other.
	alone bool
	// omitted says which plans it does not get, and why.
	omitted []string
}

func (e *explorer) planForResources(ctx context.Context, s *subject, whole *reference) ([]plan, error) {
	kinds := slices.DeleteFunc([]Kind{Spec, Lifecycle, Operands}, func(kind Kind) bool { return !e.wants(kind) })
	if len(kinds) > 0 {
		e.count.Omitted = append(e.count.Omitted, omittedForSuites(whole.steps)...)
	}
	var plans []plan
	for first, end := 0, 1; len(kinds) > 0 && first < len(whole.steps); first, end = end, end+1 {
		if whole.steps[first].Apply == nil || !plannable(whole.steps, first) {
			continue
		}
		for end < len(whole.steps) && whole.steps[end].Apply != nil {
			end++
		}
		resources, err := e.open(ctx, s, whole, &opening{title: "the first " + strconv.Itoa(end) + " steps", first: first, end: end})
		if err != nil {
			return nil, err
		}
		for _, r := range resources {
			for _, kind := range kinds {
				for _, p := range resourcePlanners[kind](r) {
					plans = append(plans, r.own(kind, p))
				}
			}
			e.count.Omitted = append(e.count.Omitted, r.omitted...)
		}
	}
	return plans, nil
}

func (r *resource) own(kind Kind, p plan) plan {
	p.kind, p.resource, p.title = kind, r, r.object.String()+" "+p.title
	return p
}

// open learns from an opening by itself, and returns the resources that it creates.
func (e *explorer) open(ctx context.Context, s *subject, whole *reference, o *opening) ([]*resource, error) {
	resources := o.resourcesIn(whole.traces[0])
	if len(resources) == 0 {
		return nil, nil
	}
	jobs := s.referenceJobs(e.session.Seed)
	var alike *reference
	if !slices.ContainsFunc(whole.steps[o.end:], func(s scenario.Step) bool { return s.Settle == nil || s.Settle.For > 0 }) {
		jobs, alike = jobs[:1], whole // only the survey is left to do
	}
	for i := range jobs {
		jobs[i].Edit = plan{apply: func(steps []scenario.Step, _ string) []scenario.Step { return o.created(steps) }}.edit
	}
	var surveyed error
	jobs[0].Inspect = func(ctx context.Context, admin *rest.Config, namespace string) {
		surveyed = e.surveyAll(ctx, s, admin, namespace, resources)
	}
	learnt, unclean, err := e.refer(ctx, s, o.title, jobs, o.created(s.bound.Steps), alike)
	if unclean != nil {
		e.count.Omitted = append(e.count.Omitted, fmt.Sprintf("only faults for %s: %s of %s do not pass by themselves: %s", resources[0].object.Ref, o.title, s.ID, unclean.Message))
	}
	if learnt == nil || surveyed != nil {
		return nil, cmp.Or(err, surveyed)
	}
	o.reference = learnt
	t := learnt.traces[0]
	for _, edit := range t.edits {
		if t.world.Root(edit.Object) != nil {
			o.creation = max(o.creation, edit.At-t.began[o.first])
		}
	}
	for _, r := range resources {
		ref := r.object.Ref
		ref.Namespace = inNamespace(whole.traces[0].portable(ref.Namespace), t.world.Header.Namespace)
		r.object, r.trace, r.alone = t.world.Get(ref), t, len(resources) == 1
	}
	return slices.DeleteFunc(resources, func(r *resource) bool { return r.object == nil }), nil
}

func (o *opening) resourcesIn(t *trace) []*resource {
	var resources []*resource
	for i := o.first; i < o.end; i++ {
		for _, ref := range t.written[i] {
			object := t.world.Find(ref)
			if object == nil || !object.Custom || t.portable(ref.Name) != ref.Name || t.wroteBefore(i, ref) {
				continue
			}
			if slices.ContainsFunc(t.edits, func(e *edit) bool { return e.Writer.Known() && root(t, e.Object) == ref }) {
				resources = append(resources, &resource{opening: o, object: object, step: i})
			}
		}
	}
	return resources
}

func root(t *trace, o *graph.Object) history.Ref {
	if root := t.world.Root(o); root != nil {
		return root.Ref
	}
	return history.Ref{}
}

func (t *trace) wroteBefore(step int, ref history.Ref) bool {
	for i := range step {
		if slices.Contains(t.written[i], ref) {
			return true
		}
	}
	return false
}

// applied are the opening's steps, as a new list. Its invariants stay out: a plan is free to break them.
func (o *opening) applied(steps []scenario.Step, more ...scenario.Step) []scenario.Step {
	steps = slices.DeleteFunc(slices.Clone(steps[:o.end]), func(s scenario.Step) bool { return s.Always != nil })
	return append(steps, more...)
}

// created is applied and a settle.
func (o *opening) created(steps []scenario.Step, more ...scenario.Step) []scenario.Step {
	return append(o.applied(steps, settleStep()), more...)
}

// createdAs is applied, with another step in place of the one that creates the resource.
func (r *resource) createdAs(steps []scenario.Step, creation scenario.Step, more ...scenario.Step) []scenario.Step {
	steps = slices.Clone(steps)
	steps[r.step] = creation
	return r.applied(steps, more...)
}

// apply is the resource's own step again, with changes. Whatever an earlier apply
// set and this one does not is thereby removed.
func (r *resource) apply(steps []scenario.Step, changes ...mutate.Change) scenario.Step {
	step := scenario.Step{Apply: steps[r.step].Apply}
	if len(changes) > 0 {
		step.With = &scenario.Overlay{Object: r.object.String(), JSON: mutate.Patch(r.sample, changes...)}
	}
	return step
}

// named is the resource's own step, with another name for it.
func (r *resource) named(steps []scenario.Step, name string) scenario.Step {
	step := r.apply(steps)
	step.With = &scenario.Overlay{Object: r.object.String(), Merge: scenario.Object{"metadata": scenario.Object{"name": name}}}
	return step
}

// selection picks an object of the first reference run in another run.
func (r *resource) selection(ref history.Ref, namespace string) scenario.Selection {
	kind := strings.TrimSuffix(ref.Kind+"."+ref.Group, ".")
	selection := scenario.Selection{Objects: kind}
	if ref.Name != "" {
		selection = scenario.Selection{Object: kind + "/" + inNamespace(r.trace.portable(ref.Name), namespace)}
	}
	if ref.Namespace != r.trace.world.Header.Namespace {
		selection.Namespace = inNamespace(r.trace.portable(ref.Namespace), namespace)
	}
	return selection
}

// children are the objects under the resource that an operator made, under the same name in every run.
func (r *resource) children() []*graph.Object {
	return slices.DeleteFunc(r.trace.world.Live().Sorted(), func(o *graph.Object) bool {
		return o == r.object || r.trace.world.Root(o) != r.object || !o.Creator.Known() || r.name(r.trace, o.Name) == ""
	})
}

// workloads are the children that run a number of pods.
func (r *resource) workloads() []*graph.Object {
	return slices.DeleteFunc(r.children(), func(o *graph.Object) bool {
		return !o.Is("Deployment", "StatefulSet", "ReplicaSet") || o.State.Int("spec", "replicas") == 0
	})
}

// patience is how long a step of a plan waits for what need not happen.
func (o *opening) patience() time.Duration { return (2*o.creation + 5*time.Second).Round(time.Second) }

// lenient lets the operator work on a spec that may not work.
func (o *opening) lenient() scenario.Step {
	return disturbing(scenario.Step{Settle: &scenario.Settle{Lenient: true, Within: o.patience()}})
}

// given begins the name of a step that waits for what a plan needs. If that fails, the plan has tested nothing.
const given = "given that "

func (o *opening) given(what string, condition scenario.Condition) scenario.Step {
	return scenario.Step{Name: given + what, Expect: &scenario.Expect{Condition: condition, Within: o.patience()}}
}

func disturbing(step scenario.Step) scenario.Step {
	step.Disturbs = true
	return step
}

func (r *resource) omit(plans, why string) {
	r.omitted = append(r.omitted, fmt.Sprintf("no %s for %s: %s", plans, r.object.Ref, why))
}
