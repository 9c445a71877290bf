package check

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// A history may allow two readings. The judge then asks for an experiment, or
// for more time. No such wait is a finding: each ends by itself.

const (
	// watchedQuiets is how many times quiet a run goes on after its last spec changed.
	watchedQuiets = 4
	// cleanRestarts is how many restarts in a row clear an operator of one replacement.
	cleanRestarts = 3
)

// Experiment is what to try next, once the steps are over. It has no Kind if there
// is nothing to try now. atRest means that nothing is left to wait for but that.
func (j *Judge) Experiment(now time.Duration, atRest bool) history.Mark {
	w, c := j.world, j.check(Idempotent)
	if c.level == ignore || len(w.Resources()) == 0 || len(j.Restartable()) == 0 {
		return history.Mark{}
	}
	mute, restart, resync := w.Latest(history.Mute), w.Latest(history.Restart), w.Latest(history.Resync)
	replaced, doubted := c.checker.(*idempotent).doubt()
	switch beats := j.tracker.Doubted(now); {
	case mute.Kind != "" && w.Latest(history.Unmute).Kind == "":
		if j.tracker.Heard(now) {
			return history.Mark{Kind: history.Unmute}
		}
	case resync.Kind != "" && now-resync.At >= w.Header.Quiet && j.erredSince(resync.At, now):
		return history.Mark{Kind: history.Resync} // for as long as each brings an error
	case !atRest:
	case doubted && j.restartsSince(replaced) < cleanRestarts:
		return history.Mark{Kind: history.Restart}
	case now+w.Header.Quiet >= j.watchedUntil() && (resync.Kind == "" || resync.At < j.watchedUntil()-w.Header.Quiet):
		return history.Mark{Kind: history.Resync}
	case restart.Kind == "":
		// The restart comes last, since it would put off a late stage that is timed in memory.
		if resync.Kind != "" && now >= resync.At+w.Header.Quiet {
			return history.Mark{Kind: history.Restart}
		}
	case mute.Kind == "" && len(beats) > 0 && j.check(quiescesName).level != ignore:
		return history.Mark{Kind: history.Mute, Objects: beats}
	}
	return history.Mark{}
}

// Restartable names the operators that are at work.
func (j *Judge) Restartable() []string {
	var names []string
	for _, op := range j.world.Operators {
		if j.world.Expected(op) && !j.world.PermissionsRevoked(op) && !j.check(Idempotent).except.Hide(op.Ref(), nil) {
			names = append(names, op.Name)
		}
	}
	return names
}

// watchedUntil is when the run has been watched for long enough. One second of silence is not.
func (j *Judge) watchedUntil() time.Duration {
	header := j.world.Header
	var until time.Duration
	for resource := range j.world.Resources() {
		began := resource.SpecChanged
		if done := j.work.done[resource]; done != nil { // a slow operator's timers start late
			began = max(began, done.began)
		}
		until = max(until, began+min(watchedQuiets*header.Quiet+header.Quiet/2, header.Timeout/3))
	}
	if replaced, doubted := j.check(Idempotent).checker.(*idempotent).doubt(); doubted {
		until = max(until, replaced+min(10*header.Quiet, header.Timeout/2))
	}
	return until
}

func (j *Judge) restartsSince(then time.Duration) (n int) {
	for _, experiment := range j.world.Experiments {
		if experiment.Kind == history.Restart && experiment.At > then {
			n++
		}
	}
	return n
}

func (j *Judge) erredSince(then, now time.Duration) bool {
	v := j.view(j.check(convergesName), now, false)
	for root, failure := range j.world.Failures() {
		if failure.Last > then && j.check(convergesName).level == fail && !v.expected(root) && !v.hides(root, nil) && len(j.excuses) == 0 && !objects(root, failure.Text) {
			return true
		}
	}
	return false
}

// Patience is how much longer to wait for something that an operator may still do.
func (j *Judge) Patience(now time.Duration) time.Duration {
	w, v := j.world, j.view(j.check(convergesName), now, false)
	if w.Faulted() {
		return 0
	}
	until, long := time.Duration(0), w.Header.Timeout*2/3
	if c := j.check(quiescesName); c.level != ignore {
		until = max(j.tracker.Stirring(), c.checker.(quiesces).watchedUntil(w.Header))
	}
	if v.Header.Shared || len(j.Restartable()) > 0 {
		for _, resource := range j.lacking(now) {
			if !w.Statusless(resource) && !resource.Gone {
				until = max(until, max(resource.Born, j.installed)+long)
			}
		}
	}
	// The scenario may have asked for that state only as a step on the way.
	for o := range w.Unready() {
		if root := w.Root(o); root != nil && root != o && w.HoldsUp(o) && w.AsExpected(o) && root.Status.Tone != graph.Bad {
			until = max(until, o.Flaw.Since+long)
		}
	}
	return max(0, until-now)
}

// Watching is Patience once the steps are over.
func (j *Judge) Watching(now time.Duration) time.Duration {
	w := j.world
	if j.check(Idempotent).level == ignore || len(j.Restartable()) == 0 {
		return j.Patience(now)
	}
	until := j.watchedUntil()
	if resync := w.Latest(history.Resync); resync.Kind != "" {
		until = max(until, resync.At+w.Header.Quiet)
	}
	restart := w.Latest(history.Restart)
	if restart.Kind == "" && len(w.Resources()) > 0 || w.Latest(history.Mute).Kind != "" && w.Latest(history.Unmute).Kind == "" {
		until = max(until, now+w.Header.Quiet)
	}
	// What a restart did not cure may be tried again only at long intervals.
	recurs := func(s activity.Streak) bool {
		return restart.Kind != "" && s.Since < restart.At && s.Last > restart.At && s.Count < activity.Insistent
	}
	if slices.ContainsFunc(w.Rejections(), func(r *activity.Rejection) bool { return recurs(r.Streak) }) ||
		slices.ContainsFunc(slices.Collect(maps.Values(w.Failures())), func(f *activity.Failure) bool { return recurs(f.Streak) }) {
		until = max(until, restart.At+w.Header.Timeout/2)
	}
	return max(until-now, j.Patience(now))
}

func (j *Judge) lacking(now time.Duration) []*graph.Object {
	c := j.check(convergesName)
	if c.level != fail {
		return nil
	}
	return j.work.lacking(j.view(c, now, false))
}

// Overloaded says why a wait that has run out is not the operator's doing, if it is not.
func (j *Judge) Overloaded(now time.Duration) error {
	w := j.world
	if w.Faulted() {
		return nil
	}
	if latency, slow := j.tracker.Overloaded(); slow {
		return fmt.Errorf("a request to the API server takes %s", graph.Span(latency))
	}
	for _, o := range w.Unready().Sorted() {
		event, _ := w.Event(o)
		switch {
		case o.Deletion != nil || now-o.Changed < w.Header.Timeout/2:
		case o.IsWorkload() && o.State.Int("status", "observedGeneration") < o.State.Int("metadata", "generation"):
			return fmt.Errorf("its controller has not seen %s since %s", o.Ref, graph.Clock(o.Changed))
		case o.Is("Pod") && event.Reason == "Pulling":
			return fmt.Errorf("%s is still pulling an image", o.Ref)
		}
	}
	return nil
}

// IsCustom reports whether a resource of the API is a custom kind of this run.
func (j *Judge) IsCustom(resource schema.GroupResource) bool { return j.world.IsCustom(resource) }
