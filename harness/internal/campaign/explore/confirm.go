package explore

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/judge/endstate"
	"github.com/seatrial/seatrial/reports"
)

// cause is what several plans can fail for.
type cause struct {
	// confirming is held while a plan is run again for it.
	confirming sync.Mutex
	// found is its scenario, relative to the report's folder, once it is confirmed.
	found string
}

// generated is the random end of a name, such as a pod's.
var generated = regexp.MustCompile(`-[bcdfghjklmnpqrstvwxz2456789]{5}$`)

// causeOf is equal for runs that fail alike, and empty for one that does not fail.
func causeOf(p plan, run reports.Run) string {
	i := slices.IndexFunc(run.Findings, func(f reports.Finding) bool { return f.Severity == reports.SeverityFail })
	if run.Verdict != reports.Fail || i < 0 {
		return ""
	}
	finding := run.Findings[i]
	if p.drift && finding.Check == endstate.SameEndState {
		// Which child it was is the plan's choice, and says nothing of the cause.
		return words("drift", finding.Reason, finding.Cause)
	}
	return words(finding.Reason, family(generated.ReplaceAllString(finding.Object, "")))
}

// followUp confirms a failed plan, unless its cause is known, and writes its scenario.
func (e *explorer) followUp(ctx context.Context, t trial, run reports.Run) entry {
	done := entry{Run: run, Cause: words(t.ID, causeOf(t.plan, run))}
	e.mu.Lock()
	if e.causes[done.Cause] == nil {
		e.causes[done.Cause] = &cause{}
	}
	c := e.causes[done.Cause]
	e.mu.Unlock()

	c.confirming.Lock()
	first := c.found == ""
	if first && causeOf(t.plan, e.execute(ctx, t, t.id()+", again", t.edit, t.clean)) == causeOf(t.plan, run) {
		c.found = foundPath(t)
	}
	done.Found = c.found
	c.confirming.Unlock()

	if done.Found == "" {
		done.Unconfirmed = true
		done.Run.Verdict, done.Run.Findings = reports.Inconclusive, nil
		done.Run.Message = "it failed once, and not when it was run again: " + run.Message
		return done
	}
	done.Run.Replay = e.session.Replay(e.session.Path(done.Found), e.session.Seed)
	if !first {
		// Each cause is shown once. The run's own history still tells the rest.
		done.Run.Findings, done.Run.Message = nil, "the same cause as "+done.Found+": "+run.Message
		return done
	}
	err := e.writeFound(t, run, done.Found, e.shrink(t, causeOf(t.plan, run)))
	e.mu.Lock()
	defer e.mu.Unlock()
	e.problems = append(e.problems, err)
	e.Found(done.Run)
	return done
}

func foundPath(t trial) string { return "found/" + filepath.Base(campaign.Folder(t.id(), 0)) + ".yaml" }
