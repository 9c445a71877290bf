package activity

import (
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// Streak is something that has happened again and again.
type Streak struct {
	Count       int
	Since, Last time.Duration
	// Gap is the longest time between two occurrences.
	Gap time.Duration
}

// Insistent is how many occurrences show that something is no chance.
const Insistent = 3

// Add counts an occurrence.
func (s *Streak) Add(at time.Duration) {
	if s.Count == 0 {
		s.Since, s.Last = at, at
	}
	s.Count++
	s.Gap, s.Last = max(s.Gap, at-s.Last), max(s.Last, at)
}

// Lapses is when a streak is over if nothing is added to it. That allows for a
// back-off that doubles, but never takes up a whole timeout.
func (w *World) Lapses(s Streak) time.Duration {
	return s.Last + min(s.Gap*5/2+w.Header.Quiet, w.Header.Timeout*3/5)
}

// Rejection is a write that the API server has refused each time since it last
// accepted the like.
type Rejection struct {
	Streak
	// Call is the latest attempt.
	Call *Call
}

type rejectionKey struct {
	targetKey
	verb, subresource string
}

func (w *World) observeRejection(call *Call) {
	if !Writes(call.Request) {
		return
	}
	key := rejectionKey{keyOf(call.Request), call.Verb, call.Subresource}
	switch {
	case Accepted(call.Request) && len(w.rejections) > 0:
		delete(w.rejections, key)
		if call.Verb == "create" || call.Verb == "delete" {
			// Replacing an object is how an immutable field is changed.
			for _, verb := range []string{"create", "update", "patch"} {
				delete(w.rejections, rejectionKey{key.targetKey, verb, ""})
			}
			key.name = ""
			delete(w.rejections, key)
		}
	case w.rejects(call):
		if w.rejections[key] == nil {
			w.rejections[key] = &Rejection{}
		}
		w.rejections[key].Add(w.Now)
		w.rejections[key].Call = call
	}
}

// rejects tells a refusal of what was written from the answers that correct
// operators get all the time, and from an API server that is away.
func (w *World) rejects(call *Call) bool {
	if call.Fault != "" || call.Code < http.StatusBadRequest || call.Code > http.StatusInternalServerError {
		return false
	}
	exists := w.Get(w.RefOf(call.Request)) != nil
	creates := call.Verb == "create" && call.Subresource == ""
	switch call.Code {
	case http.StatusConflict:
		return (call.Verb == "update" || call.Verb == "patch") && w.conflictsWithNobody(call)
	case http.StatusGone, http.StatusTooManyRequests:
		return false
	case http.StatusNotFound:
		return creates || exists && call.Verb != "delete"
	}
	// Validation and quota come first, so AlreadyExists can take their form.
	return !creates || !exists
}

// conflictsWithNobody reports whether the object has stood for so long that any cache
// has caught up. The operator then holds on to an old copy, or another manager owns the field.
func (w *World) conflictsWithNobody(call *Call) bool {
	o := w.Get(w.RefOf(call.Request))
	return o != nil && !o.Foreign && !o.IsLock() && w.Now-o.Changed >= w.Header.Quiet && w.Latest(history.Mute).Kind == "" &&
		!slices.ContainsFunc(w.Faults, func(f *Fault) bool { return f.ActiveSince(o.Changed) })
}

// forgetConflicts is told of each change: a conflict just before it was with that writer.
func (w *World) forgetConflicts(o *graph.Object) {
	maps.DeleteFunc(w.rejections, func(_ rejectionKey, r *Rejection) bool {
		return r.Call.Code == http.StatusConflict && w.RefOf(r.Call.Request) == o.Ref
	})
}

// Rejections lists the writes that stand rejected, the latest last.
func (w *World) Rejections() []*Rejection {
	return slices.SortedFunc(maps.Values(w.rejections), func(a, b *Rejection) int { return compareCalls(a.Call, b.Call) })
}
