package run

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/run/install"
)

func (r *run) Install(ctx context.Context, s step) ([]history.Ref, error) {
	return nil, r.installing(ctx, s, s.Install.Timeout, func(ctx context.Context) error { return r.operators.Install(ctx, *s.Install) })
}

func (r *run) Upgrade(ctx context.Context, s step) ([]history.Ref, error) {
	return nil, r.installing(ctx, s, s.Upgrade.Timeout, func(ctx context.Context) error { return r.operators.Upgrade(ctx, *s.Upgrade) })
}

func (r *run) Uninstall(ctx context.Context, s step) ([]history.Ref, error) {
	return nil, r.installing(ctx, s, 0, func(ctx context.Context) error { return r.operators.Uninstall(ctx, s.Uninstall) })
}

// installing bounds an installer's work, and holds its errors against the operator's package.
func (r *run) installing(ctx context.Context, s step, timeout time.Duration, do func(context.Context) error) error {
	timed, cancel := r.whileProgressing(ctx, cmp.Or(timeout, r.scenario.Timeout))
	defer cancel()
	err := do(timed)
	if err == nil {
		return r.collector.catchUp(ctx)
	}
	if unsupported(err) {
		return err
	}
	if Traits(s.Step).Has(history.Installs) && !notBack(err) && unanswered(timed, err) && !r.apiServerFaulted() {
		return tooSlow(s, err)
	}
	failed := &failure{reason: "InstallerFailed", message: err.Error()}
	errors.As(blameOperator(err), &failed)
	failed.timedOut = timed.Err() != nil
	return failed
}

// blameOperator turns an operator that did not come up, or back, into a failure.
func blameOperator(err error) error {
	if notRunning, ok := errors.AsType[*install.NotRunningError](err); ok {
		return &failure{reason: "NotRunning", message: err.Error(), objects: notRunning.Objects, timedOut: true}
	}
	return err
}

func unsupported(err error) bool {
	_, ok := errors.AsType[*cluster.UnsupportedError](err)
	return ok
}
