// Package fault makes things go wrong on purpose, and records proof that each
// did and that it was put right.
package fault

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/provisioner"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/run/install"
	"github.com/seatrial/seatrial/harness/internal/run/proxy"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// Env is what the faults of a run act on.
type Env struct {
	Kube    *kube.Client
	Cluster cluster.Cluster
	// Provisioner is nil where the cluster provides for itself.
	Provisioner *provisioner.Provisioner
	Proxy       *proxy.Proxy
	Operators   Operators
	History     history.Recorder
	Vars        scenario.Vars
	Offline     bool
	Seed        int64
	// Timeout bounds each wait for an operator.
	Timeout time.Duration
	// Aborted is closed when the run is given up. What is slow to undo, such as a
	// stopped API server, then has only undoGrace.
	Aborted <-chan struct{}
}

// Operators finds an operator under test. An empty name means the only one.
type Operators interface {
	Operator(name string) (install.Operator, error)
}

// Set is the faults of one run. It is safe for concurrent use.
type Set struct {
	env    Env
	failed chan error

	mu       sync.Mutex
	faults   []*fault
	emulated []string
	// versions has a key for each step that a stale fault names, and once that
	// step has ended the cluster's resourceVersion at the time.
	versions map[string]string
	// healedByStep has the faults that a heal step names.
	healedByStep map[string]bool
}

// NewSet returns a set with no fault started.
func NewSet(env Env) *Set {
	return &Set{env: env, failed: make(chan error, 1), versions: map[string]string{}, healedByStep: map[string]bool{}}
}

// Start fires a fault, or arms it if it has a trigger. A fault that finds
// nothing to hit is no error: its result says that it did not fire.
func (s *Set) Start(ctx context.Context, spec scenario.Fault, pos scenario.Pos) error {
	kind, err := s.kindOf(spec)
	if err != nil {
		return err
	}
	f := newFault(s, kind, spec, pos)
	s.mu.Lock()
	s.faults = append(s.faults, f)
	s.mu.Unlock()
	if spec.When != nil {
		f.arm()
		return nil
	}
	defer context.AfterFunc(ctx, f.abandon)()
	if err := f.fire(""); err != nil {
		return err
	}
	if f.ended() {
		<-f.undone
	}
	return nil
}

// Heal ends the named fault, or disarms it, as HealAll does.
func (s *Set) Heal(ctx context.Context, name string) error {
	named := slices.DeleteFunc(s.started(), func(f *fault) bool { return f.spec.Name != name })
	if len(named) == 0 {
		return fmt.Errorf("no fault named %q has started", name)
	}
	return heal(ctx, named)
}

// HealAll ends every fault, and disarms those that never fired. It undoes them
// even if ctx has ended, but waits for proof of recovery only while it has not.
func (s *Set) HealAll(ctx context.Context) error { return heal(ctx, s.started()) }

// heal ends all at once, since one may not recover while another lasts.
func heal(ctx context.Context, faults []*fault) error {
	for _, f := range faults {
		f.stop()
		defer context.AfterFunc(ctx, f.abandon)()
	}
	var errs []error
	for _, f := range faults {
		errs = append(errs, f.wait())
	}
	return errors.Join(errs...)
}

// Pending reports whether a fault still waits for something to hit: it has not
// fired, or has not used up its times. To heal it before the operator has come
// to rest would leave it to chance whether it does.
func (s *Set) Pending() bool {
	return slices.ContainsFunc(s.started(), func(f *fault) bool {
		return !f.ended() && (!f.outcome().Fired || f.spec.API != nil && f.spec.API.Times > 0)
	})
}

// Rewatching reports whether a watch fault has ended, and the operator has yet
// to watch again. It is silent then, with all that it missed still to come.
func (s *Set) Rewatching() bool {
	return slices.ContainsFunc(s.started(), func(f *fault) bool {
		outcome := f.outcome()
		return f.spec.Watch != nil && f.ended() && outcome.Fired && !outcome.Healed
	})
}

// Lasts reports whether a fault with that trait has fired, and is not healed yet.
func (s *Set) Lasts(trait history.Trait) bool {
	return slices.ContainsFunc(s.started(), func(f *fault) bool {
		outcome := f.outcome()
		return f.kind.traits.Has(trait) && outcome.Fired && !outcome.Healed
	})
}

// Results says what became of each fault, in the order in which they started.
func (s *Set) Results() []reports.Fault {
	results := []reports.Fault{}
	for _, f := range s.started() {
		results = append(results, f.outcome())
	}
	return results
}

// Emulated lists what the harness did in place of the real thing.
func (s *Set) Emulated() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.emulated)
}

// Failed yields the first error of a fault that fired or ended between steps.
func (s *Set) Failed() <-chan error { return s.failed }

func (s *Set) fail(err error) {
	select {
	case s.failed <- err:
	default:
	}
}

func (s *Set) started() []*fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.faults)
}

func (s *Set) emulate(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.emulated, what) {
		s.emulated = append(s.emulated, what)
	}
}
