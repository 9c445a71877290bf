package explore

import (
	"context"
	"slices"
	"sync"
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
	tickets := make(chan struct{}, 3*e.slots.working)
	start := func(t trial) {
		next := sync.OnceFunc(func() { <-tickets })
		group.Go(func() {
			defer next()
			e.try(ctx, e.budgeted, t, next)
		})
	}
	// What is put off joins the end of the queue, once.
	for first := len(trials); len(trials) > 0; trials, first = trials[1:], first-1 {
		if tickets <- struct{}{}; e.budgeted.Err() != nil {
			break
		}
		now, later := &trials[0], []trial(nil)
		if first > 0 {
			now, later = e.putOff(trials[0])
		}
		if trials = append(trials, later...); now != nil {
			start(*now)
		} else {
			<-tickets
		}
	}
	group.Wait()
}

// try runs a plan for as long as budgeted lasts, calls ran, and follows up what has
// come of it. It reports whether a failure was accounted for, or may yet be.
func (e *explorer) try(ctx, budgeted context.Context, t trial, ran func()) (accounted bool) {
	t.plan = t.overlooking(t.lag.Load())
	v := newVigil()
	defer v.end()
	a := attempt{trial: t, id: t.id(), edit: t.edit, givesUp: e.knows(t, v)}
	if t.divisible() {
		a.givesUp = onAnything // its parts will tell more
	}
	a, o := e.firstRun(budgeted, a)
	if ran(); o.cut {
		return true
	}
	if o.Verdict == reports.Fail && o.lag != nil && !t.witness && !t.overlooks {
		v.end()
		return e.tryPastLag(ctx, t, o.lag)
	}
	if t.divisible() && !e.explained(t, o.diagnosis) && (o.Verdict != reports.Pass && o.Verdict != reports.Error || o.unworkable) {
		if o.Verdict == reports.Fail {
			budgeted = ctx // it must be settled why
		}
		if d := t.dividedAfter(o); e.split(ctx, budgeted, t, d, o.Verdict == reports.Fail) || o.Verdict != reports.Fail {
			e.record(t, entry{Split: d})
			return true
		}
		// It fails only with changes from several parts, or only now and then.
		t.title, t.narrowed = t.title+", together", nil
		e.add(t)
		if o.gaveUp || a.clean == nil {
			return e.try(ctx, budgeted, t, func() {})
		}
		a.trial, o.ID = t, t.id()
	}
	return e.conclude(ctx, t, a, o, v)
}

// firstRun makes an attempt beside its reference, and returns it as it was made.
func (e *explorer) firstRun(ctx context.Context, a attempt) (attempt, outcome) {
	switch reference := e.referenceOf(ctx, a.trial); {
	case reference.unclean == nil:
		a.clean = reference.clean
	case reference.unclean.symptom != "" && !a.divisible():
		// It takes no disturbance to fail, so this is the plan.
		a.plan, a.clean = a.undisturbed(), []differential.Clean{}
		a.edit = a.trial.edit
	default:
		o := *reference.unclean
		o.ID = a.id
		return a, o
	}
	return a, e.execute(ctx, a)
}

// conclude follows up a plan that is not split, and records it. It reports as try does.
func (e *explorer) conclude(ctx context.Context, t trial, a attempt, o outcome, v *vigil) bool {
	done := entry{Run: o.Run, Refused: o.excuse != ""}
	if o.Verdict == reports.Fail {
		if o.gaveUp {
			v.end()
			e.awaitVigil(e.causeOf(t, o.diagnosis))
		}
		if done = e.followUp(ctx, a, o); done.Run.ID == "" {
			return true
		}
	}
	e.record(t, done)
	return done.Run.Verdict != reports.Pass
}

// tryPastLag runs a plan again, overlooking its lag. The first such plan also gets a witness.
func (e *explorer) tryPastLag(ctx context.Context, t trial, lag *scenario.Exception) bool {
	var group sync.WaitGroup
	defer group.Wait()
	if t.lag.CompareAndSwap(nil, lag) {
		witness := trial{t.subject, t.asWitness()}
		e.add(witness)
		group.Go(func() {
			if !e.try(ctx, ctx, witness, func() {}) {
				t.lag.Store(nil) // it was only slow
			}
		})
	}
	t.plan = t.overlooking(lag)
	t.urgent = true
	return e.try(ctx, ctx, t, func() {})
}

// undisturbed is the plan without the steps that disturb.
func (p plan) undisturbed() plan {
	disturbed := p.apply
	p.apply = func(steps []scenario.Step, namespace string) []scenario.Step {
		return run.Undisturbed(disturbed(steps, namespace))
	}
	p.uncompared, p.narrowed, p.excuse = true, nil, cannotWork
	return p
}
