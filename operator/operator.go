// Package operator is the operator that Seatrial's own scenarios test. It
// manages Kafka, EMQX and ZooKeeper clusters whose pods run a stand-in, and it
// is correct unless it is given a defect.
package operator

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	emqxapi "github.com/seatrial/seatrial/operator/apis/emqx/v2beta1"
	kafkaapi "github.com/seatrial/seatrial/operator/apis/kafka/v1beta2"
	zookeeperapi "github.com/seatrial/seatrial/operator/apis/zookeeper/v1alpha1"
	"github.com/seatrial/seatrial/operator/control"
	"github.com/seatrial/seatrial/operator/defect"
	"github.com/seatrial/seatrial/operator/emqx"
	"github.com/seatrial/seatrial/operator/kafka"
	"github.com/seatrial/seatrial/operator/secrets"
	"github.com/seatrial/seatrial/operator/zookeeper"
)

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.22.0 object crd:maxDescLen=0 rbac:roleName=bundled-operator paths=./... output:crd:dir=../fixtures/generated output:rbac:dir=../fixtures/generated
//go:generate go run ./packaging ../fixtures/generated ../fixtures/releases

// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

const (
	name = "bundled-operator"

	// The lease is short so that a copy that dies is soon replaced.
	leaseDuration = 6 * time.Second
	renewDeadline = 5 * time.Second
	retryPeriod   = 500 * time.Millisecond
)

var products = []func(context.Context, manager.Manager, control.Env) error{
	kafka.Setup, emqx.Setup, zookeeper.Setup, secrets.Setup,
}

// Options configures one copy of the operator.
type Options struct {
	Release string
	Defect  defect.Name
	// Namespace holds the lease. Resources are managed in all namespaces.
	Namespace string
	// Pod is the name under which the lease is held, so that a restarted
	// container need not wait for its own lease to run out.
	Pod          string
	ProbeAddress string
}

// Run operates until ctx ends or the lease is lost. While it lacks its permissions
// it leaves the lease to other copies, and is not ready.
func Run(ctx context.Context, cluster *rest.Config, options Options) error {
	log.FromContext(ctx).Info("starting", "release", options.Release, "defect", options.Defect)
	permissions, err := newPermissions(cluster)
	if err != nil {
		return err
	}
	if options.ProbeAddress != "" {
		stop, err := serveReadiness(options.ProbeAddress, permissions)
		if err != nil {
			return err
		}
		defer stop()
	}
	for permissions.await(ctx) {
		term, cancel := permissions.whileHeld(ctx)
		err := manage(term, permissions.observing(cluster), options)
		ended := term.Err() != nil
		cancel()
		if !ended {
			return err
		}
	}
	return nil
}

func manage(ctx context.Context, cluster *rest.Config, options Options) error {
	mgr, err := newManager(cluster, options)
	if err != nil {
		return fmt.Errorf("set up the manager: %w", err)
	}
	env := control.Env{
		Client:  mgr.GetClient(),
		Live:    mgr.GetAPIReader(),
		Events:  mgr.GetEventRecorder(name),
		Release: options.Release,
		Defect:  options.Defect,
	}
	for _, setup := range products {
		if err := setup(ctx, mgr, env); err != nil {
			return fmt.Errorf("set up a controller: %w", err)
		}
	}
	return mgr.Start(ctx)
}

func newManager(cluster *rest.Config, options Options) (manager.Manager, error) {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, kafkaapi.AddToScheme, emqxapi.AddToScheme, zookeeperapi.AddToScheme)
	if err := kinds.AddToScheme(scheme); err != nil {
		return nil, err
	}
	holder := resourcelock.ResourceLockConfig{Identity: cmp.Or(options.Pod, rand.Text())}
	lease, err := resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock, options.Namespace, name, holder, cluster, renewDeadline)
	if err != nil {
		return nil, err
	}
	return manager.New(cluster, manager.Options{
		Scheme:  scheme,
		Metrics: metrics.Options{BindAddress: "0"},

		LeaderElection:                      options.Defect != defect.NoLeaderElection,
		LeaderElectionResourceLockInterface: lease,
		LeaderElectionReleaseOnCancel:       true,
		LeaseDuration:                       new(leaseDuration),
		RenewDeadline:                       new(renewDeadline),
		RetryPeriod:                         new(retryPeriod),

		Controller: config.Controller{
			// A copy that waits for the lease fills its caches meanwhile.
			EnableWarmup: new(true),
			// The controllers are made anew whenever the permissions come back.
			SkipNameValidation: new(true),
		},
	})
}
