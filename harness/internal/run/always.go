package run

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/run/recorder"
)

// invariant is an always step that is in force.
type invariant struct {
	step step
	// end stops it, and returns its outcome.
	end func() error
}

// Always returns once the condition has been seen to hold, and goes on judging
// it behind the later steps.
func (r *run) Always(ctx context.Context, s step) ([]history.Ref, error) {
	// It must outlast a step that fails, to be judged until teardown.
	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	r.onClose(func(context.Context) error { stop(); return nil })
	w, err := r.watch(watching, s.Always.Condition, (*selection).guard)
	if err != nil {
		return nil, err
	}
	deadline := time.After(r.scenario.Timeout)
	for failed, known := unreadable(s.Always.Selection, errNoAnswer), false; failed != nil; {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-deadline:
			return nil, failed
		case u := <-w.next():
			if failed, known = w.take(ctx, u); known && failed != nil {
				return nil, failed
			}
		}
	}

	ending, outcome := make(chan struct{}), make(chan error, 1)
	go func() {
		defer stop()
		err := r.conclude(watching, s, w.firstViolation(watching, ending))
		if err != nil {
			r.violated(err)
		}
		outcome <- err
	}()
	r.invariants = append(r.invariants, &invariant{step: s, end: func() error { close(ending); return <-outcome }})
	return nil, nil
}

// firstViolation judges each change until ending is closed.
func (w *watcher) firstViolation(ctx context.Context, ending <-chan struct{}) error {
	for {
		var u recorder.Update
		select {
		case <-ctx.Done():
			return ctx.Err()
		case u = <-w.next():
		case <-ending:
			// What has arrived happened while it was in force.
			if len(w.updates) == 0 {
				return nil
			}
			u = <-w.updates
		}
		if failed, known := w.take(ctx, u); known && failed != nil {
			return failed
		}
	}
}

// endInvariants ends the invariants that are due, and returns their failures.
func (r *run) endInvariants(due func(*invariant) bool) error {
	var errs []error
	r.invariants = slices.DeleteFunc(r.invariants, func(i *invariant) bool {
		if !due(i) {
			return false
		}
		errs = append(errs, i.end())
		return true
	})
	return errors.Join(errs...)
}
