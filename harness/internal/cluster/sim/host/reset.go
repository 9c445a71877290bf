package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/seatrial/seatrial/harness/internal/cluster/sim/controlplane"
)

const (
	// resetLimit is less than it takes to start another cluster on a busy machine.
	resetLimit = 10 * time.Second
	// resetPause lets a controller that still acts for the last run show itself.
	resetPause = 50 * time.Millisecond
)

// Snapshot remembers the cluster for Reset. It comes right after Boot.
func (h *Host) Snapshot(None, *None) (err error) {
	h.snapshot, err = h.plane.Snapshot(h.health)
	return err
}

// Reset removes all that a run has left, but for the named CRDs, and returns the others.
// It succeeds only once it has twice in a row found etcd equal to the snapshot, and the nodes empty.
func (h *Host) Reset(crds []string, removed *controlplane.CRDs) (err error) {
	if *removed, err = controlplane.ReadCRDs(h.health, crds); err != nil {
		return err
	}
	h.stopProcesses()
	h.processes.clear()
	for _, undo := range h.undos.all() {
		if err := undo(); err != nil {
			return err
		}
	}
	h.undos.clear()
	var left []string
	clean := 0
	err = wait.PollUntilContextTimeout(h.health, resetPause, resetLimit, true, func(ctx context.Context) (_ bool, err error) {
		if left, err = h.snapshot.Restore(ctx, crds); err != nil {
			return false, err
		}
		if left = append(left, h.kubelet.KillAll()...); len(left) > 0 {
			clean = 0
			return false, nil
		}
		clean++
		return clean == 2, nil
	})
	if err != nil {
		return fmt.Errorf("still there: %q: %w", left, err)
	}
	return errors.Join(h.kubelet.Wipe(), context.Cause(h.health))
}

func (t *table[T]) clear() {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.values)
}
