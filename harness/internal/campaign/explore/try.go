package explore

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seatrial/seatrial/harness/internal/campaign/differential"
	"github.com/seatrial/seatrial/harness/internal/run"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// runAll runs the plans in their order. What follows from a failure goes on beside them.
func (e *explorer) runAll(ctx context.Context, trials []trial) {
	trials = slices.DeleteFunc(slices.Clone(trials), e.resume)
	e.began, e.resumed = time.Now(), e.count.Played
	e.report()
	var group sync.WaitGroup
	// A plan holds a ticket until its first run has ended. More would only queue.
	tickets := make(chan struct{}, e.slots.open)
	for _, t := range trials {
		if tickets <- struct{}{}; e.budgeted.Err() != nil {
			break
		}
		next := sync.OnceFunc(func() { <-tickets })
		group.Go(func() {
			defer next()
			e.try(ctx, e.budgeted, t, next)
		})
	}
	group.Wait()
}

// try runs a plan for as long as budgeted lasts, calls ran, and follows up what has
// come of it. It reports whether a failure was accounted for, or may yet be.
func (e *explorer) try(ctx, budgeted context.Context, t trial, ran func()) (accounted bool) {
	a := attempt{trial: t, id: t.id(), edit: t.edit, givesUp: e.knows(t)}
	if t.halves != nil {
		a.givesUp = onAnything // its halves will tell more
	}
	var o outcome
	switch reference := e.referenceOf(budgeted, t); {
	case reference.unclean == nil:
		a.clean = reference.clean
		o = e.execute(budgeted, a)
	case reference.unclean.symptom != "" && t.halves == nil:
		// It takes no disturbance to fail, so this is the plan.
		a.plan, a.clean = t.undisturbed(), []differential.Clean{}
		a.edit = a.plan.edit
		o = e.execute(budgeted, a)
	default:
		o = *reference.unclean
		o.ID = t.id()
	}
	if ran(); o.cut {
		return true
	}
	if t.halves != nil && (o.Verdict != reports.Pass && o.Verdict != reports.Error || o.unworkable) {
		if o.Verdict == reports.Fail {
			budgeted = ctx // it must be settled why
		}
		if e.split(ctx, budgeted, t) || o.Verdict != reports.Fail {
			e.record(entry{Run: reports.Run{ID: t.id()}, Split: true})
			return true
		}
		// It fails only with changes from both halves, or only now and then.
		t.title, t.halves = t.title+", together", nil
		e.add(t)
		if o.gaveUp || a.clean == nil {
			return e.try(ctx, budgeted, t, func() {})
		}
		a.trial, o.ID = t, t.id()
	}
	done := entry{Run: o.Run, Refused: o.excuse != ""}
	if o.Verdict == reports.Fail {
		if done = e.followUp(ctx, a, o); done.Run.ID == "" {
			return true
		}
	}
	e.record(done)
	return done.Run.Verdict != reports.Pass
}

// split puts a plan's halves in its place, and reports whether either accounts for a failure.
func (e *explorer) split(ctx, budgeted context.Context, t trial) bool {
	var group sync.WaitGroup
	var accounted atomic.Bool
	for _, half := range e.replace(t) {
		group.Go(func() {
			if e.resume(half) || e.try(ctx, budgeted, half, func() {}) {
				accounted.Store(true)
			}
		})
	}
	group.Wait()
	return accounted.Load()
}

// undisturbed is the plan without the steps that disturb.
func (p plan) undisturbed() plan {
	disturbed := p.apply
	p.apply = func(steps []scenario.Step, namespace string) []scenario.Step {
		return run.Undisturbed(disturbed(steps, namespace))
	}
	p.uncompared, p.halves, p.excuse = true, nil, cannotWork
	return p
}
