package run

import (
	"context"
	"crypto/tls"
	"fmt"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/image"
	"github.com/seatrial/seatrial/harness/internal/cluster/provisioner"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/run/fault"
	"github.com/seatrial/seatrial/harness/internal/run/install"
	"github.com/seatrial/seatrial/harness/internal/run/proxy"
	"github.com/seatrial/seatrial/harness/internal/run/recorder"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// setUpBudget bounds the set-up on a cluster that has been handed over as ready.
const setUpBudget = time.Minute

// setUp readies all that the first step needs. Whatever breaks later calls abort.
func (r *run) setUp(ctx context.Context, abort context.CancelCauseFunc) error {
	if err := r.acquire(ctx); err != nil {
		return err
	}
	abortOn(ctx, abort, r.cluster.Broken())
	slow := time.AfterFunc(setUpBudget, func() { abort(fmt.Errorf("the cluster was not set up within %s", setUpBudget)) })
	defer slow.Stop()

	// Watches and controllers outlast an interrupt, so that faults can be healed.
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	r.onClose(func(context.Context) error { stop(); return nil })
	defer context.AfterFunc(ctx, stop)()

	if err := r.record(background); err != nil {
		return err
	}
	abortOn(ctx, abort, r.history.Failed())
	if err := r.createNamespace(ctx); err != nil {
		return err
	}
	var provisioned *provisioner.Provisioner
	if disks, ok := r.cluster.(cluster.Disks); ok {
		var err error
		if provisioned, err = provisioner.Start(background, r.kube, disks, r.scenario.Cluster.StorageClasses); err != nil {
			return err
		}
	}
	if err := r.startProxy(); err != nil {
		return err
	}
	r.operators = install.NewSet(install.Env{
		Kube: r.kube, Cluster: r.cluster, History: r.history, Vars: r.scenario.Vars, Dir: r.private,
		Route: r.route, Manifests: r.job.Manifests, HasCRD: r.kept.has, Images: r.images, Offline: r.runner.Offline,
		StubsByDefault: r.runner.Backend.Traits().StubsByDefault,
	})
	r.history.Subscribe(r.operators.Observe)
	r.onClose(r.operators.Close)
	r.faults = fault.NewSet(fault.Env{
		Kube: r.kube, Cluster: r.cluster, Provisioner: provisioned, Proxy: r.proxy, Operators: r.operators,
		Offline: r.runner.Offline, History: r.history, Vars: r.scenario.Vars, Seed: r.job.Seed, Timeout: r.scenario.Timeout, Aborted: ctx.Done(),
	})
	r.onClose(r.healAll)
	abortOn(ctx, abort, r.faults.Failed())
	return r.faults.Plan(r.scenario.Steps)
}

func abortOn(ctx context.Context, abort context.CancelCauseFunc, causes <-chan error) {
	go func() {
		for {
			select {
			case cause := <-causes:
				if !notBack(cause) {
					abort(cause)
					return
				}
			case <-ctx.Done():
				return
			}
		}
	}()
}

func (r *run) acquire(ctx context.Context) (err error) {
	if r.images, err = image.BuildFor(ctx, r.runner.Backend.Traits().OS, r.scenario.Images, r.runner.Log); err != nil {
		return err
	}
	if err := r.makePrivate(); err != nil {
		return err
	}
	r.onClose(r.saveLogs)
	spec := cluster.Spec{Nodes: r.scenario.Cluster.Nodes, Images: r.images, LogDir: filepath.Join(r.private, clusterLogs), Reuse: r.job.Reuse}
	if r.cluster, err = r.runner.Backend.Acquire(ctx, spec); err != nil {
		return err
	}
	r.onClose(r.release)
	r.kube, err = kube.New(r.cluster.Config(), r.namespace())
	return err
}

func (r *run) release(ctx context.Context) error {
	if !r.keep {
		return r.giveBack(ctx)
	}
	kubeconfig, err := r.cluster.Keep(ctx)
	if err == nil {
		r.runner.Log.Warn("kept the cluster", "run", r.job.ID, "kubeconfig", kubeconfig, "namespace", r.kube.Namespace)
	}
	return err
}

// record starts the history, and the watches that feed it until ctx ends.
func (r *run) record(ctx context.Context) error {
	version, err := r.kube.Discovery().ServerVersion()
	if err != nil {
		return fmt.Errorf("asking for the cluster's version: %w", err)
	}
	r.kubernetes = version.GitVersion
	r.monitor, r.collector = newMonitor(), &collector{cluster: r.cluster, young: map[schema.GroupKind]time.Time{}}
	r.history, err = history.Create(filepath.Join(r.dir, history.FileName), history.Header{
		Run: r.job.ID, Namespace: r.kube.Namespace, Shared: r.runner.Backend.Traits().Shared,
		Timeout: r.scenario.Timeout, Quiet: r.scenario.Quiet, Checks: CheckConfigs(r.scenario),
	}, r.credentials, r.monitor.observe, r.collector.observe)
	if err != nil {
		return err
	}
	r.onClose(func(context.Context) error { return r.history.Close() })
	r.credentials.Hide(r.kube.Config.BearerToken)
	if r.annotated, err = r.newAnnotator(); err != nil {
		return err
	}
	if r.job.Follow != nil {
		r.job.Follow(r.history)
	}
	r.kept.Recorder, r.kept.reuse = r.annotated, r.job.Reuse
	r.observer, err = recorder.Start(ctx, r.kube, &r.kept, r.shared())
	return err
}

// createNamespace also makes the default ServiceAccount, so that a first pod need not wait for it.
func (r *run) createNamespace(ctx context.Context) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.kube.Namespace}}
	if _, err := r.kube.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{}); err != nil {
		return fmt.Errorf("creating the run's namespace: %w", err)
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
	_, err := r.kube.CoreV1().ServiceAccounts(namespace.Name).Create(ctx, account, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("creating the run's default ServiceAccount: %w", err)
	}
	return nil
}

func (r *run) startProxy() (err error) {
	var ca *tls.Certificate
	if authority, ok := r.cluster.(cluster.Authority); ok {
		ca = new(authority.CA())
	}
	if r.proxy, err = proxy.New(proxy.Options{Upstream: r.kube.Config, CA: ca, History: r.history}); err != nil {
		return err
	}
	r.onClose(func(context.Context) error { return r.proxy.Close() })
	return nil
}

// route opens the proxy to an operator. A pod trusts only the cluster's CA, so
// without that CA it goes unproxied.
func (r *run) route(ctx context.Context, operator string, from cluster.Origin) (*install.Route, error) {
	if _, signs := r.cluster.(cluster.Authority); !signs && from == cluster.FromPods {
		return nil, nil
	}
	listener, err := r.cluster.Listen(ctx, from)
	if err != nil {
		return nil, err
	}
	ca, err := r.proxy.Serve(operator, listener)
	if err != nil {
		return nil, err
	}
	return &install.Route{Addr: listener.Addr().String(), CA: ca}, nil
}

// CheckConfigs are a scenario's checks as its history has them.
func CheckConfigs(s *scenario.Scenario) map[string]history.CheckConfig {
	configs := map[string]history.CheckConfig{}
	for name, check := range s.Checks {
		config := history.CheckConfig{Level: check.Level}
		for _, exception := range check.Except {
			config.Except = append(config.Except, history.Exception(exception))
		}
		configs[name] = config
	}
	return configs
}
