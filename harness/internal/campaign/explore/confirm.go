package explore

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/judge/endstate"
	"github.com/seatrial/seatrial/reports"
)

const (
	// confirmations is how often a plan that has failed is run again.
	confirmations = 2
	// raceTries is how often it is run in all if one of those does not fail alike.
	raceTries = 10
)

// cause is what several plans can fail for.
type cause struct {
	// confirming is held while a plan is run again for it.
	confirming sync.Mutex
	// bug is set once it is confirmed.
	bug *reports.Bug
}

// generated is the random end of a name, such as a pod's.
var generated = regexp.MustCompile(`-[bcdfghjklmnpqrstvwxz2456789]{5}$`)

// causeOf is equal for runs that fail alike, and empty for one that does not fail.
func causeOf(p plan, run reports.Run) string {
	failures := slices.DeleteFunc(slices.Clone(run.Findings), func(f reports.Finding) bool { return f.Severity != reports.SeverityFail })
	if run.Verdict != reports.Fail || len(failures) == 0 {
		return ""
	}
	// A crash must not hide behind a known failure that came before it.
	finding := failures[max(0, slices.IndexFunc(failures, func(f reports.Finding) bool { return f.Check == "no-crash" }))]
	if p.drift && finding.Check == endstate.SameEndState {
		// Which child it was is the plan's choice, and says nothing of the cause.
		return words("drift", finding.Reason, finding.Cause)
	}
	return words(finding.Reason, family(generated.ReplaceAllString(finding.Object, "")))
}

// followUp confirms a failed plan, unless its cause is known, and writes its scenario.
func (e *explorer) followUp(ctx context.Context, t trial, run reports.Run) entry {
	symptom := causeOf(t.plan, run)
	bug := &reports.Bug{Cause: words(t.ID, symptom), Run: run.ID, Tries: 1, Failures: 1}
	e.mu.Lock()
	if e.causes[bug.Cause] == nil {
		e.causes[bug.Cause] = &cause{}
	}
	c := e.causes[bug.Cause]
	e.mu.Unlock()

	c.confirming.Lock()
	known := c.bug
	if known == nil {
		if e.repeat(ctx, t, symptom, bug, 1+confirmations); bug.Failures < bug.Tries {
			e.repeat(ctx, t, symptom, bug, raceTries)
		}
		if bug.Failures > 1 {
			bug.Scenario, c.bug = foundPath(t), bug
		}
	}
	c.confirming.Unlock()

	if known != nil {
		// Each cause is shown once. The run's own history still tells the rest.
		run.Findings, run.Message = nil, "the same cause as "+known.Scenario+": "+run.Message
		run.Replay = e.session.ReplayExported(t.Case, e.session.Path(known.Scenario), e.session.Seed)
		same := *known
		same.Also = []string{run.ID}
		return entry{Run: run, Bug: &same}
	}
	path, edit, flags := bug.Scenario, t.edit, []string{"--repeat", strconv.Itoa(raceTries)}
	switch {
	case bug.Failures == 1:
		path = run.Dir + "/plan.yaml"
		run.Verdict, run.Message = reports.Inconclusive, fmt.Sprintf("it %s, so the cause is not settled: %s", bug.Rate(), run.Message)
	case bug.Failures < bug.Tries:
		run.Message = fmt.Sprintf("a race, which %s: %s", bug.Rate(), run.Message)
	default:
		edit, flags = e.shrink(t, symptom), nil
	}
	run.Replay = e.session.ReplayExported(t.Case, e.session.Path(path), e.session.Seed, flags...)
	err := e.writeFound(t, run, path, edit)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.problems = append(e.problems, err)
	e.Found(run)
	return entry{Run: run, Bug: bug}
}

// repeat runs a plan until it has had that many tries, and counts those that fail alike.
func (e *explorer) repeat(ctx context.Context, t trial, symptom string, bug *reports.Bug, tries int) {
	for bug.Tries < tries && ctx.Err() == nil {
		bug.Tries++
		if causeOf(t.plan, e.execute(ctx, t, fmt.Sprintf("%s, try %d", t.id(), bug.Tries), t.edit, t.clean)) == symptom {
			bug.Failures++
		}
	}
}

func foundPath(t trial) string { return "found/" + filepath.Base(campaign.Folder(t.id(), 0)) + ".yaml" }
