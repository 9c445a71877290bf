// Package existing runs scenarios on a cluster that the user already has. All
// requests pass a guard, which lets a run change only what it created.
package existing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

type backend struct {
	// kubeconfig has the chosen context as its current one.
	kubeconfig *clientcmdapi.Config
	config     *rest.Config
	client     *kube.Client
	log        *slog.Logger
	patience

	mu     sync.Mutex
	leases []*lease
}

// New returns the backend of the kubeconfig context that options name. It never
// falls back on the current context.
func New(ctx context.Context, options cluster.Options) (cluster.Backend, error) {
	b, err := connect(ctx, options)
	if err != nil {
		return nil, err
	}
	b.tidy(ctx)
	return b, nil
}

func connect(ctx context.Context, options cluster.Options) (*backend, error) {
	if options.Context == "" {
		return nil, errors.New("the existing backend needs --context NAME; it never picks the current context")
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.MigrationRules = nil // they write to the user's home
	kubeconfig, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	if kubeconfig.Contexts[options.Context] == nil {
		return nil, fmt.Errorf("no context %q in %s, which has [%s]", options.Context,
			strings.Join(rules.GetLoadingPrecedence(), ", "), strings.Join(slices.Sorted(maps.Keys(kubeconfig.Contexts)), ", "))
	}
	kubeconfig.CurrentContext = options.Context
	b := &backend{kubeconfig: kubeconfig, log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)), patience: defaultPatience}
	if err := b.dial(ctx); err != nil {
		return nil, fmt.Errorf("context %q: %w", options.Context, err)
	}
	return b, nil
}

func (b *backend) dial(ctx context.Context) (err error) {
	if b.config, err = clientcmd.NewDefaultClientConfig(*b.kubeconfig, &clientcmd.ConfigOverrides{}).ClientConfig(); err != nil {
		return err
	}
	if b.client, err = kube.New(b.config, ""); err != nil {
		return err
	}
	return b.client.Discovery().RESTClient().Get().AbsPath("/api").Do(ctx).Error()
}

func (b *backend) Acquire(_ context.Context, spec cluster.Spec) (cluster.Cluster, error) {
	if len(spec.Nodes) > 0 {
		return nil, &cluster.UnsupportedError{Reason: "cluster.nodes cannot be added to an existing cluster; use the sim or kind backend"}
	}
	for _, image := range spec.Images {
		if image.Binary != "" || image.Stub != nil || image.Archive != "" {
			return nil, &cluster.UnsupportedError{Reason: fmt.Sprintf(
				"image %s cannot be loaded onto an existing cluster's nodes; push it to a registry, or use the sim or kind backend", image.Pattern)}
		}
	}
	l, err := b.newLease()
	if err != nil {
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.leases = append(b.leases, l)
	return l, nil
}

// Parallel is 1, since runs would share CRDs and all else that has no namespace.
func (b *backend) Traits() cluster.Traits {
	return cluster.Traits{Parallel: 1, Shared: true, OS: runtime.GOOS}
}

func (b *backend) Close(ctx context.Context) (err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, l := range b.leases {
		err = errors.Join(err, l.Release(ctx))
	}
	b.leases = nil
	return err
}
