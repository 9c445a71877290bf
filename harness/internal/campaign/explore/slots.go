package explore

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// How long nothing must have changed in a run for it to count as only waiting, and as dormant.
// A short wait is not worth another cluster, whose start costs as much as three runs.
const (
	stillness = 300 * time.Millisecond
	dormancy  = 3500 * time.Millisecond
)

// slots lets runs begin, the urgent ones first. One that only waits leaves its
// share of the processors to the next, and holds nothing but its cluster.
type slots struct {
	// working and open bound the runs that are at work, and all of them.
	working int
	open    func() int
	// A run that waits holds one of these while it is the first in its queue.
	ordinary, urgent chan struct{}

	mu   sync.Mutex
	runs map[*watcher]bool
}

func newSlots(working int, open func() int) *slots {
	return &slots{working: working, open: open, ordinary: make(chan struct{}, 1), urgent: make(chan struct{}, 1), runs: map[*watcher]bool{}}
}

// enter returns once the run that w watches may begin. It must then leave.
func (s *slots) enter(ctx context.Context, w *watcher, urgent bool) error {
	turn := s.ordinary
	if urgent {
		turn = s.urgent
	}
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return wait.PollUntilContextCancel(ctx, stillness/6, true, func(ctx context.Context) (bool, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		working, awake := 0, 0
		for run := range s.runs {
			still := run.still()
			if still < stillness {
				working++
			}
			if still < dormancy {
				awake++
			}
		}
		if working >= s.working || awake >= 2*s.working || len(s.runs) >= s.open() || !urgent && len(s.urgent) > 0 || ctx.Err() != nil {
			return false, nil
		}
		s.runs[w] = true
		return true, nil
	})
}

func (s *slots) leave(w *watcher) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.runs, w)
}
