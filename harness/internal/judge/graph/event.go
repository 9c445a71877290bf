package graph

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
)

// Event is the most telling Event about an object: its latest warning, or else
// its latest.
type Event struct {
	At              time.Duration
	Warning         bool
	Reason, Message string
}

func (g *Graph) observeEvent(change *history.Change) {
	if change.Type == history.Existed || change.Type == history.Deleted {
		return
	}
	state := Fields(change.Object.Object)
	uid := types.UID(state.String("involvedObject", "uid"))
	if o := g.Involved(state); o != nil {
		uid = o.UID
	}
	event := Event{At: g.Now, Warning: state.String("type") == "Warning", Reason: state.String("reason"), Message: field.Clip(state.String("message"), 300)}
	if o := g.byUID[uid]; uid != "" && (o == nil || !o.Gone && !o.Foreign) && (event.Warning || !g.events[uid].Warning) {
		g.events[uid] = event
	}
}

// Involved is the object that an Event is about, or nil. Not every client gives its UID.
func (g *Graph) Involved(event Fields) *Object {
	about := event.Map("involvedObject")
	if uid := about.String("uid"); uid != "" {
		return g.byUID[types.UID(uid)]
	}
	for _, o := range g.named[about.String("name")] {
		if !o.Gone && o.Kind == about.String("kind") && (o.Namespace == "" || o.Namespace == cmp.Or(about.String("namespace"), event.String("metadata", "namespace"))) {
			return o
		}
	}
	return nil
}

// Event is the most telling Event about o.
func (g *Graph) Event(o *Object) (Event, bool) {
	event, found := g.events[o.UID]
	return event, found
}

// IsEvent reports whether ref names an Event.
func IsEvent(ref history.Ref) bool {
	return ref.Kind == "Event" && (ref.Group == "" || ref.Group == "events.k8s.io")
}
