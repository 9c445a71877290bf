package run

import (
	"cmp"
	"context"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// settleIfItCan is a lenient settle: running out of time is no failure.
func (r *run) settleIfItCan(ctx context.Context, settle *scenario.Settle) error {
	settled, err := r.monitor.await(ctx, time.Now().Add(cmp.Or(settle.Within, r.scenario.Timeout)), r.settled)
	if settled {
		r.mark(history.Mark{Kind: history.Settled})
	}
	return err
}
