package fault

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// undoGrace leaves time to remove the cluster too, within 15s of an interrupt.
const undoGrace = 5 * time.Second

// fault is the life of one fault: armed, firing, fired, healed.
type fault struct {
	Env
	set  *Set
	kind kind
	spec scenario.Fault
	pos  scenario.Pos
	// random makes the same choices for the same seed and name.
	random *rand.Rand

	// claimed is taken by whichever comes first, firing or disarming.
	claimed atomic.Bool
	disarm  func()
	// ending is closed by end: at a heal, or when the fault has run its course.
	ending chan struct{}
	end    func()
	// awaited is cancelled by abandon: undo, but wait for nothing else.
	awaited context.Context
	abandon context.CancelFunc
	undos   []cluster.Undo
	undone  chan struct{}
	done    chan struct{}

	mu     sync.Mutex
	cause  string // the request that triggered it
	result reports.Fault
	over   bool
	err    error
}

func newFault(set *Set, kind kind, spec scenario.Fault, pos scenario.Pos) *fault {
	name := fnv.New64a()
	name.Write([]byte(spec.Name))
	f := &fault{
		Env: set.env, set: set, kind: kind, spec: spec, pos: pos,
		random: rand.New(rand.NewPCG(uint64(set.env.Seed), name.Sum64())),
		ending: make(chan struct{}), undone: make(chan struct{}), done: make(chan struct{}),
		result: reports.Fault{Name: spec.Name},
	}
	f.end = sync.OnceFunc(func() { close(f.ending) })
	f.awaited, f.abandon = context.WithCancel(context.Background())
	return f
}

// patience bounds a wait for the cluster, which a scenario's short timeout does
// not make any quicker.
func (f *fault) patience() time.Duration { return max(f.Timeout, scenario.DefaultTimeout) }

// fire injects the fault, unless it was disarmed, and leaves it to last.
func (f *fault) fire(cause string) error {
	if !f.claimed.CompareAndSwap(false, true) {
		return nil
	}
	f.mu.Lock()
	f.cause = cause
	f.mu.Unlock()
	f.record(history.Firing, cause, nil)
	ctx, cancel := context.WithTimeout(f.awaited, 2*f.patience())
	defer cancel()
	recovered, err := f.kind.inject(f, ctx)
	if err != nil {
		f.end()
	}
	go f.last(recovered)
	return f.named(err)
}

// last waits for the end of the fault, and heals it.
func (f *fault) last(recovered recovery) {
	defer close(f.done)
	f.endAfter(f.spec.For)
	<-f.ending
	if err := f.undo(); err != nil {
		f.set.fail(f.named(err))
		f.healed("", err)
		return
	}
	if recovered == nil {
		f.healed("", nil)
		return
	}
	ctx, cancel := context.WithTimeout(f.awaited, f.patience())
	defer cancel()
	proof, err := recovered(ctx)
	if err != nil && f.awaited.Err() != nil {
		proof, err = "undone; the run ended before it was seen to recover", nil
	}
	f.healed(proof, err)
}

// endAfter ends the fault by itself. Zero means never.
func (f *fault) endAfter(d time.Duration) {
	if d > 0 {
		time.AfterFunc(d, f.end)
	}
}

func (f *fault) ended() bool {
	select {
	case <-f.ending:
		return true
	default:
		return false
	}
}

// onHeal is for inject to call. What was done last is undone first.
func (f *fault) onHeal(undo cluster.Undo) { f.undos = append(f.undos, undo) }

func (f *fault) undo() error {
	defer close(f.undone)
	ctx, cancel := context.WithTimeout(context.Background(), f.patience())
	defer cancel()
	go func() {
		select {
		case <-f.Aborted:
			time.AfterFunc(undoGrace, cancel)
		case <-ctx.Done():
		}
	}()
	var errs []error
	for _, undo := range slices.Backward(f.undos) {
		errs = append(errs, undo(ctx))
	}
	return errors.Join(errs...)
}

// stop begins to heal the fault, or disarms it.
func (f *fault) stop() {
	f.end()
	if f.claimed.CompareAndSwap(false, true) {
		f.disarm()
		f.healed("", nil)
		close(f.done)
	}
}

// wait returns when a stopped fault is over, and the first time with its error.
func (f *fault) wait() error {
	<-f.done
	f.mu.Lock()
	defer f.mu.Unlock()
	err := f.err
	f.err = nil
	return f.named(err)
}

func (f *fault) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("fault %s: %w", f.spec.Name, err)
}
