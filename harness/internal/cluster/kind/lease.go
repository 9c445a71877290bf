package kind

import (
	"context"
	"crypto/tls"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// lease is one run's hold on the cluster.
type lease struct {
	*kindCluster
	backend *backend
	logDir  string
	began   time.Time

	failure    chan error
	endMonitor context.CancelFunc
	end        sync.Once
	// silenced holds the names of the nodes and programs that are down on purpose.
	silenced sync.Map

	mu sync.Mutex
	// undos end what is still in force: faults, listeners and processes.
	undos []cluster.Undo

	entering sync.Mutex
	inside   *namespace
}

var _ interface {
	cluster.Cluster
	cluster.Authority
	cluster.Rediscoverer
	cluster.Health
	cluster.Disks
	cluster.Containers
	cluster.Machines
	cluster.Network
} = (*lease)(nil)

func newLease(b *backend, s *kindCluster, spec cluster.Spec) *lease {
	l := &lease{kindCluster: s, backend: b, logDir: spec.LogDir, began: time.Now(), failure: make(chan error, 1)}
	var ctx context.Context
	ctx, l.endMonitor = context.WithCancel(b.closed)
	go l.monitor(ctx)
	return l
}

func (l *lease) Config() *rest.Config { return rest.CopyConfig(l.config) }
func (l *lease) CA() tls.Certificate  { return l.ca }
func (l *lease) Broken() <-chan error { return l.failure }

// track has the end of the run call undo, unless it has succeeded before.
func (l *lease) track(undo cluster.Undo) cluster.Undo {
	var mu sync.Mutex
	done := false
	once := func(ctx context.Context) error {
		mu.Lock()
		defer mu.Unlock()
		if done {
			return nil
		}
		err := undo(ctx)
		done = err == nil
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.undos = append(l.undos, once)
	return once
}

// undoAll leaves a cluster that it cannot fix to be replaced.
func (l *lease) undoAll(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, resetWithin)
	defer cancel()
	l.endMonitor()
	l.mu.Lock()
	undos := slices.Clone(l.undos)
	l.mu.Unlock()
	if l.broken.Load() {
		// Only what is undone within this process can still succeed.
		cancel()
	}
	var errs []error
	for _, undo := range slices.Backward(undos) {
		errs = append(errs, undo(ctx))
	}
	if err := errors.Join(errs...); err != nil && !l.broken.Swap(true) {
		return err
	}
	return nil
}

func (l *lease) Release(ctx context.Context) (err error) {
	l.end.Do(func() {
		err = l.undoAll(ctx)
		l.saveLogs(ctx)
		<-l.backend.turn
	})
	return err
}

func (l *lease) Keep(ctx context.Context) (kubeconfig string, err error) {
	content, err := kube.Kubeconfig(l.config, "default")
	if err != nil {
		return "", err
	}
	kubeconfig = filepath.Join(l.dir, keptFile)
	if err := os.WriteFile(kubeconfig, content, 0o600); err != nil {
		return "", err
	}
	b := l.backend
	b.mu.Lock()
	if b.kindCluster == l.kindCluster {
		b.kindCluster = nil
	}
	b.mu.Unlock()
	err = l.Release(ctx)
	l.disconnect()
	b.options.Log.Info("cluster " + l.name + " is kept; remove it with: " + string(l.engine) + " rm -f -v " + strings.Join(l.nodeNames(), " "))
	return kubeconfig, errors.Join(err, l.lock.Unlock())
}
