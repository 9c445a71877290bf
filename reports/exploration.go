package reports

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/reports/internal/plain"
)

// Exploration is what became of the plans of explore.
type Exploration struct {
	Planned int `json:"planned"`
	Dropped int `json:"dropped"`
	Played  int `json:"played"`
	// Unfired and Refused count the plans among Played that tested nothing: a fault never
	// fired, or a change was refused or could not work.
	Unfired int `json:"unfired"`
	Refused int `json:"refused,omitempty"`
	Left    int `json:"left"`
	// Found are the scenarios written, relative to the report's folder.
	Found []string `json:"found,omitempty"`
	// Bugs has an entry for each cause that failed more than once, and Unsettled
	// for each failure that did not come again.
	Bugs      []Bug `json:"bugs,omitempty"`
	Unsettled []Bug `json:"unsettled,omitempty"`
	// Unexplored are the IDs of the scenarios that got no plans, because a reference run did not pass.
	Unexplored []string `json:"unexplored,omitempty"`
	// Omitted says which plans a resource did not get, and why.
	Omitted  []string   `json:"omitted,omitempty"`
	Coverage []Coverage `json:"coverage,omitempty"`
}

// Bug is one cause of failed plans.
type Bug struct {
	// Cause is equal for the plans that fail alike.
	Cause string `json:"cause"`
	// Run is the ID of the plan that has its findings, and Also are those of the others.
	Run  string   `json:"run"`
	Also []string `json:"also,omitempty"`
	// Scenario is one of Exploration.Found, or empty if the cause is not settled.
	Scenario string `json:"scenario,omitempty"`
	// Failures is how many of Tries failed alike. With fewer than all, it is a race.
	Failures int `json:"failures"`
	Tries    int `json:"tries"`
}

// Rate says how often it failed.
func (b Bug) Rate() string { return fmt.Sprintf("failed in %d of %d tries", b.Failures, b.Tries) }

// Add enters a bug, or adds its plans to the entry that has its cause.
func (e *Exploration) Add(bug Bug) {
	if bug.Scenario == "" {
		e.Unsettled = append(e.Unsettled, bug)
		return
	}
	if !slices.Contains(e.Found, bug.Scenario) {
		e.Found = append(e.Found, bug.Scenario)
		slices.Sort(e.Found)
	}
	i := slices.IndexFunc(e.Bugs, func(known Bug) bool { return known.Cause == bug.Cause })
	if i < 0 {
		e.Bugs = append(e.Bugs, bug)
		return
	}
	if e.Bugs[i].Run != bug.Run {
		e.Bugs[i].Also = append(e.Bugs[i].Also, bug.Run)
	}
	e.Bugs[i].Also = append(e.Bugs[i].Also, bug.Also...)
}

// add merges a shard. The scenarios that it found stay where they are: the paths
// in them are relative to that place.
func (e *Exploration) add(from part, out string) {
	shard := from.Exploration
	e.Planned += shard.Planned
	e.Dropped += shard.Dropped
	e.Played += shard.Played
	e.Unfired += shard.Unfired
	e.Refused += shard.Refused
	e.Left += shard.Left
	e.Coverage = SumCoverage(append(e.Coverage, shard.Coverage...))
	e.Omitted = slices.Compact(slices.Sorted(slices.Values(append(e.Omitted, shard.Omitted...))))
	e.Unsettled = append(e.Unsettled, shard.Unsettled...)
	e.Unexplored = slices.Compact(slices.Sorted(slices.Values(append(e.Unexplored, shard.Unexplored...))))
	fromOut := func(found string) string {
		found = filepath.Join(from.dir, found)
		if relative, err := filepath.Rel(out, found); err == nil {
			found = relative
		}
		return filepath.ToSlash(found)
	}
	for _, found := range shard.Found {
		e.Found = append(e.Found, fromOut(found))
	}
	for _, bug := range shard.Bugs {
		bug.Scenario = fromOut(bug.Scenario)
		e.Add(bug)
	}
}

// untested reports whether a run is a plan that tested nothing, which is an
// ordinary outcome. Like repeatsBug and doubts, it takes a nil Exploration.
func (e *Exploration) untested(id string, verdict Verdict) bool {
	return e != nil && verdict == Inconclusive && !slices.Contains(e.Unexplored, id) &&
		!slices.ContainsFunc(e.Unsettled, func(b Bug) bool { return b.Run == id })
}

// repeatsBug reports whether a plan failed for a cause that another plan shows.
func (e *Exploration) repeatsBug(id string) bool {
	return e != nil && slices.ContainsFunc(e.Bugs, func(b Bug) bool { return slices.Contains(b.Also, id) })
}

func (e *Exploration) doubts() []string {
	if e == nil {
		return nil
	}
	var doubts []string
	switch {
	case e.Played == 0 && e.Left > 0:
		doubts = append(doubts, "no plan ran within the budget")
	case e.Played == 0:
		doubts = append(doubts, "no plan ran: the reference runs gave nothing to plan for")
	case e.Played == e.Unfired+e.Refused:
		doubts = append(doubts, "none of the plans that ran tested anything")
	}
	for _, id := range e.Unexplored {
		doubts = append(doubts, id+" was not explored: a reference run did not pass")
	}
	for _, bug := range e.Unsettled {
		doubts = append(doubts, fmt.Sprintf("%s %s, so the cause is not settled", bug.Run, bug.Rate()))
	}
	return doubts
}

// shownAlso bounds the plans that a summary lists under a bug.
const shownAlso = 4

func (e *Exploration) print(t *text) {
	for _, omitted := range e.Omitted {
		t.line(0, "not planned: %s", omitted)
	}
	t.line(0, "%s", e.tally())
	for _, path := range e.Found {
		var bug Bug
		if i := slices.IndexFunc(e.Bugs, func(b Bug) bool { return b.Scenario == path }); i >= 0 {
			bug = e.Bugs[i]
		}
		if bug.Failures < bug.Tries {
			path += " (a race: it " + bug.Rate() + ")"
		}
		t.line(0, "found: %s", path)
		for _, id := range bug.Also[:min(len(bug.Also), shownAlso)] {
			t.line(1, "same cause: %s", plain.Line(id))
		}
		if more := len(bug.Also) - shownAlso; more > 0 {
			t.line(1, "same cause: %d more", more)
		}
	}
}

func (e *Exploration) tally() string {
	return fmt.Sprintf("plans: %d derived, %d dropped, %d run, %d never fired, %d refused, %d left", e.Planned, e.Dropped, e.Played, e.Unfired, e.Refused, e.Left)
}

// share is rounded down, so that 100% means all.
func (e *Exploration) share() string {
	total := e.Played + e.Left
	return fmt.Sprintf("%d of %s ran (%d%%)", e.Played, plural(total, "plan"), 100*e.Played/max(total, 1))
}
