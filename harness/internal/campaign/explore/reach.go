package explore

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/harness/internal/campaign/explore/mutate"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// A field that is dropped at creation too leaves no difference between an updated
// resource and a fresh one. These plans look for the value in the child itself.

// podFields say, for a field with the name that Kubernetes gives it, how a pod p shows its change.
var podFields = []struct{ name, shows string }{
	{"affinity", `p.spec.?affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution.hasValue()`},
	{"env", `p.spec.containers.exists(c, c.?env.orValue([]).exists(e, e.name.startsWith('SEATRIAL_')))`},
	{"imagePullSecrets", `p.spec.?imagePullSecrets.orValue([]).exists(s, s.name == 'seatrial-one')`},
	{"nodeSelector", `'kubernetes.io/os' in p.spec.?nodeSelector.orValue({})`},
	{"podAnnotations", `p.metadata.?annotations.orValue({}).exists(key, key.startsWith('` + mutate.Key + `'))`},
	{"podLabels", `p.metadata.?labels.orValue({}).exists(key, key.startsWith('` + mutate.Key + `'))`},
	{"priorityClassName", `p.spec.?priorityClassName.orValue('').startsWith('system-')`},
	{"resources", `p.spec.containers.exists(c, c.?resources.requests.cpu.orValue('') == '11m')`},
	{"tolerations", `p.spec.?tolerations.orValue([]).exists(t, t.?key.orValue('') == '` + mutate.Key + `')`},
	{"topologySpreadConstraints", `has(p.spec.topologySpreadConstraints)`},
}

// planReach plans, for each such field of a part that has pods, that one of them gets the value.
func planReach(r *resource) []plan {
	pods := r.pods()
	if len(pods) == 0 {
		return nil
	}
	var plans []plan
	for _, podField := range podFields {
		place := regexp.MustCompile(`^(spec(?:\.\w+)*?)\.` + podField.name + `(\.|$)`)
		for _, c := range r.changes {
			parts := place.FindStringSubmatch(c.Field())
			if parts == nil || c.Nature != mutate.Plain || c.Value == nil || !r.hasPods(parts[1]) {
				continue
			}
			field := parts[1] + "." + podField.name
			plans = append(plans, plan{
				title: "created with " + c.String() + ", which must reach a pod", odds: oddsUpdate - 3, covers: []string{r.object.Kind + " " + c.Field()},
				uncompared: true, excuse: firstOf(neverWorked, refusedByStatus, anyRejection),
				apply: func(steps []scenario.Step, namespace string) []scenario.Step {
					return r.createdAs(steps, r.apply(steps, c), lasting(r.lenient()), scenario.Step{Name: field + " reaches a pod", Expect: &scenario.Expect{Condition: scenario.Condition{
						Selection: r.selection(history.Ref{Kind: "Pod", Namespace: pods[0].Namespace}, namespace), CEL: "items.exists(p, " + podField.shows + ")",
					}}})
				},
			})
		}
	}
	return plans
}

// hasPods reports whether the sample has a part, and gives it pods. In any other
// part a field may count only with a switch.
func (r *resource) hasPods(path string) bool {
	part, _, _ := unstructured.NestedFieldNoCopy(r.sample, strings.Split(path, ".")...)
	fields, _ := part.(map[string]any)
	for key, value := range fields {
		if count, _ := value.(int64); count > 0 && mutate.Count.MatchString(key) && fields["enabled"] != false {
			return true
		}
	}
	return path == "spec"
}

// zeros are the fields of a workload in which zero is not the same as unset.
var zeros = []struct {
	name *regexp.Regexp
	path string
}{
	{mutate.Count, "replicas"},
	{regexp.MustCompile(`^revisionHistoryLimit$`), "revisionHistoryLimit"},
	{regexp.MustCompile(`^terminationGracePeriod(Seconds)?$`), "template.spec.terminationGracePeriodSeconds"},
}

// planZeros plans that zero reaches a workload, once another number has shown that the field leads there.
func planZeros(r *resource) []plan {
	var plans []plan
	for _, zero := range r.changes {
		i := slices.IndexFunc(r.changes, func(c mutate.Change) bool { n, _ := c.Value.(int64); return n > 0 && c.Field() == zero.Field() })
		if zero.Value != int64(0) || zero.Nature == mutate.Unworkable || i < 0 {
			continue
		}
		for _, target := range zeros {
			for _, workload := range r.workloads() {
				if target.name.MatchString(zero.Name()) && workload.State.Int(strings.Split("spec."+target.path, ".")...) != r.changes[i].Value {
					plans = append(plans, r.zeroPlan(r.changes[i], zero, workload, target.path))
				}
			}
		}
	}
	return plans
}

func (r *resource) zeroPlan(other, zero mutate.Change, workload *graph.Object, path string) plan {
	return plan{
		title: fmt.Sprintf("updated to %s, which must reach %s", zero, workload.Ref), odds: oddsUpdate - 2, covers: []string{r.object.Kind + " " + zero.Field()},
		uncompared: true, excuse: firstOf(refusedByStatus, refusedByKubernetes, anyRejection),
		apply: func(steps []scenario.Step, namespace string) []scenario.Step {
			all := workload.Ref
			all.Name = ""
			named := fmt.Sprintf("items.filter(o, o.metadata.name == %q)", inNamespace(r.trace.portable(workload.Name), namespace))
			has := func(quantifier string, value any) scenario.Condition {
				return scenario.Condition{Selection: r.selection(all, namespace), CEL: fmt.Sprintf("%s.%s(o, o.spec.?%s.orValue(0) == %d)", named, quantifier, path, value)}
			}
			// That number comes by an update too, or an operator that ignores all updates would be blamed for zero.
			return r.created(steps, r.apply(steps, other), lasting(r.lenient()),
				r.given(fmt.Sprintf("%s leads to %s", zero.Field(), workload.Ref), has("exists", other.Value)),
				r.apply(steps, zero),
				// A workload that is removed has no pods either.
				scenario.Step{Name: "zero is not taken for unset", Expect: &scenario.Expect{Condition: has("all", 0)}},
				r.apply(steps, other),
			)
		},
	}
}

// lasting is a step that the undisturbed runs have too.
func lasting(step scenario.Step) scenario.Step {
	step.Disturbs = false
	return step
}
