package explore

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

const (
	// confirmations is how often a plan that has failed is run again before it is shrunk.
	confirmations = 2
	// raceTries is how often it is run in all if one of those does not fail alike.
	raceTries = 10
)

// followUp confirms a failed plan, unless its cause is known, and writes its
// scenario. The entry is empty if an interrupt came first.
func (e *explorer) followUp(ctx context.Context, a attempt, first outcome) entry {
	c, run := e.causeOf(a.trial, first.diagnosis), first.Run
	a.urgent = true
	c.seen.Store(true)
	c.confirming.Lock()
	if c.bug == nil && first.gaveUp {
		// What it gave up for has not been confirmed.
		c.seen.Store(false)
		c.confirming.Unlock()
		a.givesUp = nil
		if first = e.execute(ctx, a); first.Verdict != reports.Fail {
			return entry{Run: first.Run, Refused: first.excuse != ""}
		}
		return e.followUp(ctx, a, first)
	}
	defer c.confirming.Unlock()
	if c.bug != nil {
		// Each cause is shown once. The run's own history still tells the rest.
		run.Findings, run.Message = nil, "the same cause as "+c.bug.Scenario+": "+run.Message
		run.Replay = e.session.ReplayExported(a.Case, e.session.Path(c.bug.Scenario), e.session.Seed)
		same := *c.bug
		same.Also = []string{run.ID}
		return entry{Run: run, Bug: &same}
	}

	e.session.Cluster.Log.Info("confirming: "+run.Message, "run", run.ID)
	bug := &reports.Bug{Cause: c.key, Run: run.ID, Scenario: foundPath(a.trial)}
	edit := e.confirm(ctx, a, first.symptom, bug)
	if ctx.Err() != nil {
		return entry{}
	}
	if first.differs != "" {
		run.Findings[0].Facts = append([]string{first.differs}, run.Findings[0].Facts...)
	}
	path, flags := bug.Scenario, []string{"--repeat", strconv.Itoa(raceTries)}
	switch c.bug = bug; {
	case bug.Failures == 1:
		c.bug, bug.Scenario, path = nil, "", run.Dir+"/plan.yaml"
		run.Verdict, run.Message = reports.Inconclusive, fmt.Sprintf("it %s, so the cause is not settled: %s", bug.Rate(), run.Message)
	case bug.Failures < bug.Tries:
		run.Message = fmt.Sprintf("a race, which %s: %s", bug.Rate(), run.Message)
	default:
		flags = nil
	}
	c.seen.Store(c.bug != nil)
	run.Replay = e.session.ReplayExported(a.Case, e.session.Path(path), e.session.Seed, flags...)
	err := e.writeFound(a.trial, run, path, edit)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.problems = append(e.problems, err)
	e.Found(run)
	return entry{Run: run, Bug: bug}
}

// confirm counts how often a plan that has failed does so again, and returns its
// scenario. The first run has waited out timeout; of a steady failure, only a shrunk one does so again.
func (e *explorer) confirm(ctx context.Context, a attempt, symptom string, bug *reports.Bug) func(*scenario.Scenario) {
	bug.Tries, bug.Failures = 1, 1
	numbered := 1
	again := func(n int) (outcomes []outcome) {
		attempts := make([]attempt, n)
		for i := range attempts {
			numbered++
			attempts[i] = a
			attempts[i].id = fmt.Sprintf("%s, try %d", a.trial.id(), numbered)
		}
		return e.executeAll(ctx, attempts)
	}
	count := func(outcomes ...outcome) {
		for _, o := range outcomes {
			if o.gaveUp && o.symptom != "" {
				continue
			}
			if bug.Tries++; o.symptom == symptom {
				bug.Failures++
			}
		}
	}
	a.givesUp = on(symptom)
	quick := again(confirmations)
	count(quick...)
	a.givesUp = nil
	if !slices.ContainsFunc(quick, func(o outcome) bool { return o.symptom != symptom }) {
		// The proof is on a new cluster, so that nothing is blamed for what an earlier run has left.
		a.fresh = true
		if small, shrunk := e.shrink(a, symptom); shrunk {
			small.id, small.givesUp, small.fresh = a.trial.id()+", shrunk", nil, true
			if o := e.execute(ctx, small); o.symptom == symptom {
				count(o)
				return small.edit
			}
		}
		a.givesUp = on(symptom)
		last := again(1)[0]
		if last.symptom == symptom {
			bug.Tries, bug.Failures = numbered, numbered
			return a.edit
		}
		count(last)
		a.givesUp = nil
	}
	count(again(raceTries - bug.Tries)...)
	return a.edit
}

// foundPath leaves the resource out of the name, which would otherwise be cut before it says what the plan does.
func foundPath(t trial) string {
	name := filepath.Base(campaign.Folder(t.id(), 0))
	if t.resource != nil {
		short := filepath.Base(campaign.Folder(t.ID+strings.TrimPrefix(t.title, t.resource.object.String()), 0))
		name = short[:strings.LastIndex(short, "-")] + name[strings.LastIndex(name, "-"):]
	}
	return "found/" + name + ".yaml"
}
