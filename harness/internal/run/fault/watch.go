package fault

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/seatrial/seatrial/harness/internal/run/proxy"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// defaultDelay is the lag, and the time between drops. client-go takes a watch
// that ends any sooner for an error, and backs off.
const defaultDelay = time.Second

// watchFault disturbs the watches of a resource, open ones and new ones.
type watchFault struct {
	scenario.WatchFault
	fault *fault

	mu     sync.Mutex
	events int
	hit    []*proxy.Watch
}

func (f *fault) Watch(_ context.Context) (recovery, error) {
	w := &watchFault{WatchFault: *f.spec.Watch, fault: f}
	switch w.Action {
	case "lag":
		return w.lag(), nil
	case "drop":
		return w.drop(), nil
	case "compact":
		return w.compact(), nil
	default:
		return nil, fmt.Errorf("unknown watch action %q", w.Action)
	}
}

func (w *watchFault) covers(watch *proxy.Watch) bool { return matchesResource(w.Resource, watch.Call) }

func (w *watchFault) open() []*proxy.Watch {
	return slices.DeleteFunc(w.fault.Proxy.Watches(subject(w.fault.spec)), func(watch *proxy.Watch) bool { return !w.covers(watch) })
}

// lag delivers each event late. Those that wait at the end come at once.
func (w *watchFault) lag() recovery {
	delay := cmp.Or(w.Delay, defaultDelay)
	w.fault.intercept(proxy.Hook{Event: func(ctx context.Context, watch *proxy.Watch, event proxy.Event) bool {
		if w.covers(watch) && !event.Bookmark && !w.fault.ended() {
			w.mu.Lock()
			w.events++
			w.mu.Unlock()
			w.fault.fired(fmt.Sprintf("an event on %s was delayed by %s", watch, delay))
			w.fault.hold(ctx, time.Until(event.Arrived.Add(delay)))
		}
		return true
	}})
	return seen(func() string {
		w.mu.Lock()
		defer w.mu.Unlock()
		return count(w.events, "event", "events") + " came late"
	})
}

// drop ends the open watches, or the first to open. With a delay or a duration,
// it goes on to end each new one when it has been open for the delay.
func (w *watchFault) drop() recovery {
	repeats := w.Delay > 0 || w.fault.spec.For > 0
	cut := func(watches ...*proxy.Watch) {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.fault.ended() {
			return
		}
		for _, watch := range watches {
			if slices.Contains(w.open(), watch) {
				watch.Cut()
				w.hit = append(w.hit, watch)
				w.fault.fired(fmt.Sprintf("%s was closed", watch))
			}
		}
		if !repeats && len(w.hit) > 0 {
			w.fault.end()
		}
	}
	cut(w.open()...)
	w.fault.intercept(proxy.Hook{Watch: func(watch *proxy.Watch) {
		if w.covers(watch) {
			time.AfterFunc(cmp.Or(w.Delay, defaultDelay), func() { cut(watch) })
		}
	}})
	return w.resumed
}

// compact withholds events until the fault ends or the delay is over. Then a 410
// says that they are gone for good.
func (w *watchFault) compact() recovery {
	expired := false
	w.fault.intercept(proxy.Hook{Event: func(_ context.Context, watch *proxy.Watch, event proxy.Event) bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		if expired || !w.covers(watch) {
			return true
		}
		if !event.Bookmark {
			w.fault.fired(fmt.Sprintf("an event on %s was withheld", watch))
		}
		return false
	}})
	w.fault.onHeal(func(context.Context) error {
		w.mu.Lock()
		defer w.mu.Unlock()
		expired, w.hit = true, w.open()
		for _, watch := range w.hit {
			watch.Expire()
			w.fault.fired(fmt.Sprintf("%s was ended with 410", watch))
		}
		return nil
	})
	w.fault.endAfter(w.Delay)
	return w.resumed
}

func (w *watchFault) resumed(ctx context.Context) (string, error) {
	w.mu.Lock()
	hit := w.hit
	w.mu.Unlock()
	if len(hit) == 0 {
		return "no watch of " + cmp.Or(w.Resource, "any resource") + " was open", nil
	}
	return w.fault.awaitWatches(ctx, hit, 10*time.Second), nil
}
