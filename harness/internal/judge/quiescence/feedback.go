package quiescence

import (
	"slices"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// A timer sets the pace of a heartbeat. But a reconcile that takes a second, and
// stamps the time, looks the same while each write only sets off the next. It
// stops when the operator gets no events of that resource, and a timer does not.

// slowestFeedback is the pace beyond which a heartbeat is left in peace.
const slowestFeedback = 2500 * time.Millisecond

// queued is how many beats may come of events that an operator already had: one
// reconcile is under way, and one waits.
const queued = 2

// Beat is the heartbeat of a custom resource.
type Beat struct {
	activity.Streak
	Edit *graph.Edit
	// muted counts the beats from Mute to Unmute.
	muted int
}

func (t *Tracker) observeBeat(edit *graph.Edit) {
	o := edit.Object
	if !o.Custom || edit.Type != history.Modified || len(edit.Fields) == 0 || t.Except.Hide(o.Ref, edit.Fields[0].Path) || !isHeartbeat(edit, edit.Fields) {
		return
	}
	if t.beats[o] == nil {
		t.beats[o] = &Beat{}
	}
	beat := t.beats[o]
	beat.Add(edit.At)
	if beat.Edit = edit; t.world.Latest(history.Mute).Kind != "" && t.world.Latest(history.Unmute).Kind == "" {
		beat.muted++
	}
}

// Doubted lists the resources whose heartbeat is quick enough to feed itself.
func (t *Tracker) Doubted(now time.Duration) []history.Ref {
	doubted := graph.Set{}
	for o, beat := range t.beats {
		doubted.Put(o, !o.Gone && beat.Count >= 2 && beat.Edit.Pace <= slowestFeedback && now-beat.Last <= slowestFeedback)
	}
	var refs []history.Ref
	for _, o := range doubted.Sorted() {
		refs = append(refs, o.Ref)
	}
	return refs
}

// Heard reports whether the operators have been muted long enough to tell.
func (t *Tracker) Heard(now time.Duration) bool {
	mute := t.world.Latest(history.Mute)
	return !slices.ContainsFunc(mute.Objects, func(ref history.Ref) bool {
		beat := t.beats[t.world.Find(ref)]
		return beat != nil && beat.muted <= queued && now-mute.At < (queued+2)*min(beat.Edit.Pace, slowestFeedback)+t.slack()
	})
}

// SelfFed lists the heartbeats that stopped while the operators were muted, and go on since.
func (t *Tracker) SelfFed(now time.Duration) []*Beat {
	unmute := t.world.Latest(history.Unmute)
	var beats []*Beat
	for _, ref := range t.world.Latest(history.Mute).Objects {
		if beat := t.beats[t.world.Find(ref)]; unmute.Kind != "" && beat != nil && beat.muted <= queued && now-max(beat.Last, unmute.At) <= 2*slowestFeedback {
			beats = append(beats, beat)
		}
	}
	return beats
}
