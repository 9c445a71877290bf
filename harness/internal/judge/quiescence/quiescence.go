// Package quiescence decides whether a run has come to rest. Silence alone is not
// rest, because an operator that hangs or is not running is silent too.
package quiescence

import (
	"container/list"
	"fmt"
	"net/http"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// Tracker follows the activity of a run.
type Tracker struct {
	// Except hides objects and fields, whose changes are then no activity.
	Except field.Exceptions
	// Writes counts the operators' changes that were activity.
	Writes int

	world  *activity.World
	churns map[history.Ref]*Churn
	recent list.List // of *Churn, the latest first
	loops  map[*Churn]struct{}
	// event is the latest activity other than a change to an object.
	event moment
	// stepped is when a step last began that writes.
	stepped time.Duration
	step    history.Step
	// unanswered are the custom resources that no operator has reacted to since
	// their spec changed, and specChanged is the latest such change.
	unanswered  map[*graph.Object]struct{}
	specChanged time.Duration
	watched     map[watch]struct{}
	spins       map[spinKey]*Spin
	beats       map[*graph.Object]*Beat
	// settled is when a settle last came to rest.
	settled time.Duration
	// latency is a moving mean of how long requests take.
	latency time.Duration
}

type moment struct {
	at   time.Duration
	what string
}

type watch struct{ operator, instance, group, resource, namespace string }

// NewTracker returns a tracker that must see each record just after w has.
func NewTracker(w *activity.World) *Tracker {
	return &Tracker{
		world: w, churns: map[history.Ref]*Churn{}, loops: map[*Churn]struct{}{},
		unanswered: map[*graph.Object]struct{}{}, watched: map[watch]struct{}{},
		spins: map[spinKey]*Spin{}, beats: map[*graph.Object]*Beat{},
		event: moment{what: "the run began"},
	}
}

// Observe takes a record and what the world made of it.
func (t *Tracker) Observe(record history.Record, news activity.News) {
	if news.Edit != nil {
		t.observeEdit(news.Edit)
		t.observeAnswer(news.Edit)
	}
	for _, edit := range news.Attributed {
		t.observeAttributed(edit)
		t.observeBeat(edit)
		t.answer(edit.Object)
	}
	switch {
	case record.Request != nil:
		t.observeRequest(record.Request)
	case record.Operator != nil:
		t.note("operator %s: %s", record.Operator.Name, record.Operator.Event)
		if record.Operator.Event == history.Exited {
			clear(t.watched)
		}
	case record.Mark != nil && record.Mark.Kind == history.Settled:
		t.settled = t.world.Now
	case record.Mark != nil && (record.Mark.Kind == history.Restart || record.Mark.Kind == history.Twin):
		t.note("the harness began a %s", record.Mark.Kind)
	case record.Fault != nil && record.Fault.Phase != history.Armed:
		t.note("fault %s: %s", record.Fault.Name, record.Fault.Phase)
	case record.Step != nil && !record.Step.Traits.Has(history.Reads):
		t.note("step %q: %s", graph.StepName(*record.Step), record.Step.Phase)
		if record.Step.Phase == history.Began {
			t.stepped, t.step = t.world.Now, *record.Step
		}
	}
}

func (t *Tracker) note(format string, args ...any) {
	t.event = moment{t.world.Now, fmt.Sprintf(format, args...)}
}

func (t *Tracker) observeRequest(r *history.Request) {
	// A fault that only slows requests down must not keep a poller from rest.
	if r.Fault != "" && (!activity.Accepted(r) || activity.Writes(r) && r.Resource != "leases" && r.Resource != "events") {
		t.note("fault %s hit a request of operator %s", r.Fault, r.Operator)
	}
	if r.Verb == "watch" && activity.Accepted(r) {
		key := watch{r.Operator, r.Instance, r.Group, r.Resource, r.Namespace}
		if _, renewed := t.watched[key]; !renewed {
			t.watched[key] = struct{}{}
			t.note("operator %s began to watch %s", r.Operator, r.Resource)
		}
	}
	if activity.Writes(r) {
		ref := t.world.RefOf(r)
		t.observeRewrite(ref)
		if r.Code != http.StatusConflict { // after which it starts again
			t.answer(t.world.Find(ref))
		}
	}
	t.observeTurn(r)
	t.observeLatency(r)
}

// Unrest is why a run is not at rest. The zero value means that it is.
type Unrest struct {
	Why string
	// Wait is how long it lasts if nothing more happens.
	Wait time.Duration
	// Churn is set if the reason is a change to an object.
	Churn *Churn
}

func (u *Unrest) extend(until, now time.Duration, why func() string) {
	if until-now > u.Wait {
		*u = Unrest{Why: why(), Wait: until - now}
	}
}

// Quiet reports what the quiet clock still waits for. The changes of tolerated
// loops do not count, nor do those that they cause under the same resource.
func (t *Tracker) Quiet(now time.Duration, tolerated []*Churn) Unrest {
	var unrest Unrest
	quiet := t.world.Header.Quiet
	unrest.extend(t.event.at+quiet, now, func() string { return t.event.what + " at " + graph.Clock(t.event.at) })
	last := t.event.at
	for e := t.recent.Front(); e != nil; e = e.Next() {
		churn := e.Value.(*Churn)
		if t.disregards(churn, tolerated) {
			continue
		}
		last = max(last, churn.all.Last)
		if until := churn.all.Last + churn.hold; until-now > unrest.Wait {
			unrest = Unrest{Why: fmt.Sprintf("%s changed at %s", churn.Ref, graph.Clock(churn.all.Last)), Wait: until - now, Churn: churn}
		}
		if unrest.Wait > 0 || now-churn.all.Last > quiet+secondsTick {
			break
		}
	}
	if unrest.Wait == 0 {
		unrest.extend(last+quiet+t.slack(), now, func() string { return "requests take " + graph.Span(t.latency) + ", so the operator may be slow too" })
		t.awaitOperators(&unrest, now, last)
	}
	return unrest
}

func (t *Tracker) disregards(churn *Churn, tolerated []*Churn) bool {
	// What others keep changing, such as an operand's own records, is not the operator's to stop.
	if churn.Writes.Count == 0 && churn.all.Count >= 8 && !churn.Object.IsWorkload() &&
		churn.all.Last-churn.all.Since >= min(10*t.world.Header.Quiet, t.world.Header.Timeout/2) {
		return true
	}
	for _, loop := range tolerated {
		if root := t.world.Root(loop.Object); loop == churn || loop.Name == "" && loop.Kind == churn.Kind || root != nil && root == t.world.Root(churn.Object) {
			return true
		}
	}
	return false
}

// LastChange is the time of the latest change that counted as activity.
func (t *Tracker) LastChange() time.Duration {
	if front := t.recent.Front(); front != nil {
		return front.Value.(*Churn).all.Last
	}
	return 0
}
