package explore

import (
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// shrink leaves out each step that the failure does not need, last first, as far
// as the budget goes. It returns the smaller attempt, and whether it is smaller.
func (e *explorer) shrink(a attempt, symptom string) (attempt, bool) {
	stepsOf := func(a attempt) []scenario.Step {
		s := *a.bound
		a.edit(&s)
		return s.Steps
	}
	steps, shrunk := stepsOf(a), false
	a.fresh, a.givesUp = false, on(symptom)
	for i := len(steps) - 1; i >= 0 && e.budgeted.Err() == nil; i-- {
		if !dispensable(stepsOf(a), i) || a.resource != nil && !a.resource.canSpare(a.bound.Steps, steps[i]) {
			continue
		}
		smaller, edit := a, a.edit
		smaller.id = fmt.Sprintf("%s, without %s", a.trial.id(), stepLabel(i))
		smaller.edit = func(s *scenario.Scenario) {
			edit(s)
			s.Steps = slices.Delete(s.Steps, i, i+1)
		}
		// It must also pass undisturbed, or leaving out a step has made a failure of its own.
		reference := e.runUndisturbed(e.budgeted, a.trial, smaller.id, smaller.edit).read()
		if smaller.clean = reference.clean; reference.unclean == nil && e.execute(e.budgeted, smaller).symptom == symptom {
			a, shrunk = smaller, true
		}
	}
	return a, shrunk
}

// canSpare reports whether a step is the author's, and not the one that creates the resource.
func (r *resource) canSpare(authored []scenario.Step, step scenario.Step) bool {
	return step.Pos != scenario.Pos{} && step.Apply != authored[r.step].Apply
}

// dispensable reports whether a step is worth trying to leave out. A wait
// before a step that acts stays: without it the failure would hang on a race.
func dispensable(steps []scenario.Step, i int) bool {
	s := steps[i]
	if s.Disturbs || s.Install != nil || s.Fault != nil || s.Heal != "" || s.Settle != nil && s.Settle.For > 0 {
		return false
	}
	if s.Name != "" && slices.ContainsFunc(steps, func(other scenario.Step) bool {
		return other.Always != nil && other.Always.Until == s.Name || other.Fault != nil && other.Fault.Stale != nil && other.Fault.Stale.Since == s.Name
	}) {
		return false
	}
	if s.Always != nil || acts(s) {
		// The step right after an armed fault is what sets it off.
		return i == 0 || !steps[i-1].Disturbs
	}
	waits := func(j int) bool { return j == len(steps) || steps[j].Settle != nil }
	return waits(i-1) || waits(i+1) || !slices.ContainsFunc(steps[i+1:], acts)
}
