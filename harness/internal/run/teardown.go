package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/check"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// answerBudget is how long a cluster with no fault on it may take to say that it is ready.
const answerBudget = 10 * time.Second

// tearDown deletes the custom resources while their operators still run.
func (r *run) tearDown(ctx context.Context) error {
	if err := r.showAround(ctx); err != nil {
		return err
	}
	resources := ask(r.monitor, (*check.Judge).Resources)
	r.mark(history.Mark{Kind: history.Teardown, Objects: resources})
	if r.keep = r.keptForFailure(); r.keep {
		return nil
	}
	if len(resources) > 0 {
		if err := r.collector.catchUp(ctx); err != nil {
			return err
		}
	}
	for _, resource := range resources {
		if err := r.remove(ctx, resource); err != nil {
			return err
		}
	}
	deadline := r.collector.readyBy().Add(r.scenario.Timeout)
	if err := r.tryTwins(ctx, deadline); err != nil {
		return err
	}
	if twinned := r.acted.Add(r.scenario.Timeout); twinned.After(deadline) {
		deadline = twinned
	}
	// A reconcile that is under way can still make children. One that came between
	// the end of the wait and its mark would be blamed with no time to be collected.
	tornDown := history.Mark{Kind: history.TornDown}
	cleaned, err := r.monitor.await(ctx, deadline, func() (bool, time.Duration) {
		return r.history.MarkIf(tornDown, func() bool { return len(ask(r.monitor, (*check.Judge).Leftovers)) == 0 }), 0
	})
	if err == nil {
		// A cluster that hangs is quiet too, so even a pass needs its answer.
		err = r.clusterAnswers(ctx)
	}
	if err != nil {
		return err
	}
	if !cleaned {
		r.mark(tornDown)
	}
	r.keep = r.job.Keep || r.keptForFailure()
	return nil
}

// keptForFailure takes the one cluster that --keep-on-failure keeps.
func (r *run) keptForFailure() bool {
	return r.runner.KeepOnFailure && r.failed() && r.runner.kept.CompareAndSwap(false, true)
}

// showAround hands the cluster, as the steps left it, to whoever asked for it.
func (r *run) showAround(ctx context.Context) error {
	switch failed := r.failed(); {
	case failed && r.runner.Pause != nil:
		kubeconfig, err := r.kubeconfig()
		if err != nil {
			return err
		}
		r.runner.Pause(ctx, r.job.ID, kubeconfig)
	case !failed && r.job.Inspect != nil:
		r.job.Inspect(ctx, r.kube.Config, r.kube.Namespace)
	}
	return nil
}

// remove deletes one resource. A refusal, such as a webhook's, leaves it for cleans-up to find.
func (r *run) remove(ctx context.Context, ref history.Ref) error {
	ctx, cancel := context.WithTimeout(ctx, r.scenario.Timeout)
	defer cancel()
	err := kube.Retry(ctx, func() error {
		mapping, err := r.kube.Mapping(schema.GroupVersionKind{Group: ref.Group, Kind: ref.Kind})
		if err != nil {
			return err
		}
		return r.kube.Resource(mapping, ref.Namespace).Delete(ctx, ref.Name, metav1.DeleteOptions{})
	})
	if refusal := apierrors.APIStatus(nil); err == nil || meta.IsNoMatchError(err) || unsupported(err) || errors.As(err, &refusal) {
		return nil
	}
	return fmt.Errorf("teardown: deleting %s: %w", ref, err)
}

// clusterAnswers is asked before a failure is held against the operator.
func (r *run) clusterAnswers(ctx context.Context) error {
	if r.apiServerFaulted() {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, answerBudget, errors.New("the cluster is broken"))
	defer cancel()
	if err := kube.Retry(ctx, func() error { return r.kube.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() }); err != nil {
		return fmt.Errorf("the API server is not ready: %w", err)
	}
	if health, ok := r.cluster.(cluster.Health); ok {
		return health.AwaitHealth(ctx)
	}
	return nil
}

// apiServerFaulted reports whether a fault of the scenario keeps the API server down now.
func (r *run) apiServerFaulted() bool {
	return r.faults.Lasts(history.StopsAPIServer)
}
