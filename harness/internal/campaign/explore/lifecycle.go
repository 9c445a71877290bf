package explore

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/seatrial/seatrial/harness/internal/campaign/explore/mutate"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// planLifecycle plans the ways in which a resource comes and goes.
func planLifecycle(r *resource) []plan {
	plans := slices.Concat(planDeletions(r), planNamespaces(r), planTwin(r), planLongName(r), planMidRollout(r))
	for i, p := range plans {
		plans[i].odds, plans[i].covers, plans[i].reference = oddsLifecycle, []string{r.object.Kind + " " + p.title}, r.title
	}
	return plans
}

func (r *resource) deletion(ref history.Ref, namespace string, propagation metav1.DeletionPropagation) scenario.Step {
	return disturbing(scenario.Step{Delete: &scenario.Delete{Selection: r.selection(ref, namespace), Propagation: propagation}})
}

func planDeletions(r *resource) []plan {
	if !r.alone {
		r.omit("deletions", "the resources that are created with it may need it")
		return nil
	}
	deleted := func(title string, propagation metav1.DeletionPropagation) plan {
		return plan{title: title, uncompared: true, apply: func(steps []scenario.Step, namespace string) []scenario.Step {
			return r.created(steps, r.deletion(r.object.Ref, namespace, propagation))
		}}
	}
	plans := []plan{
		deleted("deleted in the foreground", metav1.DeletePropagationForeground),
		deleted("deleted, leaving orphans", metav1.DeletePropagationOrphan),
		{title: "deleted, and created again at once", excuse: refusedByStatus, apply: func(steps []scenario.Step, namespace string) []scenario.Step {
			return r.created(steps, r.deletion(r.object.Ref, namespace, ""), disturbing(r.apply(steps)))
		}},
	}
	if children := r.children(); len(children) > 0 {
		first := slices.MinFunc(children, func(a, b *graph.Object) int { return cmp.Compare(a.BornVersion, b.BornVersion) })
		plans = append(plans, plan{title: "deleted while it is being created", uncompared: true, apply: func(steps []scenario.Step, namespace string) []scenario.Step {
			return r.applied(steps, r.given("the operator has begun", scenario.Condition{Selection: r.selection(first.Ref, namespace)}), r.deletion(r.object.Ref, namespace, ""))
		}})
	}
	return plans
}

// planNamespaces plans a twin in another namespace, and the deletion of a namespace
// that holds a resource and nothing of the operator's.
func planNamespaces(r *resource) []plan {
	w := r.trace.world
	if r.object.Namespace == "" {
		return nil
	}
	const deletedWith = "deleted with its namespace"
	remove := func(ref history.Ref, namespace string) []scenario.Step {
		selection := r.selection(ref, namespace)
		// The namespace itself lingers for as long as Kubernetes likes.
		space := scenario.Delete{Selection: scenario.Selection{Object: "Namespace/" + cmp.Or(selection.Namespace, namespace)}, Wait: new(false)}
		gone := scenario.Expect{Condition: scenario.Condition{Selection: selection, Absent: true}}
		return []scenario.Step{disturbing(scenario.Step{Delete: &space}), disturbing(scenario.Step{Expect: &gone})}
	}
	if !r.trace.watchedEverywhere[r.object.Resource] {
		r.omit("twin in another namespace", "the operator watches only some namespaces")
		if r.object.Namespace != w.Header.Namespace || r.hostsOperator() {
			r.omit("deletion of its namespace", "more than the resource lives there")
			return nil
		}
		return []plan{{title: deletedWith, uncompared: true, apply: func(steps []scenario.Step, namespace string) []scenario.Step {
			return r.created(steps, remove(r.object.Ref, namespace)...)
		}}}
	}
	twin := r.object.Ref
	twin.Namespace = w.Header.Namespace + "-twin"
	elsewhere := func(steps []scenario.Step, namespace string, then ...scenario.Step) []scenario.Step {
		var twins []scenario.Step
		for i, step := range steps[:r.end] {
			// What the steps have put beside the resource comes along.
			if step.Apply != nil && step.With == nil && !slices.ContainsFunc(r.trace.written[i], func(ref history.Ref) bool { return ref.Namespace != r.object.Namespace && ref.Namespace != "" }) {
				moved := scenario.Overlay{Merge: scenario.Object{"metadata": scenario.Object{"namespace": namespace + "-twin"}}}
				twins = append(twins, disturbing(scenario.Step{Apply: step.Apply, With: &moved}))
			}
		}
		// It may lack what the install has put beside the first, so only that one must work.
		return r.created(steps, slices.Concat(twins, []scenario.Step{r.lenient()}, then)...)
	}
	plans := []plan{{title: "with a twin in another namespace, which is " + deletedWith, excuse: neverWorked, apply: func(steps []scenario.Step, namespace string) []scenario.Step {
		return elsewhere(steps, namespace, remove(twin, namespace)...)
	}}}
	if r.alone {
		plans = append(plans, plan{title: "with a twin in another namespace", excuse: firstOf(twinHindered, refusedByStatus), apply: func(steps []scenario.Step, namespace string) []scenario.Step {
			return elsewhere(steps, namespace, disturbing(settleStep()), r.deletion(twin, namespace, ""))
		}})
	}
	return plans
}

func (r *resource) hostsOperator() bool {
	w := r.trace.world
	return slices.ContainsFunc(w.Live().Sorted(), func(o *graph.Object) bool {
		return o.Namespace == r.object.Namespace && (o.IsLock() || len(w.Installers(o.Ref)) > 0)
	})
}

// twinName is no longer than the resource's name, and no part of it.
func (r *resource) twinName() string {
	if name := "twin"[:min(4, len(r.object.Name))]; !strings.HasPrefix(r.object.Name, name) {
		return name
	}
	return "other"
}

