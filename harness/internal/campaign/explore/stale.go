package explore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// oldView names the step that a stale plan goes back to, unless it has a name.
const oldView = "old view"

// planStale plans a restart, after the last step, on each older view that the
// steps went through. An operator that never reads from a cache cannot get one.
func planStale(l *reference, t *trace) []plan {
	var plans []plan
	for _, operator := range slices.Sorted(maps.Keys(t.cached)) {
		if !t.cached[operator] || !t.world.Operator(operator).Present() {
			continue
		}
		add := func(view string, odds int, since func([]scenario.Step) ([]scenario.Step, int)) {
			title := fmt.Sprintf("restart of %s on the view %s", operator, view)
			plans = append(plans, plan{title: title, class: title, odds: odds, covers: []string{"restart on an old view"}, apply: func(steps []scenario.Step, _ string) []scenario.Step {
				steps, i := since(steps)
				steps[i].Name = cmp.Or(steps[i].Name, oldView)
				return append(atRest(steps), faultStep(scenario.Fault{Operator: operator, Stale: &scenario.StaleFault{Since: steps[i].Name}}))
			}})
		}
		for i, s := range l.steps {
			if !acts(s) || !plannable(l.steps, i) || s.Fault != nil || s.Heal != "" || isSuite(s) {
				continue
			}
			if i > 0 && !acts(l.steps[i-1]) {
				add("before "+stepLabel(i), oddsStale-1, func(steps []scenario.Step) ([]scenario.Step, int) { return steps, i - 1 })
			}
			if s.Delete != nil && slices.ContainsFunc(t.edits, func(e *edit) bool { return e.step == i && e.Type == history.Deleted && hasFinalizers(e) }) {
				add("in the middle of "+stepLabel(i), oddsStale, func(steps []scenario.Step) ([]scenario.Step, int) {
					return slices.Insert(steps, i, beginDeletion(operator, *steps[i].Delete)...), i + 1
				})
			} else {
				add("after "+stepLabel(i), oddsStale-2, func(steps []scenario.Step) ([]scenario.Step, int) { return steps, i })
			}
		}
	}
	return plans
}

// beginDeletion has a step at whose end the objects are surely still terminating:
// the operator, which would remove their finalizers at once, stands still.
func beginDeletion(operator string, deletion scenario.Delete) []scenario.Step {
	const held = "held still"
	deletion.Wait = new(false)
	return []scenario.Step{{Fault: &scenario.Fault{Name: held, Pause: operator}}, {Delete: &deletion}, {Heal: held}}
}

// atRest makes steps end with a settle.
func atRest(steps []scenario.Step) []scenario.Step {
	if steps[len(steps)-1].Settle != nil {
		return steps
	}
	return append(steps, settleStep())
}
