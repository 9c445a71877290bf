package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/history/redact"
	"github.com/seatrial/seatrial/harness/internal/judge/check"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/run/fault"
	"github.com/seatrial/seatrial/harness/internal/run/install"
	"github.com/seatrial/seatrial/harness/internal/run/proxy"
	"github.com/seatrial/seatrial/harness/internal/run/recorder"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// cleanUpBudget bounds each part of a clean-up that an interrupt or a broken cluster forces.
const cleanUpBudget = 4 * time.Second

// run is one scenario on one cluster.
type run struct {
	runner   *Runner
	job      Job
	scenario *scenario.Scenario
	dir      string
	// credentials are kept out of all that the run saves or prints.
	credentials *redact.Set

	cluster    cluster.Cluster
	kubernetes string
	images     cluster.Images
	kube       *kube.Client
	private    string // a folder for credentials, removed at the end
	history    *history.Log
	annotated  *annotator
	monitor    *monitor
	observer   *recorder.Observer
	proxy      *proxy.Proxy
	operators  *install.Set
	faults     *fault.Set
	collector  *collector
	invariants []*invariant
	violated   context.CancelCauseFunc // ends the steps with a broken invariant
	kinds      kinds
	kept       keptCRDs

	// acted is when a step last did something that the history may not show yet.
	acted time.Time
	// expected are the unready states that the present step has asked for.
	expected []history.Revision
	keep     bool
	// atRest is what the present settle last found.
	atRest bool
	// differs is set if the run did not reach the state of its Reference.
	differs bool
	// leftBehind names what the clean-up has left on a shared cluster.
	leftBehind []string
	// closers undo the set-up, last first.
	closers []func(context.Context) error
}

// execute sets up, runs and cleans up.
func (r *run) execute(ctx context.Context) (err error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	defer func() {
		if cause := context.Cause(ctx); cause != nil {
			err = cause
		} else {
			err = r.allowForSharing(err)
		}
		if closed := r.close(ctx); err == nil {
			err = closed
		}
	}()
	if err := r.setUp(ctx, abort); err != nil {
		return err
	}
	if err := r.runSteps(ctx); err != nil {
		return err
	}
	if err := r.awaitEndState(ctx); err != nil {
		return err
	}
	if err := r.experiment(ctx); err != nil {
		return err
	}
	if err := r.tearDown(ctx); err != nil {
		return err
	}
	if missed := ask(r.monitor, (*check.Judge).Bypassed); len(missed) > 0 {
		return fmt.Errorf("the traffic of the operator %s missed the proxy, so it cannot be judged: "+
			"either it hangs before its first request, or it does not find the API server by KUBERNETES_SERVICE_HOST or KUBECONFIG", strings.Join(missed, ", "))
	}
	return nil
}

// onClose adds a part of the clean-up.
func (r *run) onClose(closer func(context.Context) error) { r.closers = append(r.closers, closer) }

// close runs every closer, also after ctx has ended.
func (r *run) close(ctx context.Context) error {
	var errs []error
	for _, closer := range slices.Backward(r.closers) {
		errs = append(errs, outliving(ctx, closer))
	}
	return errors.Join(errs...)
}

// outliving calls do with a context that ends cleanUpBudget after ctx does.
func outliving(ctx context.Context, do func(context.Context) error) error {
	late, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(cleanUpBudget, cancel) })()
	return do(late)
}

func (r *run) result() Result {
	result := Result{
		Kubernetes: r.kubernetes, Namespace: r.namespace(), Emulated: r.runner.Backend.Traits().Emulated,
		Recorded: r.history != nil, Differs: r.differs, Credentials: r.credentials, LeftBehind: r.leftBehind,
	}
	if r.faults != nil {
		result.Outcome = ask(r.monitor, (*check.Judge).Outcome)
		for i, evidence := range result.Evidence {
			result.Evidence[i].Why = redact.WithoutDigests(r.credentials.Text(evidence.Why))
		}
		result.Cost, result.Faults = new(ask(r.monitor, (*check.Judge).Cost)), r.faults.Results()
		result.Emulated = slices.Concat(result.Emulated, r.operators.Emulated(), r.faults.Emulated())
	}
	return result
}

func (r *run) namespace() string {
	namespace, _ := r.scenario.Vars["namespace"].(string)
	return namespace
}

func (r *run) findings() []reports.Finding {
	if r.monitor == nil {
		return nil
	}
	return ask(r.monitor, (*check.Judge).Findings)
}

// failed reports whether the run can no longer pass.
func (r *run) failed() bool {
	return r.monitor != nil && Result{Outcome: ask(r.monitor, (*check.Judge).Outcome)}.Failed()
}

func (r *run) mark(mark history.Mark) { r.history.Record(history.Record{Mark: &mark}) }
