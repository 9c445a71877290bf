package fault

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/run/proxy"
)

// arm makes the fault fire on the goroutine of the request that triggers it, so
// that the reply waits until the effect is in place.
func (f *fault) arm() {
	when, nth := f.spec.When.Requests, int64(max(f.spec.When.Nth, 1))
	f.record(history.Armed, fmt.Sprintf("waits for match %d of: %s", nth, describe(when)), nil)
	var matched atomic.Int64
	remove := f.Proxy.Intercept(proxy.Hook{Operator: subject(f.spec), Recorded: func(call proxy.Call) {
		if !call.CarriedOut() || !matches(when, call) || matched.Add(1) != nth {
			return
		}
		if err := f.fire("after " + call.String()); err != nil && f.awaited.Err() == nil {
			f.set.fail(err)
		}
	}})
	f.disarm = func() {
		f.missed(fmt.Sprintf("its trigger (%s) needs %s, and the API server carried out %d",
			describe(when), count(int(nth), "request", "requests"), matched.Load()))
	}
	go func() {
		<-f.ending
		remove()
	}()
}

// intercept adds a hook to the proxy for as long as the fault lasts.
func (f *fault) intercept(hook proxy.Hook) {
	hook.Fault, hook.Operator = f.spec.Name, subject(f.spec)
	remove := f.Proxy.Intercept(hook)
	f.onHeal(func(context.Context) error {
		remove()
		return nil
	})
}

// hold waits for d, or until the fault or ctx ends.
func (f *fault) hold(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-f.ending:
	case <-ctx.Done():
	}
}
