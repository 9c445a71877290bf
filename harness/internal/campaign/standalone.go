package campaign

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/image"
	"github.com/seatrial/seatrial/harness/internal/cluster/provisioner"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// Standalone is a supplied cluster on which no scenario is run.
type Standalone struct {
	// Config and the file Kubeconfig are an administrator's.
	Config     *rest.Config
	Kubeconfig string
	Version    string

	backend cluster.Backend
	cluster cluster.Cluster
	stop    context.CancelFunc
	dir     string
	exports []string
}

// StartStandalone starts the cluster that s asks for. ctx bounds only the call.
func StartStandalone(ctx context.Context, settings Settings, s *scenario.Scenario) (*Standalone, error) {
	if settings.Backend == "existing" {
		return nil, errors.New("only sim and kind make clusters")
	}
	if err := CheckBackend(settings.Backend, settings.Cluster); err != nil {
		return nil, err
	}
	backend, err := backends[settings.Backend](ctx, settings.Cluster)
	if err != nil {
		return nil, err
	}
	images, err := image.BuildFor(ctx, backend.Traits().OS, s.Images, settings.Cluster.Log)
	if err != nil {
		return nil, errors.Join(err, backend.Close(ctx))
	}
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, stop)()
	c := &Standalone{backend: backend, stop: stop}
	if err := c.start(background, s.Cluster, images); err != nil {
		return nil, errors.Join(err, c.Close(ctx))
	}
	return c, nil
}

// start serves storage and load balancers until ctx ends.
func (c *Standalone) start(ctx context.Context, wanted scenario.Cluster, images cluster.Images) (err error) {
	if c.dir, err = os.MkdirTemp("", "seatrial-cluster-"); err != nil {
		return err
	}
	if err := os.Mkdir(c.logs(), 0o755); err != nil {
		return err
	}
	if c.cluster, err = c.backend.Acquire(ctx, cluster.Spec{Nodes: wanted.Nodes, Images: images, LogDir: c.logs()}); err != nil {
		return err
	}
	c.Config, c.Kubeconfig = c.cluster.Config(), filepath.Join(c.dir, "kubeconfig")
	client, err := kube.New(c.Config, metav1.NamespaceDefault)
	if err != nil {
		return err
	}
	version, err := client.Discovery().ServerVersion()
	if err != nil {
		return fmt.Errorf("asking for the cluster's version: %w", err)
	}
	c.Version = version.GitVersion
	if _, err := provisioner.Start(ctx, client, c.cluster.(cluster.Disks), wanted.StorageClasses); err != nil {
		return err
	}
	kubeconfig, err := kube.Kubeconfig(c.Config, client.Namespace)
	return errors.Join(err, os.WriteFile(c.Kubeconfig, kubeconfig, 0o600))
}

func (c *Standalone) logs() string { return filepath.Join(c.dir, "logs") }

// ExportLogs copies the logs of the cluster's programs into dest, now and again
// on Close: kind gives up its logs only then.
func (c *Standalone) ExportLogs(dest string) error {
	c.exports = append(c.exports, dest)
	return c.copyLogs(dest)
}

func (c *Standalone) copyLogs(dest string) error {
	files, err := os.ReadDir(c.logs())
	errs := []error{err, os.MkdirAll(dest, 0o755)}
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join(c.logs(), file.Name()))
		errs = append(errs, err, os.WriteFile(filepath.Join(dest, file.Name()), text, 0o644))
	}
	return errors.Join(errs...)
}

// Close removes the cluster, also after ctx has ended.
func (c *Standalone) Close(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeBudget)
	defer cancel()
	c.stop()
	var errs []error
	if c.cluster != nil {
		errs = append(errs, c.cluster.Release(ctx))
	}
	errs = append(errs, c.backend.Close(ctx))
	for _, dest := range c.exports {
		errs = append(errs, c.copyLogs(dest))
	}
	return errors.Join(append(errs, os.RemoveAll(c.dir))...)
}
