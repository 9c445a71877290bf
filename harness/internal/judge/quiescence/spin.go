package quiescence

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// Spin is one request that an operator makes again and again, with no pause and to no effect.
type Spin struct {
	activity.Streak
	// Call is the latest.
	Call *activity.Call

	waited time.Duration
}

type spinKey struct {
	operator, verb, subresource string
	object                      history.Ref
}

// A pause is the time between two requests in which the operator waited for no
// reply. One that has no watch must poll, so its reads may come much sooner.
const (
	spinPause = 150 * time.Millisecond
	pollPause = 20 * time.Millisecond
	// slowestSpin bounds the time between two turns on a busy machine.
	slowestSpin = time.Second
	// leastTurns is more than the burst of reconciles that an operator's own writes set off.
	leastTurns = 8
)

func (t *Tracker) observeTurn(r *history.Request) {
	if r.Verb == "watch" || r.Fault != "" || r.Resource == "" || r.Resource == "events" || r.Resource == "leases" || !activity.Accepted(r) && r.Code != http.StatusConflict && r.Code != http.StatusNotFound {
		return
	}
	w := t.world
	if o := w.ByUID(r.UID); o != nil && o.Foreign {
		return
	}
	key, waited := spinKey{r.Operator, r.Verb, r.Subresource, w.RefOf(r)}, w.Operator(r.Operator).Waited
	longest := pollPause
	watches := slices.ContainsFunc(w.Operator(r.Operator).Running(), func(i *activity.Instance) bool { return len(i.Watches) > 0 })
	if watches || activity.Writes(r) && activity.Accepted(r) {
		longest = spinPause
	}
	spin := t.spins[key]
	// The mean pause decides, since a busy machine makes single ones long.
	if spin == nil || w.Now-spin.Last > slowestSpin || spin.Since < t.LastChange() ||
		w.Now-spin.Since-(waited-spin.waited) > time.Duration(spin.Count+2)*longest {
		spin = &Spin{waited: waited}
		t.spins[key] = spin
	}
	// A write with a new version has changed something, if only what is no activity.
	if spin.Call == nil || spin.Call.ResourceVersion == r.ResourceVersion || !activity.Writes(r) {
		spin.Add(w.Now)
	}
	spin.Call = &activity.Call{Request: r, At: w.Now}
}

// Spins lists those that still go on, writes first.
func (t *Tracker) Spins(now time.Duration) []*Spin {
	maps.DeleteFunc(t.spins, func(_ spinKey, spin *Spin) bool { return t.world.Now-spin.Last > slowestSpin })
	var spins []*Spin
	for key, spin := range t.spins {
		going := now-spin.Last <= min(slowestSpin, spinPause+3*spin.Gap) && spin.Since >= t.LastChange()
		if going && (spin.Count >= leastTurns || spin.Count >= leastTurns/2 && activity.Writes(spin.Call.Request) && activity.Accepted(spin.Call.Request)) && !t.Except.Hide(key.object, nil) {
			spins = append(spins, spin)
		}
	}
	slices.SortFunc(spins, func(a, b *Spin) int {
		return cmp.Or(strings.Compare(b.Call.Verb, a.Call.Verb), graph.CompareRefs(t.world.RefOf(a.Call.Request), t.world.RefOf(b.Call.Request)))
	})
	return spins
}

// Sustained tells a spin from a burst.
func (t *Tracker) Sustained(spin *Spin) bool { return spin.Last-spin.Since >= t.shortestLoop() }
