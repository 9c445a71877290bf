package explore

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/seatrial/seatrial/harness/internal/campaign/explore/mutate"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/endstate"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

const (
	// troubleLasts is long enough for a probe or a reconcile to meet the trouble.
	troubleLasts = 3 * time.Second
	// mostGroups bounds the groups of like pods that get plans.
	mostGroups = 4
)

// trouble is what can happen to one of some pods.
type trouble struct {
	name  string
	lasts bool
	fault func(pods scenario.Selection) scenario.Fault
}

var (
	unready  = trouble{"unready", true, chaos("PodChaos", "pod-failure")}
	cutOff   = trouble{"cut off", true, chaos("NetworkChaos", "partition")}
	troubles = []trouble{
		{"killed", false, chaos("PodChaos", "pod-kill")}, unready, cutOff,
		{"hung with its node", true, onNode("pause")}, {"evicted by a drain", true, onNode("drain")},
	}
)

func chaos(kind, action string) func(scenario.Selection) scenario.Fault {
	return func(pods scenario.Selection) scenario.Fault {
		labels := scenario.Object{}
		for key, value := range pods.Labels {
			labels[key] = value
		}
		selector := scenario.Object{"labelSelectors": labels}
		if pods.Namespace != "" {
			selector["namespaces"] = []any{pods.Namespace}
		}
		return scenario.Fault{Chaos: &scenario.Apply{Inline: scenario.Object{
			"apiVersion": "chaos-mesh.org/v1alpha1", "kind": kind, "spec": scenario.Object{"action": action, "mode": "one", "selector": selector},
		}}}
	}
}

func onNode(action string) func(scenario.Selection) scenario.Fault {
	return func(pods scenario.Selection) scenario.Fault {
		return scenario.Fault{Node: &scenario.NodeFault{Action: action, Hosting: pods}}
	}
}

func (t trouble) steps(pods scenario.Selection) []scenario.Step {
	fault := t.fault(pods)
	if !t.lasts {
		return []scenario.Step{faultStep(fault)}
	}
	fault.For = troubleLasts
	return []scenario.Step{faultStep(fault), disturbing(scenario.Step{Settle: &scenario.Settle{For: troubleLasts}})}
}

// group is pods that are alike.
type group struct {
	// owner is their workload, or the resource for pods that the operator makes itself.
	owner     *graph.Object
	namespace string
	labels    map[string]string
}

// pods are those under the resource that are meant to keep running.
func (r *resource) pods() []*graph.Object {
	w := r.trace.world
	return slices.DeleteFunc(w.Live().Sorted(), func(o *graph.Object) bool {
		return !o.Is("Pod") || o.Finished() || o.Deletion != nil || w.Root(o) != r.object || w.Parent(o).Is("Job")
	})
}

func (r *resource) groups() []group {
	var groups []group
	for _, pod := range r.pods() {
		owner := r.trace.world.Parent(pod)
		if above := r.trace.world.Parent(owner); above != nil && above.Is("Deployment") {
			owner = above
		}
		labels := maps.Clone(pod.Labels)
		maps.DeleteFunc(labels, func(key, value string) bool { return !r.steadyLabel(key, value) })
		if len(labels) > 0 && !slices.ContainsFunc(groups, func(g group) bool { return g.owner == owner && (owner.IsWorkload() || maps.Equal(g.labels, labels)) }) {
			groups = append(groups, group{owner, pod.Namespace, labels})
		}
	}
	return groups[:min(len(groups), mostGroups)]
}

// steadyLabel reports whether pods have a label in every run, and after a rollout too.
func (r *resource) steadyLabel(key, value string) bool {
	if strings.HasSuffix(key, "hash") || key == appsv1.StatefulSetPodNameLabel || key == appsv1.PodIndexLabel {
		return false
	}
	return !slices.ContainsFunc(r.traces, func(t *trace) bool {
		return !slices.ContainsFunc(t.world.Live().Sorted(), func(o *graph.Object) bool { return o.Is("Pod") && o.Labels[key] == value })
	})
}

func (r *resource) podsOf(g group, namespace string) scenario.Selection {
	pods := r.selection(history.Ref{Kind: "Pod", Namespace: g.namespace}, namespace)
	pods.Labels = g.labels
	return pods
}

