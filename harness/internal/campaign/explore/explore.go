package explore

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// Options bound an exploration, and follow it.
type Options struct {
	// Kinds is empty for all.
	Kinds []Kind
	// Budget is the time after which no plan goes on; 0 means no limit. A plan
	// that has failed by then, or is stuck, is still followed up.
	Budget time.Duration
	// Shard is nil for all plans.
	Shard *reports.Shard
	// only, in tests, keeps the plans whose title has this in it.
	only string
	// Progress is called, one call at a time, when the plans are known and after each.
	Progress func(Progress)
	// Found is called with the first run of each cause, and with a clean run that does not pass.
	Found func(reports.Run)
}

// Progress is how far an exploration is.
type Progress struct {
	Played, Total, Found int
	// Left is an estimate, and 0 while there is none.
	Left time.Duration
}

// trial is a plan for a subject.
type trial struct {
	*subject
	plan
}

func (t trial) id() string { return t.ID + ": " + t.title }

func (t trial) edit(s *scenario.Scenario) {
	t.plan.edit(s)
	t.waive(s)
}

type explorer struct {
	Options
	session *campaign.Session
	// uninterrupted ends with an interrupt, and budgeted also with the budget.
	uninterrupted, budgeted context.Context
	journal                 *journal
	slots                   *slots
	began                   time.Time
	resumed                 int

	mu    sync.Mutex
	count reports.Exploration
	// trials are all that count. One that has been split is replaced by its parts.
	trials []trial
	done   map[string]entry
	causes map[string]*cause
	// troubled has the changes that did not pass by themselves, each with the key of its bug, if any.
	troubled map[string]string
	// erring has the key of the cause that each lasting error was first seen with.
	erring map[string]string
	// flawed are the reference runs that show a bug.
	flawed   []reports.Run
	problems []error
}

// Explore explores cases, and returns a run for each plan that it ran.
func Explore(ctx context.Context, session *campaign.Session, cases []scenario.Case, options Options) ([]reports.Run, *reports.Exploration, error) {
	e := &explorer{
		Options: options, session: session, uninterrupted: ctx, budgeted: ctx,
		done: map[string]entry{}, causes: map[string]*cause{}, troubled: map[string]string{}, erring: map[string]string{},
	}
	if options.Budget > 0 {
		var cancel context.CancelFunc
		e.budgeted, cancel = context.WithTimeout(ctx, options.Budget)
		defer cancel()
	}
	var runs []reports.Run
	for _, c := range cases {
		planned, unclean, err := e.learn(ctx, c)
		if err != nil && ctx.Err() == nil {
			return nil, nil, err
		}
		if e.trials = append(e.trials, planned...); unclean != nil {
			e.Found(*unclean)
			runs, e.count.Unexplored = append(runs, *unclean), append(e.count.Unexplored, c.ID)
		}
	}
	if len(runs) > 0 && len(e.trials) == 0 || ctx.Err() != nil {
		return append(runs, e.flawed...), nil, nil
	}
	runs = append(runs, e.flawed...)
	slices.SortStableFunc(e.trials, func(a, b trial) int { return b.odds - a.odds })

	var err error
	if e.journal, err = openJournal(ctx, session, e.trials); err != nil {
		return nil, nil, err
	}
	e.slots = newSlots(session.Parallel, session.Capacity)
	e.runAll(ctx, e.trials)
	for _, t := range e.trials {
		if done, ran := e.done[t.id()]; ran {
			runs = append(runs, done.Run)
		}
	}
	e.count.Planned, e.count.Left = len(e.trials)+e.count.Dropped, len(e.trials)-e.count.Played
	e.count.Coverage = e.coverage()
	return runs, &e.count, cmp.Or(append(e.problems, e.journal.close(ctx.Err() != nil))...)
}

// elsewhere reports whether a plan is another shard's. Each shard learns by
// itself, so this goes by the title alone.
func (e *explorer) elsewhere(p plan) bool {
	return !strings.Contains(p.title, e.only) || e.Shard != nil && int(hash(p.title)>>8)%e.Shard.Count != e.Shard.Index
}

func (e *explorer) setting() scenario.Setting {
	return scenario.Setting{Namespace: "seatrial-explored", Backend: e.session.Backend, Offline: e.session.Cluster.Offline}
}

func (e *explorer) add(t trial) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.trials = append(e.trials, t)
}

// record counts a plan that has been run, and saves it for after an interrupt.
func (e *explorer) record(t trial, done entry) {
	done.Run.ID = t.id()
	e.mu.Lock()
	defer e.mu.Unlock()
	e.note(t, done)
	e.problems = append(e.problems, e.journal.add(done))
	if done.Split == nil {
		e.report()
	}
}

// note counts a plan. The caller holds e.mu.
func (e *explorer) note(t trial, done entry) {
	if done.Split != nil {
		return
	}
	e.done[done.Run.ID] = done
	e.count.Played++
	if len(t.changes) == 1 && (done.Bug != nil || done.Refused) {
		id := t.changeID(t.changes[0])
		known := e.troubled[id]
		if known == "" && done.Run.Verdict == reports.Fail {
			known = done.Bug.Cause
		}
		e.troubled[id] = known
	}
	switch {
	case done.Bug != nil:
		e.count.Add(*done.Bug)
	case done.Refused:
		e.count.Refused++
	case done.Run.Verdict == reports.Inconclusive:
		e.count.Unfired++
	}
}

// resume takes over a plan that was run before an interrupt, and reports whether it was.
func (e *explorer) resume(t trial) bool {
	done, ran := e.journal.finished(t)
	switch {
	case !ran:
		return false
	case done.Split != nil:
		for _, part := range e.replace(t, done.Split) {
			e.resume(part)
		}
		return true
	}
	shows := done.Bug != nil && done.Bug.Run == done.Run.ID
	if shows && done.Bug.Scenario != "" {
		c := e.cause(done.Bug.Cause)
		c.confirming.Lock()
		c.bug = done.Bug
		c.seen.Store(true)
		c.confirming.Unlock()
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.note(t, done); shows {
		e.Found(done.Run)
	}
	return true
}

func (e *explorer) report() {
	progress := Progress{Played: e.count.Played, Total: len(e.trials), Found: len(e.count.Found)}
	if executed := e.count.Played - e.resumed; executed > 0 {
		progress.Left = time.Since(e.began) / time.Duration(executed) * time.Duration(progress.Total-e.count.Played)
	}
	if deadline, bounded := e.budgeted.Deadline(); bounded {
		progress.Left = max(0, min(progress.Left, time.Until(deadline)))
	}
	e.Progress(progress)
}

// coverage counts the plans for each field and each kind of fault.
func (e *explorer) coverage() []reports.Coverage {
	var rows []reports.Coverage
	for _, t := range e.trials {
		row := reports.Coverage{Plans: string(t.kind)}
		switch done, ran := e.done[t.id()]; {
		case !ran:
			row.Left = 1
		case done.Bug != nil && !t.divisible(): // otherwise it is open which of its changes failed
			row.Failed = 1
		case done.Run.Verdict == reports.Pass:
			row.Passed = 1
		default:
			row.Untested = 1
		}
		for _, row.Target = range t.covers {
			rows = append(rows, row)
		}
	}
	return reports.SumCoverage(rows)
}
