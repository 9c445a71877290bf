package explore

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/campaign/differential"
	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/run"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
	"github.com/seatrial/seatrial/reports"
)

// referenceRuns is how many clean runs are learnt from.
const referenceRuns = 3

// subject is one case under exploration.
type subject struct {
	scenario.Case
	// bound is the case in some namespace, for what does not depend on that.
	bound *scenario.Scenario
	flaws
	reuse cluster.Reuse
	// manifests is nil if a step may write them.
	manifests *manifest.Cache

	// lag is set while a witness shows that observedGeneration stays behind, or has shown it.
	lag atomic.Pointer[scenario.Exception]

	mu sync.Mutex
	// pause is the longest that its operators have been seen to rest before they went on.
	pause time.Duration
	// references are the undisturbed runs that plans are compared with, by plan.reference.
	references map[string]func() undisturbed
}

// undisturbed are the runs of a scenario without its disturbance, or the first that did not pass.
type undisturbed struct {
	clean []differential.Clean
	// dirs stand in for clean where few plans share the runs, whose states would fill the memory.
	dirs    []string
	unclean *outcome
}

// read fills in clean from dirs.
func (u undisturbed) read() undisturbed {
	for _, dir := range u.dirs {
		clean, err := differential.ReadClean(dir)
		if err != nil {
			return undisturbed{unclean: &outcome{Run: reports.Run{Verdict: reports.Error, Message: err.Error()}}}
		}
		u.clean = append(u.clean, clean)
	}
	return u
}

// learn runs a case cleanly, and returns its plans or a run that did not pass.
func (e *explorer) learn(ctx context.Context, c scenario.Case) ([]trial, *reports.Run, error) {
	e.session.Cluster.Log.Info(fmt.Sprintf("learning from %d clean runs", referenceRuns), "run", c.ID)
	bound, err := c.Bind(e.setting())
	if err != nil {
		return nil, nil, err
	}
	s := &subject{Case: c, bound: bound, reuse: cluster.Reuse{Owner: c.ID}, references: map[string]func() undisturbed{}}
	s.waived = map[string]scenario.CheckConfig{}
	if !slices.ContainsFunc(bound.Steps, func(step scenario.Step) bool { return step.Exec != nil || isSuite(step) }) {
		s.manifests = &manifest.Cache{}
	}
	whole, unclean, err := e.refer(ctx, s, "", s.referenceJobs(e.session.Seed), bound.Steps, nil)
	if whole == nil {
		return nil, unclean, err
	}
	s.reuse.CRDs, s.pause = whole.lastingCRDs(), whole.longestPause()

	var kept, dropped []plan
	if e.wants(Faults) {
		kept, dropped = whole.plans(e.session.Seed)
	}
	more, err := e.planForResources(ctx, s, whole)
	if err != nil {
		return nil, nil, err
	}
	kept, dropped = slices.DeleteFunc(append(kept, more...), e.elsewhere), slices.DeleteFunc(dropped, e.elsewhere)
	e.count.Dropped += len(dropped)
	trials := make([]trial, len(kept))
	for i, p := range kept {
		trials[i] = trial{s, p}
	}
	return trials, nil, nil
}

func (s *subject) referenceJobs(seed int64) []campaign.Job {
	jobs := make([]campaign.Job, referenceRuns)
	for i := range jobs {
		jobs[i] = campaign.Job{
			Case: s.Case, Seed: seed, Repeat: i, Quiet: true,
			Clean: []differential.Clean{}, Reuse: new(s.reuse), Manifests: s.manifests,
		}
	}
	return jobs
}

// refer makes reference runs, and keeps them for the plans with that name as
// their reference. It returns none if one did not pass, or after an interrupt.
// alike, if set, is the whole scenario's reference, whose runs count too.
func (e *explorer) refer(ctx context.Context, s *subject, name string, jobs []campaign.Job, steps []scenario.Step, alike *reference) (*reference, *reports.Run, error) {
	if unclean := e.runReferences(ctx, s, strings.TrimSuffix(s.ID+": "+name, ": "), jobs); unclean != nil || ctx.Err() != nil {
		return nil, unclean, nil
	}
	var saved undisturbed
	var traces []*trace
	for _, job := range jobs {
		dir := e.session.Path(job.Dir)
		clean, err := differential.ReadClean(dir)
		if err != nil {
			return nil, nil, err
		}
		t, err := readTrace(history.Read(filepath.Join(dir, history.FileName)), steps)
		if err != nil {
			return nil, nil, err
		}
		saved.clean, traces = append(saved.clean, clean), append(traces, t)
	}
	if alike != nil {
		saved.clean, traces = append(saved.clean, s.references[""]().clean...), append(traces, alike.traces...)
	}
	s.references[name] = func() undisturbed { return saved }
	return newReference(steps, traces), nil, nil
}

// referenceOf returns the runs that a plan is compared with, and makes them if it is the first to ask.
func (e *explorer) referenceOf(ctx context.Context, t trial) undisturbed {
	if t.uncompared {
		return undisturbed{clean: []differential.Clean{}}
	}
	t.mu.Lock()
	if t.references[t.reference] == nil {
		t.references[t.reference] = sync.OnceValue(func() undisturbed { return e.runUndisturbed(ctx, t, t.id(), t.edit) })
	}
	runs := t.references[t.reference]
	t.mu.Unlock()
	return runs().read()
}

// runUndisturbed makes the two runs that seatrial run would make before the disturbed one.
func (e *explorer) runUndisturbed(ctx context.Context, t trial, id string, edit func(*scenario.Scenario)) (runs undisturbed) {
	t.plan = t.undisturbed()
	for i := range 2 {
		o := e.execute(ctx, attempt{
			trial: t, id: fmt.Sprintf("%s, clean %d", id, i), clean: []differential.Clean{}, givesUp: onAnything,
			edit: func(s *scenario.Scenario) {
				edit(s)
				s.Steps = run.Undisturbed(s.Steps)
			},
		})
		if o.Verdict != reports.Pass {
			return undisturbed{unclean: &o}
		}
		runs.dirs = append(runs.dirs, e.session.Path(o.Dir))
	}
	return runs
}

// longestPause is the longest time between two changes under a resource, within one step.
func (l *reference) longestPause() (longest time.Duration) {
	for _, t := range l.traces {
		var last time.Duration
		for _, e := range t.edits {
			if t.world.Root(e.Object) != nil {
				longest, last = max(longest, e.At-max(last, t.began[e.step])), e.At
			}
		}
	}
	return longest
}
