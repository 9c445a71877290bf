package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/seatrial/seatrial/harness/internal/cluster"
)

// shared is nil unless the run's cluster has other users.
func (r *run) shared() cluster.Shared {
	shared, _ := r.cluster.(cluster.Shared)
	return shared
}

// allowForSharing returns the run's error, or why a shared cluster leaves it without
// a verdict: it could not see enough, or it failed after it was denied something.
func (r *run) allowForSharing(err error) error {
	if r.shared() == nil || r.observer == nil || unsupported(err) {
		return err
	}
	if blind := r.observer.Blind(); blind != nil {
		return blind
	}
	if hindrance := r.shared().Hindrance(); hindrance != "" && (err != nil || r.failed()) {
		return &cluster.InconclusiveError{Reason: fmt.Sprintf("the run did not pass, but it was also denied a request: %s", hindrance)}
	}
	return err
}

// giveBack releases the cluster. What is left on it is named, and changes no verdict.
func (r *run) giveBack(ctx context.Context) error {
	err := r.cluster.Release(ctx)
	left, isLeft := errors.AsType[*cluster.LeftBehindError](err)
	if !isLeft {
		return err
	}
	r.leftBehind = left.Objects
	// An interrupted run, or one that is only compared with, is never printed.
	for _, object := range left.Objects {
		r.runner.Log.Warn("left behind: "+object, "run", r.job.ID)
	}
	return nil
}
