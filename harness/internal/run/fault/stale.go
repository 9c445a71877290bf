package fault

import (
	"context"
	"fmt"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/run/proxy"
)

const (
	// An operator has acted on its view once it has been silent for actedAfter,
	// or if it never is, when it has had the view for actedAtLatest.
	actedAfter    = time.Second
	actedAtLatest = 5 * time.Second
)

// StepEnded notes the cluster's version, if a stale fault goes back to this step.
func (s *Set) StepEnded(ctx context.Context, name string) error {
	s.mu.Lock()
	_, wanted := s.versions[name]
	s.mu.Unlock()
	if !wanted {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, s.env.Timeout)
	defer cancel()
	return kube.Retry(ctx, func() error {
		// The version of a consistent list is that of the whole store.
		list, err := s.env.Kube.CoreV1().ConfigMaps(s.env.Kube.Namespace).List(ctx, metav1.ListOptions{Limit: 1})
		if err != nil {
			return fmt.Errorf("the cluster's version after step %q: %w", name, err)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.versions[name] = list.ResourceVersion
		return nil
	})
}

// Stale restarts the operator as if against an API server whose cache
// stopped at an earlier step, and returns when the operator has acted on that.
// The cache then catches up, unless the scenario says when.
func (f *fault) Stale(ctx context.Context) (recovery, error) {
	f.set.mu.Lock()
	version, healedByStep := f.set.versions[f.spec.Stale.Since], f.set.healedByStep[f.spec.Name]
	f.set.mu.Unlock()
	if version == "" {
		f.missed(fmt.Sprintf("step %q has not ended", f.spec.Stale.Since))
		return nil, nil
	}
	operator, err := f.operator(ctx)
	if err != nil {
		return nil, err
	}
	view := &oldView{fault: f, version: version, rewound: map[feed]bool{}, active: make(chan struct{}, 1)}
	lift := f.Proxy.Fence(operator.Name())
	_, err = operator.Kill(ctx)
	f.intercept(proxy.Hook{Request: view.request, Recorded: view.recorded, Event: view.event})
	lift()
	if err != nil {
		return nil, err
	}
	view.awaitAction(ctx)
	if !f.outcome().Fired {
		f.missed(operator.Name() + " was restarted, but made no read that an old cache could answer (resourceVersion=0)")
		return nil, nil
	}
	if f.spec.For == 0 && !healedByStep {
		f.end()
	}
	return seen(view.tally), nil
}

// oldView is a cache that has stopped at a version.
type oldView struct {
	fault   *fault
	version string
	active  chan struct{}

	mu      sync.Mutex
	rewound map[feed]bool
	// read is when the operator began to read its latest resource.
	read        time.Time
	elects, won bool
}

func (v *oldView) request(_ context.Context, call proxy.Call) proxy.Disturbance {
	if background(call) || v.fault.ended() {
		return proxy.Disturbance{}
	}
	return proxy.Disturbance{Version: v.version}
}

func (v *oldView) recorded(call proxy.Call) {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch _, known := v.rewound[feedOf(call)]; {
	case call.Code == 0 || election(call) && v.won:
		return
	case election(call):
		v.elects, v.won = true, call.Verb != "get" && call.Verb != "list" && call.Verb != "watch" && call.CarriedOut()
		if v.won && !v.read.IsZero() {
			v.read = time.Now()
		}
	case call.Rewound:
		v.fault.fired(fmt.Sprintf("%s restarted, and its %s was answered as of step %q (version %s)",
			call.Operator, call, v.fault.spec.Stale.Since, v.version))
		fallthrough
	case !known && (call.Verb == "list" || call.Verb == "watch"):
		v.rewound[feedOf(call)] = call.Rewound
		if !known {
			v.read = time.Now()
		}
	}
	select {
	case v.active <- struct{}{}:
	default:
	}
}

// event holds back what would bring an old list up to date.
func (v *oldView) event(ctx context.Context, watch *proxy.Watch, _ proxy.Event) bool {
	v.mu.Lock()
	old := v.rewound[feedOf(watch.Call)]
	v.mu.Unlock()
	if old {
		select {
		case <-v.fault.ending:
		case <-ctx.Done():
		}
	}
	return true
}

// awaitAction waits until the operator has read, is the leader if it needs to
// be, and has done what it makes of its view.
func (v *oldView) awaitAction(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, v.fault.Timeout)
	defer cancel()
	for {
		var acted <-chan time.Time
		v.mu.Lock()
		if !v.read.IsZero() && (v.won || !v.elects) {
			acted = time.After(min(actedAfter, actedAtLatest-time.Since(v.read)))
		}
		v.mu.Unlock()
		select {
		case <-v.active:
		case <-acted:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (v *oldView) tally() string {
	v.mu.Lock()
	defer v.mu.Unlock()
	old := 0
	for _, rewound := range v.rewound {
		if rewound {
			old++
		}
	}
	return "the events since then were released for " + count(old, "resource", "resources")
}
