// Package install puts operators on a cluster and takes them off again, the way
// their installers would, and records their lives and their logs.
package install

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
	"github.com/seatrial/seatrial/harness/internal/scenario/suggest"
)

// Env is what a run lends to its installs.
type Env struct {
	Kube    *kube.Client
	Cluster cluster.Cluster
	History history.Recorder
	Vars    scenario.Vars
	Images  cluster.Images
	// StubsByDefault is the backend's trait.
	StubsByDefault bool
	Offline        bool
	// Manifests may be nil.
	Manifests *manifest.Cache
	// HasCRD, if set, tells the CRDs that the cluster has kept from the same install in an earlier run.
	HasCRD func(name string) bool
	// Dir is a private folder for credentials.
	Dir string
	// Route says where an operator finds the API server. It is asked once for
	// each operator and origin. A nil Route leaves the operator unproxied.
	Route func(ctx context.Context, operator string, from cluster.Origin) (*Route, error)
}

func (e Env) reader() manifest.Reader { return manifest.Reader{Vars: e.Vars, Offline: e.Offline} }

// Route is an operator's way to the API server.
type Route struct {
	// Addr is a host and a port.
	Addr string
	CA   []byte
}

// Operator is an operator under test. It stays valid across upgrades.
type Operator interface {
	Name() string
	// Kill returns once every instance is dead, with the pods that it hit. The
	// instances are then started again.
	Kill(ctx context.Context) ([]history.Ref, error)
	// Freeze stops every instance from running.
	Freeze(ctx context.Context) (cluster.Undo, error)
	// AwaitRunning returns once every instance runs, and none that was killed.
	AwaitRunning(ctx context.Context) error
}

// ErrUnknown is for a name that was taken to be that of a suite's operator.
var ErrUnknown = errors.New("neither a step nor a suite has installed an operator named")

// NotRunningError means that an operator did not come up in time.
type NotRunningError struct {
	Operator string
	// Reason is what the wait last saw.
	Reason string
	// Objects are the workloads and pods that held it up.
	Objects []history.Ref
}

func (e *NotRunningError) Error() string {
	return fmt.Sprintf("operator %q is not running: %s", e.Operator, e.Reason)
}

// Set is the operators of one run. Install, Upgrade, Uninstall and Close must
// not overlap; all else is safe for concurrent use.
type Set struct {
	env     Env
	locks   locks
	certs   authority
	adopter *adopter

	// background lasts until Close, which waits for the workers.
	background context.Context
	stop       context.CancelFunc
	workers    sync.WaitGroup

	mu        sync.Mutex
	operators map[string]*operator
	emulated  []string
}

// NewSet returns a set without operators.
func NewSet(env Env) *Set {
	s := &Set{env: env, operators: map[string]*operator{}}
	s.adopter = &adopter{Set: s, changed: newSignal(), passedOver: map[history.Ref]candidate{}, operands: sets.New[types.UID]()}
	s.background, s.stop = context.WithCancel(context.Background())
	return s
}

// Operator returns an installed operator. An empty name means the only one;
// installs that run nothing, such as a chart of CRDs, do not count.
func (s *Set) Operator(name string) (Operator, error) {
	if name != "" {
		o, err := s.installed(name)
		if err != nil {
			return nil, err
		}
		return o, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var names []string
	for _, name := range slices.Sorted(maps.Keys(s.operators)) {
		if r := s.operators[name].release.Load(); r != nil && !r.inert {
			names = append(names, name)
		}
	}
	switch len(names) {
	case 0:
		return nil, errors.New("no operator is installed")
	case 1:
		return s.operators[names[0]], nil
	default:
		return nil, fmt.Errorf("several operators are installed (%s): name one with \"operator\"", strings.Join(names, ", "))
	}
}

// Emulated says, a sentence each, what was not the real thing.
func (s *Set) Emulated() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.emulated)
}

// Close kills the local processes and stops recording. It leaves the operators on the cluster.
func (s *Set) Close(ctx context.Context) (err error) {
	if webhook := s.adopter.webhook; webhook != nil {
		err = webhook.close(ctx)
	}
	s.stop()
	done := make(chan struct{})
	go func() {
		s.workers.Wait()
		close(done)
	}()
	select {
	case <-done:
		return err
	case <-ctx.Done():
		return fmt.Errorf("stop the operators: %w", ctx.Err())
	}
}

func (s *Set) installed(name string) (*operator, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if o := s.operators[name]; o != nil && o.release.Load() != nil {
		return o, nil
	}
	if s.operators[name] == nil && s.adopter.webhook != nil {
		return nil, fmt.Errorf("%w %q%s", ErrUnknown, name, suggest.Fix(name, slices.Collect(maps.Keys(s.operators))))
	}
	return nil, fmt.Errorf("operator %q is not installed", name)
}

// named returns the one operator of a name, installed or not.
func (s *Set) named(name string) *operator {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.operators[name] == nil {
		s.operators[name] = &operator{set: s, name: name, routes: map[cluster.Origin]*Route{}}
	}
	return s.operators[name]
}

func (s *Set) emulate(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.emulated, what) {
		s.emulated = append(s.emulated, what)
	}
}
