package explore

import (
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/campaign/differential"
	"github.com/seatrial/seatrial/harness/internal/run"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// shrink leaves out each step that the failure does not need, last first, as
// far as the budget goes. It returns the edit that gives the smaller scenario.
func (e *explorer) shrink(t trial, cause string) func(*scenario.Scenario) {
	whole := *t.bound
	t.edit(&whole)
	without := func(left []int) func(*scenario.Scenario) {
		return func(s *scenario.Scenario) {
			t.edit(s)
			for _, i := range left { // in falling order
				s.Steps = slices.Delete(s.Steps, i, i+1)
			}
		}
	}
	var left []int
	for i := len(whole.Steps) - 1; i >= 0 && e.budgeted.Err() == nil; i-- {
		current := *t.bound
		without(left)(&current)
		if tried := append(slices.Clone(left), i); dispensable(current.Steps, i) && e.stillFails(t, fmt.Sprintf("%s, without %s", t.id(), stepLabel(i)), without(tried), cause) {
			left = tried
		}
	}
	return without(left)
}

// stillFails runs a candidate as run would. It must also pass undisturbed, or
// leaving out a step has made a failure of its own.
func (e *explorer) stillFails(t trial, id string, edit func(*scenario.Scenario), cause string) bool {
	undisturbed := func(s *scenario.Scenario) {
		edit(s)
		s.Steps = run.Undisturbed(s.Steps)
	}
	var clean []differential.Clean
	for i := range 2 {
		cleanID := fmt.Sprintf("%s, clean %d", id, i)
		if e.execute(e.budgeted, t, cleanID, undisturbed, nil).Verdict != reports.Pass {
			return false
		}
		saved, err := differential.ReadClean(e.session.Path(campaign.Folder(cleanID, 0)))
		if err != nil {
			return false
		}
		clean = append(clean, saved)
	}
	return causeOf(t.plan, e.execute(e.budgeted, t, id, edit, clean)) == cause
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
