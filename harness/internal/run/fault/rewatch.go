package fault

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/seatrial/seatrial/harness/internal/run/proxy"
)

// feed is what a list and the watches that follow it have in common.
type feed struct{ operator, group, resource, namespace string }

func feedOf(call proxy.Call) feed {
	return feed{call.Operator, call.Group, call.Resource, call.Namespace}
}

// awaitWatches waits until the operators have opened lost watches again, so that
// their back-off is not taken for rest. It gives up after grace, without an
// error: an operator that never watches again is for the checks to judge.
func (f *fault) awaitWatches(ctx context.Context, lost []*proxy.Watch, grace time.Duration) string {
	missing := map[feed]bool{}
	for _, watch := range lost {
		missing[feedOf(watch.Call)] = true
	}
	total := len(missing)
	if total == 0 {
		return "no watch was open"
	}
	ctx, back := context.WithTimeout(ctx, min(grace, f.Timeout))
	defer back()
	var mu sync.Mutex
	defer f.Proxy.Intercept(proxy.Hook{Watch: func(watch *proxy.Watch) {
		mu.Lock()
		defer mu.Unlock()
		if !slices.Contains(lost, watch) {
			delete(missing, feedOf(watch.Call))
		}
		if len(missing) == 0 {
			back()
		}
	}})()
	<-ctx.Done()
	mu.Lock()
	defer mu.Unlock()
	return fmt.Sprintf("%d of %s opened again", total-len(missing), count(total, "watch", "watches"))
}
