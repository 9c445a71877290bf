package run

import (
	"context"
	"sync"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/check"
)

// batch is how long records may gather before a waiting step looks again, so
// that a flood of them does not cost a judgement each.
const batch = 10 * time.Millisecond

// monitor judges a history while it is being recorded.
type monitor struct {
	changed chan struct{}

	mu    sync.Mutex
	judge *check.Judge
	lines []*history.Line
	// added is when an object was last added that no controller makes again and again.
	added time.Time
	// edits counts the changes to objects other than Events and Leases.
	edits int
}

func newMonitor() *monitor {
	return &monitor{changed: make(chan struct{}, 1), judge: check.NewJudge()}
}

func (m *monitor) observe(r history.Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.judge.Observe(r)
	if r.Line != nil {
		m.lines = append(m.lines, r.Line)
	}
	if c := r.Change; c != nil && c.Type == history.Added && c.Resource != "events" && len(c.Object.GetOwnerReferences()) == 0 {
		m.added = time.Now()
	}
	if c := r.Change; c != nil && c.Resource != "events" && c.Resource != "leases" {
		m.edits++
	}
	select {
	case m.changed <- struct{}{}:
	default:
	}
}

// ask puts a question to the judge.
func ask[T any](m *monitor, question func(*check.Judge) T) T {
	m.mu.Lock()
	defer m.mu.Unlock()
	return question(m.judge)
}

func (m *monitor) lastAdded() time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.added
}

func (m *monitor) edited() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.edits
}

// linesFrom returns the operators' log from its nth line on.
func (m *monitor) linesFrom(n int) []*history.Line {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.lines[n:]
}

// await calls done after new records, and after the time that it asks for,
// until it reports true or the deadline passes. One step waits at a time.
func (m *monitor) await(ctx context.Context, deadline time.Time, done func() (ok bool, again time.Duration)) (bool, error) {
	for {
		asked := time.Now()
		ok, again := done()
		left := time.Until(deadline)
		if ok || left <= 0 {
			return ok, nil
		}
		if again > 0 {
			left = min(left, again)
		}
		gathered := time.After(min(left, max(batch, 4*time.Since(asked))))
		select {
		case <-ctx.Done():
			return false, context.Cause(ctx)
		case <-time.After(left):
		case <-m.changed:
			<-gathered
		}
	}
}
