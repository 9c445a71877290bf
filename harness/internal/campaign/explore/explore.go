package explore

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/campaign/differential"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// referenceRuns is how many clean runs are learnt from.
const referenceRuns = 3

// Options bound an exploration, and follow it.
type Options struct {
	// Budget is the time after which no plan goes on; 0 means no limit. A plan
	// that has failed by then is still run again, to confirm it.
	Budget time.Duration
	// Shard is nil for all plans.
	Shard *reports.Shard
	// only, in tests, keeps the plans whose title has this prefix.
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

// subject is one case under exploration.
type subject struct {
	scenario.Case
	// bound is the case in some namespace, for what does not depend on that.
	bound *scenario.Scenario
	clean []differential.Clean
}

// trial is a plan for a subject.
type trial struct {
	*subject
	plan
}

func (t trial) id() string { return t.ID + ": " + t.title }

type explorer struct {
	Options
	session *campaign.Session
	// budgeted ends with the budget.
	budgeted context.Context
	journal  *journal

	mu       sync.Mutex
	count    reports.Exploration
	runs     map[string]reports.Run
	causes   map[string]*cause
	total    int
	began    time.Time
	resumed  int
	problems []error
}

// Explore explores cases, and returns a run for each plan that it ran.
func Explore(ctx context.Context, session *campaign.Session, cases []scenario.Case, options Options) ([]reports.Run, *reports.Exploration, error) {
	e := &explorer{Options: options, session: session, budgeted: ctx, runs: map[string]reports.Run{}, causes: map[string]*cause{}}
	if options.Budget > 0 {
		var cancel context.CancelFunc
		e.budgeted, cancel = context.WithTimeout(ctx, options.Budget)
		defer cancel()
	}
	var runs []reports.Run
	var trials []trial
	for _, c := range cases {
		planned, unclean, err := e.learn(ctx, c)
		if err != nil {
			return nil, nil, err
		}
		trials, runs = append(trials, planned...), append(runs, unclean...)
		if len(unclean) > 0 {
			e.count.Unexplored = append(e.count.Unexplored, c.ID)
		}
	}
	if len(runs) > 0 && len(trials) == 0 || ctx.Err() != nil {
		return runs, nil, nil
	}
	slices.SortStableFunc(trials, func(a, b trial) int { return b.odds - a.odds })

	var err error
	if e.journal, err = openJournal(ctx, session, trials, e.restore); err != nil {
		return nil, nil, err
	}
	e.runAll(ctx, trials)
	for _, t := range trials {
		if run, executed := e.runs[t.id()]; executed {
			runs = append(runs, run)
		}
	}
	e.count.Left = len(trials) - e.count.Played
	return runs, &e.count, cmp.Or(append(e.problems, e.journal.close(ctx.Err() != nil))...)
}

// learn runs a case cleanly, and returns its plans or a run that did not pass.
func (e *explorer) learn(ctx context.Context, c scenario.Case) ([]trial, []reports.Run, error) {
	e.session.Cluster.Log.Info(fmt.Sprintf("learning from %d clean runs", referenceRuns), "run", c.ID)
	jobs := make([]campaign.Job, referenceRuns)
	for i := range jobs {
		jobs[i] = campaign.Job{Case: c, Seed: e.session.Seed, Repeat: i, Dir: campaign.Folder(c.ID, i), Quiet: true, Clean: []differential.Clean{}}
	}
	runs := e.session.RunAll(ctx, jobs, func(campaign.Job, reports.Run) {})
	if i := slices.IndexFunc(runs, func(run reports.Run) bool { return run.Verdict != reports.Pass }); i >= 0 {
		e.Found(runs[i])
		return nil, runs[i : i+1], nil
	}
	if ctx.Err() != nil {
		return nil, nil, nil
	}
	bound, err := c.Bind(e.setting())
	if err != nil {
		return nil, nil, err
	}
	s := &subject{Case: c, bound: bound}
	var traces []*trace
	for _, job := range jobs {
		dir := e.session.Path(job.Dir)
		clean, err := differential.ReadClean(dir)
		if err != nil {
			return nil, nil, err
		}
		t, err := readTrace(history.Read(filepath.Join(dir, history.FileName)), bound.Steps)
		if err != nil {
			return nil, nil, err
		}
		s.clean, traces = append(s.clean, clean), append(traces, t)
	}
	kept, dropped := newReference(bound.Steps, traces).plans(e.session.Seed)
	kept, dropped = slices.DeleteFunc(kept, e.elsewhere), slices.DeleteFunc(dropped, e.elsewhere)
	e.count.Planned += len(kept) + len(dropped)
	e.count.Dropped += len(dropped)
	trials := make([]trial, len(kept))
	for i, p := range kept {
		trials[i] = trial{s, p}
	}
	return trials, nil, nil
}

// elsewhere reports whether a plan is another shard's. Each shard learns by
// itself, so this goes by the title alone.
func (e *explorer) elsewhere(p plan) bool {
	return !strings.HasPrefix(p.title, e.only) || e.Shard != nil && int(hash(p.title)>>8)%e.Shard.Count != e.Shard.Index
}

func (e *explorer) setting() scenario.Setting {
	return scenario.Setting{Namespace: "seatrial-explored", Backend: e.session.Backend, Offline: e.session.Cluster.Offline}
}

func (e *explorer) runAll(ctx context.Context, trials []trial) {
	e.total, e.began, e.resumed = len(trials), time.Now(), e.count.Played
	trials = slices.DeleteFunc(slices.Clone(trials), func(t trial) bool { _, executed := e.runs[t.id()]; return executed })
	e.report()
	var group errgroup.Group
	group.SetLimit(e.session.Parallel)
	for _, t := range trials {
		group.Go(func() error {
			if e.budgeted.Err() == nil {
				e.try(ctx, t)
			}
			return nil
		})
	}
	_ = group.Wait() // a plan's error is its verdict
}

// try runs a plan and, if it fails for a new cause, follows that up.
func (e *explorer) try(ctx context.Context, t trial) {
	run := e.execute(e.budgeted, t, t.id(), t.edit, t.clean)
	if run.Verdict == reports.Error && e.budgeted.Err() != nil {
		// A check may have failed before the budget ended the run.
		run.Verdict = reports.Pass
		if ctx.Err() != nil || campaign.Rejudge(e.session.Out, &run) != nil || run.Verdict != reports.Fail {
			return
		}
	}
	done := entry{Run: run}
	if run.Verdict == reports.Fail {
		if done = e.followUp(ctx, t, run); ctx.Err() != nil && done.Bug.Scenario == "" {
			return
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.note(done)
	e.problems = append(e.problems, e.journal.add(done))
	e.report()
}

// execute runs the subject with an edit, as a run of that id.
func (e *explorer) execute(ctx context.Context, t trial, id string, edit func(*scenario.Scenario), clean []differential.Clean) reports.Run {
	run := e.session.Run(ctx, campaign.Job{Case: t.Case, Seed: e.session.Seed, Dir: campaign.Folder(id, 0), Edit: edit, Clean: clean, Quiet: true})
	run.ID = id
	refused := slices.IndexFunc(run.Findings, func(f reports.Finding) bool { return f.Step == disturbance && f.Check == "patch" })
	if refused >= 0 {
		run.Verdict, run.Message, run.Findings = reports.Inconclusive, "the cluster refused the drift: "+run.Findings[refused].Message, nil
	}
	return run
}

// note counts a plan. The caller holds e.mu.
func (e *explorer) note(done entry) {
	e.runs[done.Run.ID] = done.Run
	e.count.Played++
	switch {
	case done.Bug != nil:
		e.count.Add(*done.Bug)
	case done.Run.Verdict == reports.Inconclusive:
		e.count.Unfired++
	}
}

// restore takes over a plan that was run before an interrupt.
func (e *explorer) restore(done entry) {
	e.note(done)
	if done.Bug != nil && done.Bug.Run == done.Run.ID {
		if done.Bug.Scenario != "" {
			e.causes[done.Bug.Cause] = &cause{bug: done.Bug}
		}
		e.Found(done.Run)
	}
}

func (e *explorer) report() {
	progress := Progress{Played: e.count.Played, Total: e.total, Found: len(e.count.Found)}
	if executed := e.count.Played - e.resumed; executed > 0 {
		progress.Left = time.Since(e.began) / time.Duration(executed) * time.Duration(e.total-e.count.Played)
	}
	if deadline, bounded := e.budgeted.Deadline(); bounded {
		progress.Left = max(0, min(progress.Left, time.Until(deadline)))
	}
	e.Progress(progress)
}
