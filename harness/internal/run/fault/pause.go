package fault

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/seatrial/seatrial/harness/internal/run/proxy"
)

// Pause freezes the operator, with its connections left open.
func (f *fault) Pause(ctx context.Context) (recovery, error) {
	operator, err := f.operator(ctx)
	if err != nil {
		return nil, err
	}
	thaw, err := operator.Freeze(ctx)
	if err != nil {
		return nil, err
	}
	frozen := time.Now()
	var requests atomic.Int64
	remove := f.Proxy.Intercept(proxy.Hook{Operator: operator.Name(), Request: func(context.Context, proxy.Call) proxy.Disturbance {
		requests.Add(1)
		return proxy.Disturbance{}
	}})
	f.onHeal(func(ctx context.Context) error {
		remove()
		return thaw(ctx)
	})
	f.fired(operator.Name() + " is frozen")
	return seen(func() string {
		return fmt.Sprintf("%s was thawed after %s, in which %s came from it",
			operator.Name(), since(frozen), count(int(requests.Load()), "request", "requests"))
	}), nil
}

func since(t time.Time) time.Duration { return time.Since(t).Round(10 * time.Millisecond) }
