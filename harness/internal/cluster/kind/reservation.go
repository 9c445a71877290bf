package kind

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
	"github.com/seatrial/seatrial/harness/internal/cluster/kind/engine"
)

const (
	// clusterLabel is the label that kind gives a cluster's containers.
	clusterLabel = "io.x-k8s.kind.cluster"
	// keptFile is the kubeconfig of a kept cluster, and marks it as one.
	keptFile = "kubeconfig"
)

// reservation is this user's record of a cluster: a folder in the cache, made before
// anything else of the cluster and removed last. Its owner holds a lock on it,
// which the system frees however the owner ends.
type reservation struct {
	engine engine.Engine
	// name is also that of the cluster's network and shared volume.
	name string
	dir  string
	lock *flock.Flock
}

func reservationsDir(e engine.Engine) (string, error) {
	cache, err := binaries.CacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "kind", string(e))
	return dir, os.MkdirAll(dir, 0o700)
}

// take returns nil if the reservation's owner lives.
func take(e engine.Engine, reservations, name string) (*reservation, error) {
	dir := filepath.Join(reservations, name)
	c := &reservation{engine: e, name: name, dir: dir, lock: flock.New(dir + ".lock")}
	if free, err := c.lock.TryLock(); !free {
		return nil, err
	}
	return c, nil
}

func newReservation(e engine.Engine) (*reservation, error) {
	reservations, err := reservationsDir(e)
	if err != nil {
		return nil, err
	}
	c, err := take(e, reservations, "seatrial-"+strings.ToLower(rand.Text()[:8]))
	if c == nil {
		return nil, fmt.Errorf("reserve a cluster in %s: %w", reservations, err)
	}
	return c, os.Mkdir(c.dir, 0o700)
}

func (c *reservation) containers(ctx context.Context) ([]string, error) {
	return c.engine.List(ctx, "ps", "--all", "--filter", "label="+clusterLabel+"="+c.name, "--format", "{{.Names}}")
}

func (c *reservation) removeContainers(ctx context.Context) error {
	names, err := c.containers(ctx)
	if err != nil || len(names) == 0 {
		return err
	}
	// A frozen node cannot be killed on cgroup v1.
	paused, _ := c.engine.List(ctx, "ps", "--quiet", "--filter", "label="+clusterLabel+"="+c.name, "--filter", "status=paused")
	if len(paused) > 0 {
		_, _ = c.engine.Run(ctx, append([]string{"unpause"}, paused...)...)
	}
	return each(names, func(name string) error { return c.engine.Remove(ctx, name) })
}

// remove removes all of the cluster. If that fails, the record stays for Clean.
func (c *reservation) remove(ctx context.Context) error {
	defer func() { _ = c.lock.Unlock() }()
	err := c.removeContainers(ctx)
	if err == nil {
		err = errors.Join(c.removeVolumes(ctx), c.removeNetwork(ctx))
	}
	if err != nil {
		return fmt.Errorf("remove cluster %s: %w", c.name, err)
	}
	return errors.Join(os.RemoveAll(c.dir), os.RemoveAll(c.lock.Path()))
}

// removeVolumes goes by name and labels: on Podman, kind labels a volume with its node's name.
func (c *reservation) removeVolumes(ctx context.Context) error {
	listing, err := c.engine.Run(ctx, "volume", "ls", "--format", "{{.Name}} {{.Labels}}")
	var names []string
	for line := range strings.Lines(listing) {
		if strings.Contains(line, c.name) {
			names = append(names, strings.Fields(line)[0])
		}
	}
	if len(names) > 0 {
		_, err = c.engine.Run(ctx, append([]string{"volume", "rm", "--force"}, names...)...)
	}
	return err
}

func (c *reservation) removeNetwork(ctx context.Context) error {
	names, err := c.engine.List(ctx, "network", "ls", "--format", "{{.Name}}")
	if slices.Contains(names, c.name) {
		_, err = c.engine.Run(ctx, "network", "rm", c.name)
	}
	return err
}

// Clean removes the clusters of this user's seatrials that were killed. It
// leaves those of live runs, and a kept one for as long as it has nodes.
func Clean(ctx context.Context, log *slog.Logger) error {
	var errs []error
	for _, e := range []engine.Engine{engine.Docker, engine.Podman} {
		errs = append(errs, clean(ctx, e, log))
	}
	return errors.Join(errs...)
}

func clean(ctx context.Context, e engine.Engine, log *slog.Logger) error {
	reservations, err := reservationsDir(e)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(reservations)
	errs := []error{err}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		c, err := take(e, reservations, entry.Name())
		if c != nil {
			err = c.removeUnlessKept(ctx, log)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (c *reservation) removeUnlessKept(ctx context.Context, log *slog.Logger) error {
	ctx, cancel := context.WithTimeout(ctx, engineWithin)
	defer cancel()
	if _, err := os.Stat(filepath.Join(c.dir, keptFile)); err == nil {
		if nodes, err := c.containers(ctx); err != nil || len(nodes) > 0 {
			return errors.Join(err, c.lock.Unlock())
		}
	}
	log.Info("removing what is left of cluster " + c.name)
	return c.remove(ctx)
}
