package sim

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/seatrial/seatrial/harness/internal/cluster"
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
	if last != nil && last.fits(spec) && last.dropCRDs(ctx, *spec.Reuse) == nil {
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
	return l.tell(ctx, "Reset", []string{})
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
	reusable := !l.spent.Load()
	if reusable {
		if err := l.tell(ctx, "Reset", append([]string{}, l.spec.Reuse.CRDs...)); err != nil {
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
