package quiescence

import (
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
)

// On a machine that is short of CPU, an operator at work pauses for longer than
// quiet. The time that its requests take shows how short.
const (
	usualLatency = 20 * time.Millisecond
	// requestsInAPause is how many such times a pause between two writes may take.
	requestsInAPause = 15
)

func (t *Tracker) observeLatency(r *history.Request) {
	if r.Fault == "" && r.Code != 0 && r.Verb != "watch" {
		t.latency += (r.Took - t.latency) / 8
	}
}

// slack is what a slow machine adds to the quiet clock.
func (t *Tracker) slack() time.Duration {
	return min(requestsInAPause*max(0, t.latency-usualLatency), t.world.Header.Timeout/6)
}

// Overloaded is the mean time of a request, if that is too long to judge an operator by the clock.
func (t *Tracker) Overloaded() (time.Duration, bool) { return t.latency, t.latency > time.Second }
