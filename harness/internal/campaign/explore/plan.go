package explore

import (
	"cmp"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/campaign/explore/mutate"
	"github.com/seatrial/seatrial/harness/internal/judge/endstate"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// plan is one way to disturb a scenario.
type plan struct {
	// title says what it does. It is the same in every exploration of a scenario.
	title string
	kind  Kind
	// covers names the fields that it changes, or its kind of fault.
	covers []string
	// class is equal for plans that try the same window on like objects.
	class string
	// odds ranks it: bugs are likelier under plans with higher odds.
	odds int
	// urgent marks one that follows from a failure, and goes before all others.
	urgent bool
	// witness marks the plan that shows an observedGeneration to be behind, and overlooks one that is blind to that.
	witness, overlooks bool
	// drift marks a plan that writes to a child, where others inject a fault.
	drift bool
	// apply returns the steps with the disturbance in them. It may change steps.
	apply func(steps []scenario.Step, namespace string) []scenario.Step
	// checks are added to the scenario's.
	checks map[string]scenario.CheckConfig
	// reference is equal for the plans that end alike without their disturbance. It is
	// empty for those that then are the scenario itself.
	reference string
	// uncompared means that it is judged by the checks alone.
	uncompared bool

	// resource is what it is about, unless it only adds a fault to the author's steps.
	resource *resource
	// changes are those that it makes to a spec, and narrowed is the same plan with some of them.
	changes  []mutate.Change
	narrowed func([]mutate.Change) (plan, bool)
	excuse   excuse
}

// The odds of the kinds of plan, by where operators' bugs tend to lie.
const (
	oddsUpdate      = 10
	oddsLifecycle   = 8
	oddsOperand     = 6
	oddsAfterDelete = 9 // the object that knew what to do next is gone
	oddsStale       = 8
	oddsMissed      = 7
	oddsDeleted     = 6
	oddsCrash       = 6
	oddsEdited      = 5
	oddsLostReply   = 4
	oddsError       = 3
	// statusPenalty is for a write to a status, which is mostly computed afresh.
	statusPenalty = 3
)

// disturbance names the step or fault that a plan adds.
const disturbance = "explored"

// planners make the plans of the kind Faults.
var planners = []func(*reference, *trace) []plan{planWrites, planMissed, planStale, planDrift}

// plans returns the plans that are worth running, likeliest first, and those
// that are equivalent to them.
func (l *reference) plans(seed int64) (kept, dropped []plan) {
	var all []plan
	titles := map[string]bool{}
	for _, planner := range planners {
		for _, t := range l.traces {
			for _, p := range planner(l, t) {
				if p.kind = Faults; !titles[p.title] {
					titles[p.title], all = true, append(all, p)
				}
			}
		}
	}
	// The windows at the first and the last of several replicas differ; those between do not.
	first, last := map[string]int{}, map[string]int{}
	for i, p := range slices.Backward(all) {
		first[p.class], last[p.class] = i, max(last[p.class], i)
	}
	for i, p := range all {
		if i == first[p.class] || i == last[p.class] {
			kept = append(kept, p)
		} else {
			dropped = append(dropped, p)
		}
	}
	salt := strconv.FormatInt(seed, 10)
	slices.SortFunc(kept, func(a, b plan) int {
		return cmp.Or(b.odds-a.odds, cmp.Compare(hash(salt+a.title), hash(salt+b.title)))
	})
	return kept, dropped
}

func hash(text string) uint32 {
	h := fnv.New32a()
	h.Write([]byte(text))
	return h.Sum32()
}

// edit puts the plan into a scenario.
func (p plan) edit(s *scenario.Scenario) {
	namespace, _ := s.Vars["namespace"].(string)
	s.Steps = p.apply(slices.Clone(s.Steps), namespace)
	addChecks(s, p.checks)
	// The reference runs have had their restart and resync.
	if s.Checks[idempotent] = (scenario.CheckConfig{Level: "ignore"}); p.uncompared {
		s.Checks[endstate.SameEndState] = scenario.CheckConfig{Level: "ignore"}
	}
	for i, step := range s.Steps {
		// A wait that is shorter than timeout would take a slow recovery for a failure.
		if step.Expect != nil && step.Fails == "" && !strings.HasPrefix(step.Name, given) && step.Expect.Within < s.Timeout {
			patient := *step.Expect
			patient.Within = 0
			s.Steps[i].Expect = &patient
		}
	}
}

func faultStep(f scenario.Fault) scenario.Step {
	f.Name = disturbance
	return scenario.Step{Fault: &f, Disturbs: true}
}

func settleStep() scenario.Step { return scenario.Step{Settle: &scenario.Settle{}} }

func inNamespace(text, namespace string) string {
	return strings.ReplaceAll(text, namespaceMark, namespace)
}

// words joins the parts that are not empty.
func words(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}
