package explore

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// blindMargin is added to the time that a passing state took in the clean runs.
const blindMargin = 2 * time.Second

// planMissed plans states that an operator never gets to see: its watch of a
// resource shows nothing while they last, and then has to list again.
func planMissed(l *reference, t *trace) []plan {
	var plans []plan
	for _, operator := range slices.Sorted(maps.Keys(t.watched)) {
		for step := range l.steps {
			// A suite waits for each state, so hiding those only holds it up.
			if !plannable(l.steps, step) || isSuite(l.steps[step]) || !installed(l.steps[:step], operator) {
				continue
			}
			for _, resource := range slices.Sorted(maps.Keys(t.watched[operator])) {
				if p, ok := l.missPassing(t, operator, resource, step); ok {
					plans = append(plans, p)
				}
				if p, ok := l.missStep(t, operator, resource, step); ok {
					plans = append(plans, p)
				}
			}
		}
	}
	return plans
}

// installed reports whether steps leave an operator in place.
func installed(steps []scenario.Step, operator string) bool {
	for _, s := range slices.Backward(steps) {
		if s.Uninstall == operator || s.Install != nil && s.Install.Name == operator {
			return s.Install != nil
		}
	}
	return false
}

// missPassing hides the states that objects pass through after one step.
func (l *reference) missPassing(t *trace, operator, resource string, step int) (plan, bool) {
	changes := map[*graph.Object]int{}
	var last time.Duration
	odds := oddsLostReply
	for _, e := range t.edits {
		if e.step != step || e.resource != resource || e.Object.IsLock() {
			continue
		}
		if changes[e.Object]++; changes[e.Object] > 1 || e.Type == history.Deleted {
			last = e.At
		}
		if e.Type == history.Deleted {
			odds = oddsMissed
		}
	}
	if last == 0 {
		return plan{}, false
	}
	blind := (last - t.began[step] + blindMargin).Round(time.Second)
	title := fmt.Sprintf("passing states of %s unseen by %s in %s", resource, operator, stepLabel(step))
	return plan{title: title, class: title, odds: odds, covers: []string{"passing states of " + resource + " unseen"}, apply: func(steps []scenario.Step, _ string) []scenario.Step {
		next := step + 1
		for next < len(steps) && (steps[next].Expect != nil || steps[next].Always != nil) {
			next++
		}
		if next == len(steps) || steps[next].Settle != nil {
			// An operator that sees nothing is at rest, and the last settle would end the fault.
			steps = slices.Insert(steps, next, scenario.Step{Settle: &scenario.Settle{For: blind}})
		}
		return slices.Insert(steps, step, compaction(operator, resource, blind))
	}}, true
}

// missStep hides one step's change to a custom resource behind the next one's,
// where the operator's hand is not needed in between.
func (l *reference) missStep(t *trace, operator, resource string, step int) (plan, bool) {
	next := step + 1 + slices.IndexFunc(l.steps[step+1:], acts)
	if next == step || l.steps[step].Delete == nil || l.steps[next].Apply == nil {
		return plan{}, false
	}
	var deleted *edit
	for _, e := range t.edits {
		switch {
		case e.resource != resource || !e.Object.Custom || e.Writer.Known():
		case e.step == step && e.Type == history.Deleted && deleted == nil:
			deleted = e
		case e.step == next && e.Type == history.Added && deleted != nil && e.Object.Ref == deleted.Object.Ref && !hasFinalizers(deleted):
			title := fmt.Sprintf("deletion of %s unseen by %s in %s", resource, operator, stepLabel(step))
			return plan{title: title, class: title, odds: oddsMissed, covers: []string{"deletion of " + resource + " unseen"}, apply: func(steps []scenario.Step, _ string) []scenario.Step {
				// The waits between the two may be for what the operator does about the deletion.
				hidden := []scenario.Step{compaction(operator, resource, 0), steps[step], steps[next], {Heal: disturbance}}
				return slices.Replace(steps, step, next+1, hidden...)
			}}, true
		}
	}
	return plan{}, false
}

func compaction(operator, resource string, blind time.Duration) scenario.Step {
	return faultStep(scenario.Fault{Operator: operator, Watch: &scenario.WatchFault{Resource: resource, Action: "compact", Delay: blind}})
}

func hasFinalizers(e *edit) bool {
	return len(graph.Fields(e.before).Strings("metadata", "finalizers")) > 0
}
