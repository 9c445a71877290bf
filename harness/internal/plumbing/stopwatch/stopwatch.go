// Package stopwatch times a run without the work that is not its own, such as a
// build that later runs find done.
package stopwatch

import (
	"context"
	"sync"
	"time"
)

type key struct{}

type watch struct {
	mu      sync.Mutex
	elapsed time.Duration
	since   time.Time
	pauses  int
}

// Start returns a context for Pause, and a function that gives the time so far.
func Start(ctx context.Context) (context.Context, func() time.Duration) {
	w := &watch{since: time.Now()}
	return context.WithValue(ctx, key{}, w), func() time.Duration { return w.add(0) }
}

// Pause stops the context's stopwatch, if it has one, until resume is called.
// Pauses may overlap.
func Pause(ctx context.Context) (resume func()) {
	w, ok := ctx.Value(key{}).(*watch)
	if !ok {
		return func() {}
	}
	w.add(1)
	return func() { w.add(-1) }
}

func (w *watch) add(pauses int) time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	if w.pauses == 0 {
		w.elapsed += now.Sub(w.since)
	}
	w.since, w.pauses = now, w.pauses+pauses
	return w.elapsed
}