// renaming says why the resource would not work under another name, if it would not.
func (r *resource) renaming() string {
	children := r.children()
	if !r.alone {
		return "the resources that are created with it may refer to it"
	}
	if !slices.ContainsFunc(children, func(o *graph.Object) bool { return strings.Contains(o.Name, r.object.Name) }) {
		return "no child is named after it"
	}
	var why string
	field.Walk(field.Schema{}, graph.Fields(r.sample).Map("spec"), func(path field.Path, value any) {
		if value == r.object.Name && path.Through("labels", "matchLabels", "selector") || slices.ContainsFunc(children, func(o *graph.Object) bool { return value == o.Name && !path.Through("containers") }) {
			why = fmt.Sprintf("spec.%s names what is its own", path)
		}
	})
	return why
}

func planTwin(r *resource) []plan {
	if why := r.renaming(); why != "" {
		r.omit("other names", why)
		return nil
	}
	twin := r.object.Ref
	twin.Name = r.twinName()
	return []plan{{title: "with a twin under another name", excuse: firstOf(twinHindered, refusedByStatus), apply: func(steps []scenario.Step, namespace string) []scenario.Step {
		return r.created(steps, disturbing(r.named(steps, twin.Name)), disturbing(settleStep()), r.deletion(twin, namespace, ""))
	}}}
}

// planLongName plans the longest name with which the API server accepts the
// resource, and the children that the operator names or labels after it.
func planLongName(r *resource) []plan {
	length := r.longestName
	for _, child := range r.children() {
		limited := slices.Collect(maps.Values(child.Labels))
		if child.Is("Service", "StatefulSet", "Job") {
			limited = append(limited, child.Name)
		}
		for _, text := range limited {
			if strings.Contains(text, r.object.Name) {
				length = min(length, validation.LabelValueMaxLength-len(text)+len(r.object.Name))
			}
		}
	}
	if r.renaming() != "" || length <= len(r.object.Name) {
		return nil
	}
	return []plan{{
		title: fmt.Sprintf("with a name of %d characters", length), uncompared: true, excuse: firstOf(anyRejection, refusedByStatus),
		apply: func(steps []scenario.Step, _ string) []scenario.Step {
			return r.createdAs(steps, r.named(steps, padded(r.object.Name, length)))
		},
	}}
}

// rolling are the fields whose change makes new pods, the surest first.
var rolling = []*regexp.Regexp{
	regexp.MustCompile(`(?i)env(vars)? extended$`), regexp.MustCompile(`(?i)resource(s|requirements)\.requests\.cpu=`),
	regexp.MustCompile(`tolerations extended$`), regexp.MustCompile(`\.pod(Annotations|Labels)\..*=`),
	regexp.MustCompile(`(?i)pullsecrets extended$`), regexp.MustCompile(`(?i)loglevel=`),
}

func rolls(c mutate.Change) bool {
	return c.Nature == mutate.Plain && slices.ContainsFunc(rolling, func(field *regexp.Regexp) bool { return field.MatchString(c.String()) })
}

// rollout is a change that should replace the pods of a workload.
type rollout struct {
	change   mutate.Change
	workload *graph.Object
}

// rollout guesses. A plan finds out if the guess is wrong, and has then tested nothing.
func (r *resource) rollout() (rollout, bool) {
	workloads := slices.DeleteFunc(r.workloads(), func(o *graph.Object) bool { return o.Is("ReplicaSet") })
	var best rollout
	bestRank := math.MaxInt
	for _, c := range r.changes {
		place := slices.IndexFunc(rolling, func(field *regexp.Regexp) bool { return field.MatchString(c.String()) })
		// The nearer to the top of the spec, the likelier it is about the main pods.
		depth := strings.Count(strings.Split(strings.TrimSuffix(c.Field(), ".requests.cpu"), "."+mutate.Key)[0], ".")
		if rank := depth*len(rolling) + place; rolls(c) && len(workloads) > 0 && rank < bestRank {
			best, bestRank = rollout{c, workloads[0]}, rank
		}
	}
	return best, best.workload != nil
}

// begun holds once the workload has the change, and halfway once a pod has it too.
func (r *resource) begun(ro rollout, namespace string) scenario.Step {
	cel := fmt.Sprintf("self.metadata.generation != %d", ro.workload.State.Int("metadata", "generation"))
	return r.given("the rollout has begun", scenario.Condition{Selection: r.selection(ro.workload.Ref, namespace), CEL: cel})
}

func (r *resource) halfway(ro rollout, namespace string) scenario.Step {
	cel := fmt.Sprintf("self.status.observedGeneration != %d && self.status.?updatedReplicas.orValue(0) > 0", ro.workload.State.Int("metadata", "generation"))
	return r.given("a pod has been replaced", scenario.Condition{Selection: r.selection(ro.workload.Ref, namespace), CEL: cel})
}

func planMidRollout(r *resource) []plan {
	ro, found := r.rollout()
	if !found {
		r.omit("change in the middle of a rollout", "no field is known to replace the pods of a workload")
		return nil
	}
	var plans []plan
	for _, stage := range []struct {
		name    string
		reached func(rollout, string) scenario.Step
	}{{"as a rollout begins", r.begun}, {"halfway through a rollout", r.halfway}} {
		plans = append(plans, plan{title: "changed back " + stage.name, excuse: firstOf(refusedByStatus, refusedByKubernetes), apply: func(steps []scenario.Step, namespace string) []scenario.Step {
			return r.created(steps, disturbing(r.apply(steps, ro.change)), disturbing(stage.reached(ro, namespace)), disturbing(r.apply(steps)))
		}})
	}
	return plans
}
