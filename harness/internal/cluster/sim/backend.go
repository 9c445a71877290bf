// Package sim is the backend that needs no containers: a real control plane for
// each run, with simulated nodes.
package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
	"github.com/seatrial/seatrial/harness/internal/cluster/image"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/controlplane"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/host"
)

type backend struct {
	log      *slog.Logger
	programs *programs
	cacheDir string
	offline  bool
	// noNamespaces is the cause and the cure, if the machine refuses them.
	noNamespaces string

	mu       sync.Mutex
	clusters map[*simCluster]bool
	booting  int
	// idle are the clusters that wait for another run, each with its last.
	idle []*lease
	// crds are those that the first run of each cluster.Reuse.Owner has left.
	crds map[string]controlplane.CRDs
	// footprint is the most memory that a cluster has lately taken.
	footprint uint64
}

// New returns the backend. The first Acquire gets the control plane.
func New(ctx context.Context, options cluster.Options) (cluster.Backend, error) {
	log := cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	if err := Clean(ctx, log); err != nil {
		log.Warn("an earlier run's folder stays", "error", err)
	}
	version, err := options.Version()
	if err != nil {
		return nil, err
	}
	source := binaries.Source{Dir: options.ControlPlane, Version: version, Offline: options.Offline}
	b := &backend{log: log, programs: &programs{source: source, log: log}, offline: options.Offline, clusters: map[*simCluster]bool{}, crds: map[string]controlplane.CRDs{}}
	if b.noNamespaces, err = NoNamespaces(); err != nil {
		return nil, err
	} else if b.noNamespaces != "" {
		log.Info("sim runs operators as local processes, and other pods as stubs: " + b.noNamespaces)
	}
	if dir, err := binaries.CacheDir(); err == nil { // without it, starts are only slower
		b.cacheDir = filepath.Join(dir, "sim")
	}
	return b, nil
}

func (b *backend) start(ctx context.Context, spec cluster.Spec) (*simCluster, error) {
	images, err := image.Unpack(ctx, spec.Images, b.log)
	if err != nil {
		return nil, err
	}
	programs, err := b.programs.get(ctx)
	if err != nil {
		return nil, err
	}
	b.mu.Lock()
	b.booting++
	order := host.Order{
		LogDir: spec.LogDir, CacheDir: b.cacheDir, Programs: programs.Paths, Minor: programs.Version.Minor,
		Nodes: spec.Nodes, Images: images, NoNamespaces: b.noNamespaces, Offline: b.offline, Lasting: spec.Reuse != nil, CRDs: b.kept(spec.Reuse),
		Processors: max(1, runtime.GOMAXPROCS(0)/(b.booting+len(b.clusters))),
	}
	b.mu.Unlock()

	c, err := boot(ctx, order)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.booting--
	if err != nil {
		return nil, fmt.Errorf("start a simulated cluster: %w", err)
	}
	b.clusters[c] = true
	go func() {
		<-c.exited
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.clusters, c)
	}()
	return c, nil
}

func (b *backend) Traits() cluster.Traits {
	emulated := []string{"nodes are simulated"}
	if b.noNamespaces != "" {
		emulated = append(emulated, "there are no namespaces, so an operator's pod is a local process")
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return cluster.Traits{Parallel: parallel(), Capacity: capacity(b.footprint), ClusterPerRun: true, StubsByDefault: true, OS: runtime.GOOS, Emulated: emulated}
}

func (b *backend) Close(ctx context.Context) error {
	b.mu.Lock()
	clusters := slices.Collect(maps.Keys(b.clusters))
	b.mu.Unlock()
	var errs []error
	for _, c := range clusters {
		errs = append(errs, c.Release(ctx))
	}
	return errors.Join(errs...)
}
