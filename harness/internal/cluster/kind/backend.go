// Package kind is the backend of real nodes: a kind cluster on Docker or
// Podman, which serves one run after another.
package kind

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/agent"
	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
	"github.com/seatrial/seatrial/harness/internal/cluster/kind/engine"
	"github.com/seatrial/seatrial/harness/internal/plumbing/stopwatch"
)

// Bounds on what should take far less, so that a hung engine is an error.
const (
	engineWithin = time.Minute
	createWithin = 6 * time.Minute
	pullWithin   = 20 * time.Minute
	resetWithin  = 90 * time.Second
)

var errClosed = errors.New("the kind backend is closed")

// Engine returns the name of the container engine that answers.
func Engine(ctx context.Context) (name string, err error) {
	e, err := engine.Find(ctx, os.Getenv("KIND_EXPERIMENTAL_PROVIDER"))
	return string(e), err
}

type backend struct {
	options cluster.Options
	engine  engine.Engine
	closed  context.Context
	close   context.CancelCauseFunc
	// turn is held from Acquire until the run gives the cluster back.
	turn chan struct{}

	mu          sync.Mutex
	image       nodeImage
	kindCluster *kindCluster
}

// New returns the backend. The cluster is made by the first Acquire.
func New(ctx context.Context, options cluster.Options) (cluster.Backend, error) {
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	name, err := Engine(ctx)
	if err != nil {
		return nil, err
	}
	b := &backend{options: options, engine: engine.Engine(name), turn: make(chan struct{}, 1)}
	dir, err := reservationsDir(b.engine)
	if err != nil {
		return nil, err
	}
	if err := b.engine.Prepare(dir); err != nil {
		return nil, err
	}
	if err := clean(ctx, b.engine, options.Log); err != nil {
		options.Log.Warn(err.Error())
	}
	b.closed, b.close = context.WithCancelCause(context.Background())
	return b, nil
}

func (b *backend) Traits() cluster.Traits { return cluster.Traits{Parallel: 1, OS: "linux"} }

func (b *backend) Acquire(ctx context.Context, spec cluster.Spec) (cluster.Cluster, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(b.closed, func() { cancel(errClosed) })()
	select {
	case b.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.prepare(ctx, spec); err != nil {
		<-b.turn
		return nil, err
	}
	return newLease(b, b.kindCluster, spec), nil
}

// prepare resets the cluster, or makes a new one if there is none that serves.
func (b *backend) prepare(ctx context.Context, spec cluster.Spec) error {
	if b.closed.Err() != nil {
		return errClosed
	}
	wanted := workersOf(spec.Nodes)
	if b.kindCluster != nil && b.kindCluster.serves(sizeFor(spec)) {
		err := b.kindCluster.reset(ctx, wanted, spec.Images)
		if err == nil || ctx.Err() != nil {
			return err
		}
		b.options.Log.Warn(fmt.Sprintf("cluster %s is replaced: %v", b.kindCluster.name, err))
	}
	if err := b.discard(ctx); err != nil {
		b.options.Log.Warn(err.Error())
	}
	if err := b.create(ctx, sizeFor(spec)); err != nil {
		return errors.Join(err, b.discard(ctx))
	}
	return b.kindCluster.reset(ctx, wanted, spec.Images)
}

func (b *backend) create(ctx context.Context, size size) error {
	defer stopwatch.Pause(ctx)() // the cluster serves all runs, and only the first waits for it
	log := b.options.Log
	if b.image.name == "" {
		image, err := b.findImage(ctx)
		if err != nil {
			return err
		}
		b.image = image
	}
	binary, err := agent.Build(ctx, log)
	if err != nil {
		return err
	}
	owned, err := newReservation(b.engine)
	if err != nil {
		return err
	}
	b.kindCluster = newKindCluster(owned, b.image, binary, b.options.Offline)
	log.Info(fmt.Sprintf("creating kind cluster %s on %s, with %d nodes", owned.name, b.engine, size.workers+1))
	scarce := checkLimits(size.workers + 1)
	if scarce != nil {
		log.Warn(scarce.Error())
	}
	defer binaries.Progress(log, func() string { return "creating the cluster" })()
	ctx, cancel := context.WithTimeoutCause(ctx, createWithin, fmt.Errorf("not ready in %s", createWithin))
	defer cancel()
	if err := b.kindCluster.create(ctx, size); err != nil {
		return errors.Join(fmt.Errorf("create cluster %s: %w", owned.name, err), scarce)
	}
	return nil
}

// discard removes the cluster, even if ctx has ended.
func (b *backend) discard(ctx context.Context) error {
	s := b.kindCluster
	if s == nil {
		return nil
	}
	b.kindCluster = nil
	s.disconnect()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), engineWithin)
	defer cancel()
	return s.remove(ctx)
}

func (b *backend) Close(ctx context.Context) error {
	b.close(errClosed)
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.discard(ctx)
}
