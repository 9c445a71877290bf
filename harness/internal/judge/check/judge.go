package check

import (
	"slices"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/quiescence"
	"github.com/seatrial/seatrial/reports"
)

// Judge judges one run. It is not safe for concurrent use.
type Judge struct {
	world   *activity.World
	work    *work
	tracker *quiescence.Tracker
	checks  []*check

	suite   suite
	outcome Outcome
	// decided and excused hold what must not be reported again.
	decided, excused map[promise]bool
	excuses          []history.FindingPattern
	// stepFailed means that the step that began last has a finding of its own.
	stepFailed bool
	// literal is set while the checks are to overlook nothing that was expected.
	literal bool

	installed, lastChange time.Duration
	writes, restarts      int
}

// promise is what one check asks of one object.
type promise struct {
	check, reason string
	object        history.Ref
}

// NewJudge returns a judge with the default checks, which a Header configures.
func NewJudge() *Judge {
	w := activity.New()
	return &Judge{world: w, work: newWork(), tracker: quiescence.NewTracker(w), checks: configure(nil), decided: map[promise]bool{}, excused: map[promise]bool{}}
}

// Observe takes the next record.
func (j *Judge) Observe(record history.Record) {
	if record.Header != nil {
		j.checks = configure(record.Header.Checks)
		j.tracker.Except = j.check(quiescesName).except
	}
	if record.Mark != nil {
		j.observeMark(record.Mark, max(j.world.Now, record.At))
	}
	j.observeSuite(record)
	news := j.world.Observe(record)
	j.tracker.Observe(record, news)
	j.work.observe(j.world, record, news)
	for _, c := range j.checks {
		if o, observes := c.checker.(observer); observes {
			o.observe(j.view(c, j.world.Now, false), record, news)
		}
	}
	j.decide(j.broken(atOnce, j.world.Now, false), j.world.Now)
	j.observeCost(record)
	switch {
	case record.Step != nil:
		j.observeStep(record.Step)
	case record.Operator != nil && record.Operator.Event == history.Installed:
		// A collision is worth its warning even if one install is removed before the next settle.
		j.decide(slices.DeleteFunc(j.broken(atDeadline, j.world.Now, false), func(b breach) bool {
			_, collides := b.check.checker.(singleInstaller)
			return !collides || b.check.level != warn
		}), j.world.Now)
	}
}

func (j *Judge) observeMark(mark *history.Mark, now time.Duration) {
	j.decide(j.broken(atOnce, now, true), now)
	switch mark.Kind {
	case history.Settled:
		j.decide(slices.DeleteFunc(j.broken(atDeadline, now, true), func(b breach) bool { return b.check.level != warn }), now)
	case history.Deadline:
		j.observeDeadline(now)
	case history.Excused:
		j.excuse(mark.Findings, now)
	case history.Teardown:
		j.weigh(now)
	case history.TornDown:
		j.decide(j.broken(afterTeardown, now, true), now)
	}
}

func (j *Judge) check(name string) *check {
	return j.checks[slices.IndexFunc(j.checks, func(c *check) bool { return c.name == name })]
}

func (j *Judge) view(c *check, now time.Duration, closing bool) view {
	return view{World: j.world, tracker: j.tracker, except: c.except, now: now, closing: closing, literal: j.literal}
}

// Rest says why the run is not at rest, or nothing if it is. wait is positive if
// it will be at rest after that long with no further activity.
func (j *Judge) Rest(now time.Duration) (wait time.Duration, why string) {
	if outages := j.standing(j.outages(now), now); len(outages) > 0 {
		return 0, outages[0].message
	}
	unrest := j.tracker.Quiet(now, j.tolerated(now))
	return unrest.Wait, unrest.Why
}

// tolerated lists the loops that the scenario puts up with. Rest would never
// come if it waited for them.
func (j *Judge) tolerated(now time.Duration) []*quiescence.Churn {
	loops := j.tracker.Loops(now)
	c := j.check(quiescesName)
	return slices.DeleteFunc(loops, func(loop *quiescence.Churn) bool {
		if c.level != fail {
			return !j.tracker.Certain(loop)
		}
		return len(j.excuses) == 0 || len(j.standing([]breach{{c, loopViolation(loop)}}, now)) > 0
	})
}

// Open lists the promises of failing checks that do not hold now, but still may
// come true. They are not explained.
func (j *Judge) Open(now time.Duration) []reports.Finding {
	var open []reports.Finding
	for _, b := range j.standing(j.broken(atDeadline, now, false), now) {
		if b.check.level == fail {
			open = append(open, j.finding(b, now, nil))
		}
	}
	return open
}

// Explained lists what would be found if time ran out now, warnings too, and even
// in a state that a step has expected: a settle may ask for that very finding.
func (j *Judge) Explained(now time.Duration) []reports.Finding {
	return j.explain(j.standing(j.everything(now), now), now)
}

func (j *Judge) everything(now time.Duration) []breach {
	j.literal = true
	defer func() { j.literal = false }()
	return j.pending(now)
}

// pending is all that a deadline would decide.
func (j *Judge) pending(now time.Duration) []breach {
	return slices.Concat(j.broken(atDeadline, now, true), j.outages(now))
}

// Findings lists all that has been decided, in the order in which it was.
func (j *Judge) Findings() []reports.Finding { return slices.Clone(j.outcome.Findings) }

// Resources lists the run's top-level custom resources.
func (j *Judge) Resources() []history.Ref {
	var refs []history.Ref
	for _, resource := range j.world.Resources().Sorted() {
		if root := j.world.Root(resource); root == resource || root.Gone && len(resource.Owners) == 0 {
			refs = append(refs, resource.Ref)
		}
	}
	return refs
}

// Leftovers lists what teardown still waits for.
func (j *Judge) Leftovers() []history.Ref {
	c := j.check(cleansUpName)
	if c.level == ignore {
		return nil
	}
	var refs []history.Ref
	for _, b := range j.standing(j.broken(afterTeardown, j.world.Now, false), j.world.Now) {
		refs = append(refs, b.related...)
	}
	return refs
}

// Bypassed lists the operators that ran without a request reaching the proxy.
// One that only ever crashed may simply not have got that far.
func (j *Judge) Bypassed() []string {
	var names []string
	for _, op := range j.world.Operators {
		steady := slices.ContainsFunc(op.Running(), func(i *activity.Instance) bool {
			return !i.HasExited() && j.world.Now-i.Started >= j.world.Header.Quiet
		})
		// What a suite has started with an operator's permissions may be a tool that only waits.
		if op.Requests == 0 && !op.Unproxied && op.Installer != history.InstalledBySuite && op.Phase == history.Installed && steady {
			names = append(names, op.Name)
		}
	}
	return names
}

func (j *Judge) observeCost(record history.Record) {
	if j.world.TornDown || len(j.world.Experiments) > 0 {
		return
	}
	j.writes, j.lastChange = j.tracker.Writes, j.tracker.LastChange()
	switch op := record.Operator; {
	case op != nil && op.Event == history.Installed && j.installed == 0:
		j.installed = j.world.Now
	case op != nil && op.Event == history.Exited && !op.Stopped:
		j.restarts++
	}
}

// Cost is what the operators needed for the steps. Writes are those that
// changed something other than a lock or a heartbeat.
func (j *Judge) Cost() reports.Cost {
	return reports.Cost{ConvergeSeconds: seconds(max(0, j.lastChange-j.installed)), Writes: j.writes, Restarts: j.restarts}
}

func seconds(d time.Duration) float64 { return d.Round(time.Millisecond).Seconds() }
