package run

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/history/redact"
	"github.com/seatrial/seatrial/harness/internal/judge/check"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// verb is the method of run that a line of the table scenario.Step names. It
// returns what it wrote. A *failure is the operator's or the scenario's; any
// other error is the harness's.
type verb = func(*run, context.Context, step) ([]history.Ref, error)

func verbOf(s scenario.Step) (verb, error) {
	method, found := reflect.TypeFor[*run]().MethodByName(s.Action().Name)
	if !found {
		return nil, fmt.Errorf("%s: the step %q cannot be run", s.Pos, s.Verb())
	}
	return method.Func.Interface().(verb), nil
}

// Traits are those of a step's verb.
func Traits(s scenario.Step) history.Traits { return s.Action().Traits }

// step is a scenario's step and its place among them.
type step struct {
	scenario.Step
	index int
}

// failure is why a step failed.
type failure struct {
	reason, message string
	details         []string
	objects         []history.Ref
	// timedOut means that the whole of timeout has passed, so the checks are due too.
	timedOut bool
}

func (f *failure) Error() string {
	return strings.Join(append([]string{f.message}, f.details...), "\n")
}

// runSteps runs the scenario's steps until one fails, and then the last settle.
func (r *run) runSteps(ctx context.Context) error {
	stepping, violated := context.WithCancelCause(ctx)
	defer violated(nil)
	r.violated = violated

	var err error
	for i := 0; i < len(r.scenario.Steps) && err == nil; i++ {
		var strayed bool
		if strayed, err = r.strays(stepping, i); strayed || err != nil {
			break
		}
		err = r.runStep(stepping, step{r.scenario.Steps[i], i})
	}
	if err == nil && !r.differs {
		err = r.giveChance(stepping, r.faults.Pending)
	}
	failed, isFailure := errors.AsType[*failure](err)
	if err != nil && !isFailure {
		return err
	}
	if err := r.healAll(ctx); err != nil {
		return err
	}
	if failed == nil || !failed.timedOut {
		last := step{scenario.Step{Settle: &scenario.Settle{}}, len(r.scenario.Steps)}
		if err := r.runStep(ctx, last); err != nil && !errors.As(err, &failed) {
			return err
		}
	}
	if err := r.endInvariants(func(*invariant) bool { return true }); err != nil && !errors.As(err, &failed) {
		return err
	}
	return r.unusedRule()
}

// runStep runs and records one step.
func (r *run) runStep(ctx context.Context, s step) error {
	verb, err := verbOf(s.Step)
	if err != nil {
		return err
	}
	acts := !Traits(s.Step).Has(history.Reads)
	// An invariant lasts through a step that waits, but not through one that may break it.
	ends := func(i *invariant) bool { return s.Name != "" && i.step.Always.Until == s.Name }
	if acts {
		if err := r.endInvariants(ends); err != nil {
			return err
		}
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if !r.job.Quiet {
		r.runner.Log.Info(redact.WithoutDigests(r.credentials.Title(summary(s))), "run", r.job.ID, "step", fmt.Sprintf("%d/%d", s.index+1, len(r.scenario.Steps)+1))
	}
	r.recordStep(s, history.Step{Phase: history.Began})
	r.expected = nil
	written, err := verb(r, ctx, s)
	if acts {
		r.acted = time.Now()
	}
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	if s.Always == nil || err != nil {
		err = r.conclude(ctx, s, err)
	}
	if err != nil {
		return err
	}
	r.recordStep(s, history.Step{Phase: history.Passed, Objects: written, Expected: r.expected})
	if s.Name == "" {
		return nil
	}
	if err := r.faults.StepEnded(ctx, s.Name); err != nil {
		return err
	}
	return r.endInvariants(ends)
}

// conclude weighs a step's outcome against its fails key, and records a failure.
func (r *run) conclude(ctx context.Context, s step, outcome error) error {
	failed, isFailure := errors.AsType[*failure](outcome)
	if outcome != nil && !isFailure {
		return outcome
	}
	if s.Fails != "" {
		wanted, err := regexp.Compile(s.Fails)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", s.Pos, err)
		case failed == nil:
			failed = &failure{reason: "DidNotFail", message: fmt.Sprintf("the step passed, but must fail with %q", s.Fails)}
		case wanted.MatchString(failed.Error()):
			return nil
		default:
			failed.details = append(failed.details, fmt.Sprintf("it must fail with %q", s.Fails))
		}
	}
	if failed == nil {
		return nil
	}
	if err := r.clusterAnswers(ctx); err != nil {
		return err
	}
	if failed.timedOut {
		if err := ask(r.monitor, func(judge *check.Judge) error { return judge.Overloaded(r.history.Now()) }); err != nil {
			return tooSlow(s, err)
		}
	}
	// A settle that ran out has no finding of its own: the checks give the reasons.
	if failed.reason != "" {
		r.recordStep(s, history.Step{
			Phase: history.Failed, Reason: failed.reason, Message: failed.message, Details: failed.details, Objects: failed.objects,
		})
	}
	if failed.timedOut {
		r.mark(history.Mark{Kind: history.Deadline})
	}
	return failed
}

// tooSlow is a wait that ran out through no fault of the operator's.
func tooSlow(s step, cause error) error {
	return fmt.Errorf("the cluster or this machine was too slow for step %q: %w", summary(s), cause)
}

func (r *run) recordStep(s step, record history.Step) {
	record.Index, record.Name, record.Verb, record.Summary = s.index, s.Name, s.Verb(), describe(s.Step)
	record.Traits, record.File, record.Line = Traits(s.Step), s.Pos.File, s.Pos.Line
	r.history.Record(history.Record{Step: &record})
}
