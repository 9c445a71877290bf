package harness

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/e2e-framework/klient"
	"sigs.k8s.io/e2e-framework/klient/wait"
	"sigs.k8s.io/e2e-framework/klient/wait/conditions"
	"sigs.k8s.io/e2e-framework/support"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

var errNoCluster = errors.New("the provider has no cluster: call Create first")

// Provider returns an e2e-framework provider of one sim or kind cluster, with
// storage and load balancer addresses. The file of CreateWithConfig is a scenario,
// of which only cluster and images count. Seed and Out are not used.
func Provider(options Options) support.E2EClusterProvider { return &provider{options: options} }

type provider struct {
	options Options
	version string
	cluster *campaign.Standalone
}

func (p *provider) SetDefaults() support.E2EClusterProvider { return p }

// WithName changes nothing: clusters get unique names, so that tests can run side by side.
func (p *provider) WithName(string) support.E2EClusterProvider { return p }

// WithVersion makes Create refuse a cluster of another Kubernetes version.
func (p *provider) WithVersion(version string) support.E2EClusterProvider {
	p.version = version
	return p
}

// WithPath is Options.ControlPlane.
func (p *provider) WithPath(path string) support.E2EClusterProvider {
	p.options.ControlPlane = path
	return p
}

func (p *provider) WithOpts(opts ...support.ClusterOpts) support.E2EClusterProvider {
	for _, opt := range opts {
		opt(p)
	}
	return p
}

func (p *provider) Create(ctx context.Context, args ...string) (string, error) {
	if len(args) > 0 {
		return "", fmt.Errorf("the provider runs no command line, so it cannot take %q", args)
	}
	return p.create(ctx, &scenario.Scenario{})
}

func (p *provider) CreateWithConfig(ctx context.Context, path string) (string, error) {
	s, err := Load(p.options, path)
	if err != nil {
		return "", err
	}
	if len(s.cases) > 1 {
		return "", fmt.Errorf("%s has %d runs, and a cluster is made for one; pin its matrix with Options.Vars", path, len(s.cases))
	}
	bound, err := s.cases[0].Bind(scenario.Setting{Namespace: metav1.NamespaceDefault, Backend: s.settings.Backend, Offline: s.settings.Cluster.Offline})
	if err != nil {
		return "", err
	}
	return p.create(ctx, bound)
}

func (p *provider) create(ctx context.Context, s *scenario.Scenario) (string, error) {
	if p.cluster != nil {
		return "", errors.New("the provider has a cluster already; make another provider for a second one")
	}
	c, err := campaign.StartStandalone(ctx, p.options.settings(), s)
	if err != nil {
		return "", err
	}
	if p.version != "" && !strings.HasPrefix(c.Version+".", "v"+strings.TrimPrefix(p.version, "v")+".") {
		wrong := fmt.Errorf("the cluster is Kubernetes %s, not %s; set Options.Kubernetes", c.Version, p.version)
		return "", errors.Join(wrong, c.Close(ctx))
	}
	p.cluster = c
	return c.Kubeconfig, nil
}

// WaitForControlPlane waits for the default account, without which pods are refused.
func (p *provider) WaitForControlPlane(ctx context.Context, client klient.Client) error {
	account := &corev1.ServiceAccountList{Items: []corev1.ServiceAccount{
		{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "default"}},
	}}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return wait.For(conditions.New(client.Resources()).ResourcesFound(account),
		wait.WithContext(ctx), wait.WithImmediate(), wait.WithInterval(50*time.Millisecond))
}

func (p *provider) GetKubeconfig() string {
	if p.cluster == nil {
		return ""
	}
	return p.cluster.Kubeconfig
}

func (p *provider) GenerateKubeconfig(args ...string) (string, error) {
	switch {
	case p.cluster == nil:
		return "", errNoCluster
	case len(args) > 0:
		return "", fmt.Errorf("the cluster has one kubeconfig, so GenerateKubeconfig cannot take %q", args)
	}
	return p.cluster.Kubeconfig, nil
}

func (p *provider) GetKubectlContext() string { return "seatrial" }

func (p *provider) KubernetesRestConfig() *rest.Config {
	if p.cluster == nil {
		return nil
	}
	return rest.CopyConfig(p.cluster.Config)
}

func (p *provider) ExportLogs(_ context.Context, dest string) error {
	if p.cluster == nil {
		return errNoCluster
	}
	return p.cluster.ExportLogs(dest)
}

func (p *provider) Destroy(ctx context.Context) error {
	c := p.cluster
	if p.cluster = nil; c == nil {
		return nil
	}
	return c.Close(ctx)
}
