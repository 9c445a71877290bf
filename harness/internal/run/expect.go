package run

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
	"github.com/seatrial/seatrial/harness/internal/scenario/matcher"
)

func (r *run) Expect(ctx context.Context, s step) ([]history.Ref, error) {
	within := cmp.Or(s.Expect.Within, r.scenario.Timeout)
	if s.Expect.Log != "" {
		return nil, r.expectLog(ctx, s.Expect, within)
	}
	if s.Expect.File != "" {
		return nil, r.expectFile(ctx, s.Expect, within)
	}
	return nil, r.awaitCondition(ctx, s.Expect.Condition, within, s.Expect.For)
}

// expectFile waits for each object in turn. within holds for each, as it would for a step of its own.
func (r *run) expectFile(ctx context.Context, spec *scenario.Expect, within time.Duration) error {
	conditions, err := manifest.Reader{Vars: r.scenario.Vars, Offline: r.runner.Offline}.Asserts(*spec)
	for _, condition := range conditions {
		if err == nil {
			err = r.awaitCondition(ctx, condition, within, spec.For)
		}
	}
	return err
}

// awaitCondition waits until spec holds, and then sees that it keeps holding.
func (r *run) awaitCondition(ctx context.Context, spec scenario.Condition, within, hold time.Duration) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	by := (*selection).await
	if hold > 0 {
		by = (*selection).guard
	}
	w, err := r.watch(ctx, spec, by)
	if err != nil {
		return err
	}
	deadline := time.NewTimer(within)
	defer deadline.Stop()
	for failed := unreadable(spec.Selection, errNoAnswer); failed != nil; {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-deadline.C:
			failed.message += fmt.Sprintf(" after %s", within)
			failed.timedOut = within >= r.scenario.Timeout
			return failed
		case u := <-w.next():
			if failed, _ = w.take(ctx, u); failed != nil && failed.reason == matcher.CELOverBudget {
				return fmt.Errorf("%s: %s", describeSelection(spec.Selection), failed.message)
			}
		}
	}
	r.noteExpected(spec, w.view.items())
	if hold == 0 {
		return nil
	}
	since := time.Now()
	for held := time.After(hold); ; {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-held:
			return nil
		case u := <-w.next():
			if failed, known := w.take(ctx, u); known && failed != nil {
				failed.message += fmt.Sprintf("; it held for %s of %s", time.Since(since).Round(time.Millisecond), hold)
				return failed
			}
		}
	}
}

// noteExpected tells the checks of objects that are not ready in the very way that spec asks for.
func (r *run) noteExpected(spec scenario.Condition, held []*unstructured.Unstructured) {
	for _, object := range held {
		if graph.AsksForUnready(object.Object, fmt.Sprint(spec.Match, spec.CEL)) {
			r.expected = append(r.expected, history.Revision{UID: object.GetUID(), ResourceVersion: object.GetResourceVersion()})
		}
	}
}

// expectLog looks at all that the operator has logged in this run.
func (r *run) expectLog(ctx context.Context, spec *scenario.Expect, within time.Duration) error {
	pattern, err := regexp.Compile(spec.Log)
	if err != nil {
		return err
	}
	read := 0
	found, err := r.monitor.await(ctx, time.Now().Add(within), func() (bool, time.Duration) {
		for _, line := range r.monitor.linesFrom(read) {
			read++
			if (spec.Operator == "" || spec.Operator == line.Operator) && pattern.MatchString(line.Text) {
				return true, 0
			}
		}
		return false, 0
	})
	if found || err != nil {
		return err
	}
	return &failure{
		reason:   "NotLogged",
		message:  fmt.Sprintf("%s logged nothing that matches %q after %s", cmp.Or(spec.Operator, "the operator"), spec.Log, within),
		timedOut: within >= r.scenario.Timeout,
	}
}
