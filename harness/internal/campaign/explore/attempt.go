package explore

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/campaign/differential"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// attempt is one run of a plan, or of a part of it.
type attempt struct {
	trial
	id    string
	edit  func(*scenario.Scenario)
	clean []differential.Clean
	// givesUp says whether to end a run that is stuck. If it is nil, no run is ended.
	givesUp func(diagnosis) bool
	// fresh asks for a cluster that no run has had.
	fresh bool
}

func onAnything(diagnosis) bool { return true }

func on(symptom string) func(diagnosis) bool {
	return func(d diagnosis) bool { return d.symptom == symptom }
}

// outcome is how an attempt ended.
type outcome struct {
	reports.Run
	diagnosis
	// gaveUp means that it was ended before its timeout. It might have recovered.
	gaveUp bool
	// cut means that its context ended before it showed anything.
	cut bool
}

var errGaveUp = errors.New("the run is stuck")

// execute makes an attempt, and a second one if the cluster or the machine broke in the first.
func (e *explorer) execute(ctx context.Context, a attempt) outcome {
	o := e.executeOnce(ctx, a)
	if o.Verdict == reports.Error && !o.cut {
		e.session.Cluster.Log.Info("trying again: "+o.Message, "run", a.id)
		o = e.executeOnce(ctx, a)
	}
	for round := 1; o.excuse == raced && round < referenceRounds; round++ {
		o = e.executeOnce(ctx, a)
	}
	switch o.ID = a.id; {
	case o.excuse != "":
		o.Verdict, o.Message, o.Findings = reports.Inconclusive, o.excuse, nil
	case o.Verdict == reports.Skipped: // the backend cannot have this fault
		o.Verdict = reports.Inconclusive
	}
	return o
}

func (e *explorer) executeOnce(ctx context.Context, a attempt) outcome {
	w := &watcher{}
	if e.slots.enter(ctx, w, a.urgent) != nil {
		return outcome{Run: reports.Run{Verdict: reports.Error}, cut: true}
	}
	defer e.slots.leave(w)

	var edited atomic.Pointer[scenario.Scenario]
	job := campaign.Job{
		Case: a.Case, Seed: e.session.Seed, Dir: campaign.Folder(a.id, 0), Clean: a.clean, Quiet: true, Follow: w.follow,
		Edit: func(s *scenario.Scenario) { a.edit(s); edited.Store(s) },
	}
	job.Reuse, job.Manifests = new(a.reuse), a.manifests
	job.Reuse.Unused = a.fresh
	dir := e.session.Path(job.Dir)
	running, end := context.WithCancelCause(e.uninterrupted)
	// A run that is stuck may be about to fail, so the end of the budget does not end it.
	var stuck atomic.Bool
	defer context.AfterFunc(ctx, func() {
		if !stuck.Load() {
			end(context.Cause(ctx))
		}
	})()
	var watching sync.WaitGroup
	var last stall
	watching.Go(func() {
		w.watch(running, a, dir, edited.Load, func(s stall) bool {
			stuck.Store(true)
			if last = s; s.excuse != "" || a.givesUp != nil && a.givesUp(s.diagnosis) {
				end(errGaveUp)
			}
			return running.Err() != nil
		})
	})
	o := outcome{Run: e.session.Run(running, job)}
	end(nil)
	watching.Wait()

	switch {
	case o.Verdict == reports.Pass:
		a.recovered(last.lasted)
	case o.Verdict != reports.Error:
	case errors.Is(context.Cause(running), errGaveUp):
		o.Verdict, o.Findings, o.diagnosis, o.gaveUp = reports.Fail, last.findings, last.diagnosis, true
		if last.excuse == "" {
			o.Message = last.findings[0].Check + ": " + last.findings[0].Message
		}
		return o
	case ctx.Err() != nil:
		// A check may have failed before the budget ended the run.
		if o.Verdict = reports.Pass; campaign.Rejudge(e.session.Out, &o.Run) != nil || o.Verdict != reports.Fail {
			return outcome{Run: reports.Run{Verdict: reports.Error}, cut: true}
		}
	}
	if o.Verdict == reports.Pass || o.Verdict == reports.Fail {
		var err error
		if o.diagnosis, err = a.diagnose(dir, edited.Load(), o.Findings); err != nil {
			o.Verdict, o.Message = reports.Error, err.Error()
		}
	}
	return o
}

// executeAll makes attempts side by side.
func (e *explorer) executeAll(ctx context.Context, attempts []attempt) []outcome {
	outcomes := make([]outcome, len(attempts))
	var group sync.WaitGroup
	for i, a := range attempts {
		group.Go(func() { outcomes[i] = e.execute(ctx, a) })
	}
	group.Wait()
	return outcomes
}