// planOperands plans each trouble for each group of pods, at each stage.
func planOperands(r *resource) []plan {
	// Which member leads, and what a new one is called, may differ afterwards.
	checks := map[string]scenario.CheckConfig{endstate.SameEndState: {Except: []scenario.Exception{
		{Object: r.object.Kind, Field: "status"}, {Object: "Pod"}, {Object: "PersistentVolumeClaim"}, {Object: "Job"},
	}}}
	var plans []plan
	ro, rolls := r.rollout()
	groups := r.groups()
	if len(groups) == 0 {
		r.omit("operands plans", "it has no pods that labels can pick")
	}
	for i, g := range groups {
		pod := "a pod"
		if g.owner != r.object && r.name(r.trace, g.owner.Name) != "" {
			pod += " of " + r.trace.portable(g.owner.String())
		} else if i > 0 {
			pod += fmt.Sprintf(" of group %d", i+1)
		}
		for _, t := range troubles {
			add := func(stage, reference string, odds int, before func([]scenario.Step, string) []scenario.Step) {
				plans = append(plans, plan{
					title: words("with", pod, t.name, stage), covers: []string{words(r.object.Kind, "with a pod", t.name, stage)},
					odds: odds - i, reference: reference, checks: checks, excuse: firstOf(memberReplaced, refusedByKubernetes),
					apply: func(steps []scenario.Step, namespace string) []scenario.Step {
						return append(before(steps, namespace), t.steps(r.podsOf(g, namespace))...)
					},
				})
			}
			add("at rest", r.title, oddsOperand, func(steps []scenario.Step, _ string) []scenario.Step { return r.created(steps) })
			add("as it starts", r.title, oddsOperand-1, func(steps []scenario.Step, namespace string) []scenario.Step {
				return r.applied(steps, r.given("a pod runs", scenario.Condition{Selection: r.podsOf(g, namespace), CEL: "items.exists(p, p.status.phase == 'Running')"}))
			})
			if !rolls || g.owner != ro.workload {
				continue
			}
			during := func(reached func(rollout, string) scenario.Step) func([]scenario.Step, string) []scenario.Step {
				return func(steps []scenario.Step, namespace string) []scenario.Step {
					return r.created(steps, r.apply(steps, ro.change), reached(ro, namespace))
				}
			}
			add("as a rollout begins", r.object.String()+" rolled", oddsOperand-1, during(r.begun))
			add("halfway through a rollout", r.object.String()+" rolled", oddsOperand-2, during(r.halfway))
		}
	}
	if len(groups) > 0 {
		plans = append(plans, planStalls(r, groups[0], checks)...)
	}
	return plans
}

// planStalls plans that a twin is created while a pod of the resource is in trouble.
func planStalls(r *resource, g group, checks map[string]scenario.CheckConfig) []plan {
	children := slices.DeleteFunc(append(r.workloads(), r.children()...), func(o *graph.Object) bool { return !strings.Contains(o.Name, r.object.Name) })
	if r.renaming() != "" || len(children) == 0 {
		return nil
	}
	child := children[0].Ref
	child.Name = strings.Replace(child.Name, r.object.Name, r.twinName(), 1)
	var plans []plan
	for _, t := range []trouble{unready, cutOff} {
		title := "with a pod " + t.name + " while a twin is created"
		plans = append(plans, plan{
			title: title, covers: []string{r.object.Kind + " " + title}, odds: oddsOperand + 1,
			reference: r.object.String() + " and a twin", checks: checks, excuse: memberReplaced,
			apply: func(steps []scenario.Step, namespace string) []scenario.Step {
				// The annotation has the operator look at the resource, and so meet the trouble.
				poke := scenario.Patch{Selection: r.selection(r.object.Ref, namespace), Merge: scenario.Object{"metadata": scenario.Object{"annotations": scenario.Object{mutate.Key: "now"}}}}
				served := scenario.Expect{Condition: scenario.Condition{Selection: r.selection(child, namespace)}}
				return r.created(steps, faultStep(t.fault(r.podsOf(g, namespace))), scenario.Step{Patch: &poke}, r.named(steps, r.twinName()),
					scenario.Step{Name: "the twin is not held up", Expect: &served}, scenario.Step{Heal: disturbance})
			},
		})
	}
	return plans
}
