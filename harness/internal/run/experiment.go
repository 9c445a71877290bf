package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/check"
	"github.com/seatrial/seatrial/harness/internal/run/proxy"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// experiment follows the steps of a run that has passed so far. It does what the
// judge asks for, to see whether the operators have really finished.
func (r *run) experiment(ctx context.Context) error {
	if r.failed() || r.differs {
		return nil
	}
	s := step{scenario.Step{Name: "the final resync and restart", Settle: &scenario.Settle{}}, len(r.scenario.Steps) + 1}
	unmute := func() {}
	defer func() { unmute() }()
	for deadline, begun := time.Now().Add(r.scenario.Timeout), false; ; begun = true {
		var next history.Mark
		_, err := r.monitor.await(ctx, deadline, func() (bool, time.Duration) {
			patient, _ := r.settledAfter((*check.Judge).Patience)()
			next = ask(r.monitor, func(judge *check.Judge) history.Mark { return judge.Experiment(r.history.Now(), patient) })
			over, _ := r.settledAfter((*check.Judge).Watching)()
			return next.Kind != "" || over || r.failed(), recheck
		})
		if err != nil || r.failed() || next.Kind == "" && r.atRest && !begun {
			return err
		}
		if !begun {
			r.recordStep(s, history.Step{Phase: history.Began})
		}
		if next.Kind == "" || time.Now().After(deadline) {
			return r.endExperiments(ctx, s)
		}
		r.mark(next)
		switch next.Kind {
		case history.Resync:
			err = r.resync(ctx)
		case history.Restart:
			if err = r.restart(ctx); err == nil {
				deadline = time.Now().Add(r.scenario.Timeout)
			}
		case history.Mute:
			unmute = r.mute(next.Objects)
		case history.Unmute:
			unmute()
		}
		if err != nil && !notBack(err) {
			return err
		}
	}
}

func (r *run) endExperiments(ctx context.Context, s step) error {
	err := r.conclude(ctx, s, r.endSettle(r.scenario.Timeout))
	if _, failed := errors.AsType[*failure](err); failed {
		return nil
	}
	r.recordStep(s, history.Step{Phase: history.Passed})
	return err
}

func (r *run) resync(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, r.scenario.Timeout)
	defer cancel()
	for _, watch := range r.proxy.Watches("") {
		resource := schema.GroupResource{Group: watch.Group, Resource: watch.Resource}
		if ask(r.monitor, func(judge *check.Judge) bool { return judge.IsCustom(resource) }) {
			if err := r.proxy.Resync(ctx, watch); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) restart(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, r.scenario.Timeout)
	defer cancel()
	for _, name := range ask(r.monitor, (*check.Judge).Restartable) {
		if err := r.operators.Restart(ctx, name); err != nil {
			return fmt.Errorf("restarting operator %s: %w", name, err)
		}
	}
	return nil
}

// mute holds back the events of these resources' API groups.
func (r *run) mute(resources []history.Ref) (unmute func()) {
	over := make(chan struct{})
	remove := r.proxy.Intercept(proxy.Hook{Event: func(ctx context.Context, watch *proxy.Watch, _ proxy.Event) bool {
		if slices.ContainsFunc(resources, func(ref history.Ref) bool { return ref.Group == watch.Group }) {
			select {
			case <-over:
			case <-ctx.Done():
			}
		}
		return true
	}})
	return sync.OnceFunc(func() { remove(); close(over) })
}
