package world

import (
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

func (w *World) observeEvent(change *history.Change) {
	if change.Type == history.Existed || change.Type == history.Deleted {
		return
	}
	state := Fields(change.Object.Object)
	uid := types.UID(state.String("involvedObject", "uid"))
	event := Event{At: w.Now, Warning: state.String("type") == "Warning", Reason: state.String("reason"), Message: field.Clip(state.String("message"), 300)}
	if o := w.byUID[uid]; uid != "" && (o == nil || !o.Gone && !o.Foreign) && (event.Warning || !w.events[uid].Warning) {
		w.events[uid] = event
	}
}

// Event is the most telling Event about o.
func (w *World) Event(o *Object) (Event, bool) {
	event, found := w.events[o.UID]
	return event, found
}
