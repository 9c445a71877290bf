package fault

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/seatrial/seatrial/harness/internal/run/proxy"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// apiFault makes requests fail, be slow, or lose their reply.
type apiFault struct {
	scenario.APIFault
	fault *fault

	mu                      sync.Mutex
	matched, hit, completed int
}

func (f *fault) API(_ context.Context) (recovery, error) {
	a := &apiFault{APIFault: *f.spec.API, fault: f}
	hook := proxy.Hook{Request: a.request, Recorded: a.recorded}
	if a.LoseReply && a.Delay == 0 {
		// Chosen this late, a rejected request does not use up the fault.
		hook.Request, hook.Reply = nil, a.reply
	}
	f.intercept(hook)
	return seen(a.tally), nil
}

func (a *apiFault) request(ctx context.Context, call proxy.Call) proxy.Disturbance {
	if !a.takes(call) {
		return proxy.Disturbance{}
	}
	a.fault.hold(ctx, a.Delay)
	return a.disturbance(call)
}

func (a *apiFault) reply(call proxy.Call) proxy.Disturbance {
	if !call.CarriedOut() || !a.takes(call) {
		return proxy.Disturbance{}
	}
	return a.disturbance(call)
}

func (a *apiFault) disturbance(call proxy.Call) proxy.Disturbance {
	d := proxy.Disturbance{Delayed: a.Delay > 0, Lose: a.LoseReply}
	if a.Status != 0 {
		d.Status = new(rejection(a.Status, call).Status())
	}
	return d
}

// takes decides whether a call is hit.
func (a *apiFault) takes(call proxy.Call) bool {
	if !matches(a.Requests, call) {
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.fault.ended() || a.Times > 0 && a.hit == a.Times {
		return false
	}
	a.matched++
	if a.matched <= a.After || a.Percent > 0 && a.fault.random.IntN(100) >= a.Percent {
		return false
	}
	a.hit++
	a.fault.fired(call.String() + " " + a.effect())
	return true
}

// recorded ends the fault when the last request that it may hit is through.
func (a *apiFault) recorded(call proxy.Call) {
	if call.Fault != a.fault.spec.Name {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.completed++; a.completed == a.Times {
		a.fault.end()
	}
}

func (a *apiFault) effect() string {
	var effects []string
	if a.Delay > 0 {
		effects = append(effects, fmt.Sprintf("was delayed by %s", a.Delay))
	}
	if a.LoseReply {
		effects = append(effects, "lost its reply")
	}
	if a.Status != 0 {
		effects = append(effects, fmt.Sprintf("was answered with %d", a.Status))
	}
	return strings.Join(effects, " and ")
}

func (a *apiFault) tally() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.matched == 0 {
		return "no request matched: " + describe(a.Requests)
	}
	return fmt.Sprintf("hit %d of %s; the proxy passes them again", a.hit, count(a.matched, "matching request", "matching requests"))
}
