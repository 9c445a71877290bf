package proxy

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Hook lets a fault act on traffic. Its functions are optional. Each runs on
// the goroutine of the request, and holds it up until it returns.
type Hook struct {
	// Fault is recorded with the requests that the hook disturbs.
	Fault string
	// Operator is whose traffic it sees. Empty means everybody's.
	Operator string

	// Request sees a call before the API server does.
	Request func(ctx context.Context, call Call) Disturbance
	// Reply sees a call that the API server has answered. Of its result, Lose
	// and Status count.
	Reply func(Call) Disturbance
	// Recorded sees each call once it is in the history, before the operator
	// has the reply.
	Recorded func(Call)
	// Watch sees each watch that is open when the hook is added, or opens later.
	Watch func(*Watch)
	// Event sees the events of a watch in order, and says whether each is
	// delivered. Those that make up a streaming list do not come here.
	Event func(ctx context.Context, watch *Watch, event Event) bool
}

// Disturbance is what becomes of a call. The zero value leaves it alone.
type Disturbance struct {
	// Delayed says that the hook held the call up on purpose.
	Delayed bool
	// Status is the answer in place of the API server's.
	Status *metav1.Status
	// Lose lets the call take effect and withholds its reply: the operator sees
	// Status if that is set, or else a broken stream.
	Lose bool
	// Version is the resourceVersion at which a Cached read is answered.
	Version string
}

// Intercept adds a hook. A function of it that is already running, or about to,
// may outlast remove.
func (p *Proxy) Intercept(hook Hook) (remove func()) {
	p.mu.Lock()
	p.hooks = append(slices.Clip(p.hooks), &hook)
	open := p.watchesLocked(hook.Operator)
	p.mu.Unlock()
	if hook.Watch != nil {
		for _, watch := range open {
			hook.Watch(watch)
		}
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.hooks = slices.DeleteFunc(slices.Clone(p.hooks), func(h *Hook) bool { return h == &hook })
	}
}

// hooksOf returns the hooks that see an operator's traffic, oldest first.
func (p *Proxy) hooksOf(operator string) []*Hook {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.hooksLocked(operator)
}

func (p *Proxy) hooksLocked(operator string) []*Hook {
	return slices.DeleteFunc(slices.Clone(p.hooks), func(h *Hook) bool { return h.Operator != "" && h.Operator != operator })
}
