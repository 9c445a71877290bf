package run

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/run/install"
	"github.com/seatrial/seatrial/reports"
)

func (r *run) Fault(ctx context.Context, s step) ([]history.Ref, error) {
	return nil, blameOperator(r.faults.Start(ctx, *s.Fault, s.Pos))
}

func (r *run) Heal(ctx context.Context, s step) ([]history.Ref, error) {
	if err := r.giveChance(ctx, func() bool {
		return slices.ContainsFunc(r.faults.Results(), func(f reports.Fault) bool { return f.Name == s.Heal && !f.Fired })
	}); err != nil {
		return nil, err
	}
	return nil, blameOperator(r.faults.Heal(ctx, s.Heal))
}

// giveChance lets the operator react to the last write while a fault waits to
// hit it. Healing at once would leave it to a race whether the fault fires.
func (r *run) giveChance(ctx context.Context, waiting func() bool) error {
	_, err := r.monitor.await(ctx, time.Now().Add(r.scenario.Timeout), func() (bool, time.Duration) {
		if !waiting() {
			return true, 0
		}
		settled, again := r.settled()
		return settled, min(again, recheck)
	})
	return err
}

// healAll ends every fault that is still on.
func (r *run) healAll(ctx context.Context) error {
	if slices.ContainsFunc(r.faults.Results(), func(f reports.Fault) bool { return f.Fired && !f.Healed }) {
		defer func() { r.acted = time.Now() }()
	}
	if err := r.faults.HealAll(ctx); !notBack(err) {
		return err
	}
	return nil
}

// notBack reports whether a fault's error is only that the operator has not
// come back. The checks find and explain that.
func notBack(err error) bool {
	_, ok := errors.AsType[*install.NotRunningError](err)
	return ok
}
