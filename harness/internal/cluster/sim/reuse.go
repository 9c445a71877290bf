package sim

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/controlplane"
)

// lease is one run's turn on a cluster that later runs may get too.
type lease struct {
	*simCluster

	backend      *backend
	spec         cluster.Spec
	ended, spent atomic.Bool
}

func (b *backend) Acquire(ctx context.Context, spec cluster.Spec) (cluster.Cluster, error) {
	if spec.Reuse != nil {
		return b.lease(ctx, spec)
	}
	if err := b.takeIdle(spec).end(ctx); err != nil {
		return nil, err
	}
	c, err := b.start(ctx, spec)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// lease returns an idle cluster that fits spec, or else starts one.
func (b *backend) lease(ctx context.Context, spec cluster.Spec) (cluster.Cluster, error) {
	last := b.takeIdle(spec)
	if last != nil && !spec.Reuse.Unused && last.fits(spec) && last.dropCRDs(ctx, *spec.Reuse) == nil {
		return &lease{simCluster: last.simCluster, backend: b, spec: spec}, nil
	}
	if err := last.end(ctx); err != nil {
		return nil, err
	}
	// It logs into its own folder, from where each run gets its part.
	c, err := b.start(ctx, cluster.Spec{Nodes: spec.Nodes, Images: spec.Images, Reuse: spec.Reuse})
	if err != nil {
		return nil, err
	}
	if err := c.tell(ctx, "Snapshot", none); err != nil {
		return nil, errors.Join(err, c.Release(ctx))
	}
	return &lease{simCluster: c, backend: b, spec: spec}, nil
}

// takeIdle prefers a cluster that fits, and among those the one that was used last.
func (b *backend) takeIdle(spec cluster.Spec) *lease {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.idle) == 0 {
		return nil
	}
	i := max(0, slices.IndexFunc(b.idle, func(l *lease) bool { return l.fits(spec) }))
	last := b.idle[i]
	b.idle = slices.Delete(b.idle, i, i+1)
	return last
}

// end makes room for a new cluster, so that there are never more than there were runs at once.
func (l *lease) end(ctx context.Context) error {
	if l == nil {
		return nil
	}
	return l.simCluster.Release(ctx)
}

func (l *lease) fits(spec cluster.Spec) bool {
	unordered := func(images cluster.Images) map[string]cluster.Image {
		byPattern := map[string]cluster.Image{}
		for _, image := range images {
			byPattern[image.Pattern] = image
		}
		return byPattern
	}
	return reflect.DeepEqual(l.spec.Nodes, spec.Nodes) && reflect.DeepEqual(unordered(l.spec.Images), unordered(spec.Images))
}

// dropCRDs removes those that were kept, unless they are the next run's.
func (l *lease) dropCRDs(ctx context.Context, next cluster.Reuse) error {
	if last := l.spec.Reuse; len(last.CRDs) == 0 || last.Owner == next.Owner && slices.Equal(last.CRDs, next.CRDs) {
		return nil
	}
	return l.reset(ctx, nil)
}

// mostRemoved is how many bytes of CRDs a cluster may have lost. The API server's
// memory holds about a hundred times as much for them.
const mostRemoved = 1 << 20

// reset fails if the cluster is not as good as new.
func (l *lease) reset(ctx context.Context, kept []string) error {
	removed, err := call[controlplane.CRDs](ctx, l.simCluster, "Reset", append([]string{}, kept...))
	if err != nil {
		return err
	}
	l.backend.mu.Lock()
	defer l.backend.mu.Unlock()
	if owner := l.spec.Reuse.Owner; owner != "" && l.backend.crds[owner] == nil {
		l.backend.crds[owner] = removed
	}
	if l.removed += removed.Size(); l.removed > mostRemoved {
		return errors.New("its API server is swollen with CRDs that have gone")
	}
	return nil
}

// kept are the CRDs that a new cluster can begin with. The caller holds b.mu.
func (b *backend) kept(reuse *cluster.Reuse) controlplane.CRDs {
	if reuse == nil {
		return nil
	}
	crds := maps.Clone(b.crds[reuse.Owner])
	maps.DeleteFunc(crds, func(name string, _ []byte) bool { return !slices.Contains(reuse.CRDs, name) })
	return crds
}

// StopAPIServer spends the cluster: its clients may be backing off long afterwards.
func (l *lease) StopAPIServer(ctx context.Context) (cluster.Undo, error) {
	l.spent.Store(true)
	return l.simCluster.StopAPIServer(ctx)
}

// Release ends a cluster that cannot be shown to be as new.
func (l *lease) Release(ctx context.Context) error {
	if l.ended.Swap(true) {
		return nil
	}
	reusable, footprint := !l.spent.Load(), footprintOf(l.process.Pid)
	if reusable {
		if err := l.reset(ctx, l.spec.Reuse.CRDs); err != nil {
			l.backend.log.Debug("a cluster is not used again", "cause", err)
			reusable = false
		}
	}
	if err := l.moveLogs(); err != nil || !reusable {
		return errors.Join(err, l.simCluster.Release(ctx))
	}
	l.backend.mu.Lock()
	defer l.backend.mu.Unlock()
	l.backend.idle = slices.Insert(l.backend.idle, 0, l)
	l.backend.footprint = max(footprint, l.backend.footprint-l.backend.footprint/64)
	return nil
}

func (l *lease) Keep(ctx context.Context) (string, error) {
	l.ended.Store(true)
	if err := l.moveLogs(); err != nil {
		return "", errors.Join(err, l.simCluster.Release(ctx))
	}
	return l.simCluster.Keep(ctx)
}

// moveLogs gives the run what the cluster's programs have logged in its turn.
func (l *lease) moveLogs() error {
	if l.spec.LogDir == "" {
		return nil
	}
	names, err := fs.Glob(os.DirFS(l.dir), "*.log")
	errs := []error{err, os.MkdirAll(l.spec.LogDir, 0o755)}
	for _, name := range names {
		text, err := os.ReadFile(filepath.Join(l.dir, name))
		errs = append(errs, err, os.WriteFile(filepath.Join(l.spec.LogDir, name), text, 0o644), os.Truncate(filepath.Join(l.dir, name), 0))
	}
	return errors.Join(errs...)
}
