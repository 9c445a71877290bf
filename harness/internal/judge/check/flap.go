package check

import (
	"fmt"
	"regexp"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/explain"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

const flapsReason = "Flaps"

// passing is what an operator says for as long as a reconcile takes.
var passing = regexp.MustCompile(`(?i)reconciling|progress|syncing`)

// flap is the times that a resource has said that it is unready, and then ready again,
// while nothing happened to it. Such a loop is too slow to keep a run from rest.
type flap struct {
	activity.Streak
	// said is the flaw that it has, or last had.
	said *graph.Flaw
}

// flaps are by top-level resource. One is followed from when it has been ready.
type flaps map[*graph.Object]*flap

func (f flaps) observe(v view, record history.Record, news activity.News) {
	if v.Faulted() || record.Fault != nil || record.Step != nil && record.Step.Traits.Writes() || record.Operator != nil {
		clear(f)
	}
	if record.Mark != nil && record.Mark.Kind == history.Settled {
		for resource := range v.Resources() {
			if f[resource] == nil && resource.Flaw == nil {
				f[resource] = &flap{}
			}
		}
	}
	if news.Edit == nil || len(f) == 0 {
		return
	}
	o := news.Edit.Object
	switch root := v.Root(o); {
	case f[root] == nil:
	case root != o && o.ReadinessChanged == v.now, root == o && (o.Deletion != nil || o.SpecChanged == v.now):
		delete(f, root)
	case root != o || o.ReadinessChanged != v.now:
	case o.Flaw != nil:
		f[o].said = o.Flaw
	case f[o].said != nil && v.now-f[o].said.Since >= v.Header.Quiet*3/4 && !passing.MatchString(f[o].said.Text):
		f[o].Add(v.now)
	}
}

// watchedUntil is how long a flap that has not come often enough may take to come again.
func (f flaps) watchedUntil(header history.Header) (until time.Duration) {
	for _, flap := range f {
		if flap.Count > 0 && flap.Count < activity.Insistent {
			until = max(until, flap.Last+min(10*header.Quiet, header.Timeout/2))
		}
	}
	return until
}

func (f flaps) violations(v view) (found []violation) {
	flapping := graph.Set{}
	for o, flap := range f {
		flapping.Put(o, flap.Count >= activity.Insistent && v.now < v.Lapses(flap.Streak) && !v.hides(o, flap.said.Field))
	}
	for _, o := range flapping.Sorted() {
		found = append(found, violation{
			reason: flapsReason, object: o.Ref, since: f[o].Since, cause: explain.Cause(explain.KeepsChanging, o.Ref), story: setting(o),
			message: fmt.Sprintf("%s keeps going from ready to unready and back", o.Ref),
			facts: []string{
				fmt.Sprintf("that has happened %d times since %s, with no step or fault, and no change in the readiness of anything under it", f[o].Count, graph.Clock(f[o].Since)),
				fmt.Sprintf("the last time, it %s", f[o].said.Text),
			},
		})
	}
	return found
}
