package fault

import (
	"context"
	"fmt"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// kind is one way to go wrong.
type kind struct {
	key string
	in  func(scenario.Fault) bool
	// inject returns once the effect is in place. On the way it calls the
	// fault's onHeal for all that must be undone, and fired when it sees proof,
	// which may be later. Its recovery may be nil.
	inject func(context.Context, *fault) (recovery, error)
	// needs, if set, returns an UnsupportedError where the kind cannot be had.
	needs func(Env) error
}

// recovery waits until the cluster shows that an undone fault is over, and says
// what it saw.
type recovery func(context.Context) (proof string, err error)

var kinds = []kind{
	{"api", func(f scenario.Fault) bool { return f.API != nil }, disturbRequests, nil},
	{"chaos", func(f scenario.Fault) bool { return f.Chaos != nil }, runChaos, nil},
	{"controlPlane", func(f scenario.Fault) bool { return f.ControlPlane != "" }, restartAPIServer, needsMachines},
	{"crash", func(f scenario.Fault) bool { return f.Crash != "" }, crash, nil},
	{"loadBalancer", func(f scenario.Fault) bool { return f.LoadBalancer != nil }, withholdAddresses, needsProvisioner},
	{"node", func(f scenario.Fault) bool { return f.Node != nil }, disturbNode, needsMachines},
	{"pause", func(f scenario.Fault) bool { return f.Pause != "" }, pause, nil},
	{"stale", func(f scenario.Fault) bool { return f.Stale != nil }, restartStale, nil},
	{"storage", func(f scenario.Fault) bool { return f.Storage != nil }, stallStorage, needsProvisioner},
	{"watch", func(f scenario.Fault) bool { return f.Watch != nil }, disturbWatches, nil},
}

// kindOf returns the kind of a fault that this cluster can have.
func (s *Set) kindOf(spec scenario.Fault) (kind, error) {
	for _, kind := range kinds {
		if !kind.in(spec) {
			continue
		}
		if kind.needs != nil {
			if err := kind.needs(s.env); err != nil {
				return kind, fmt.Errorf("fault %s: %w", spec.Name, err)
			}
		}
		return kind, nil
	}
	return kind{}, fmt.Errorf("fault %s does not say what goes wrong", spec.Name)
}

func needsMachines(env Env) error {
	_, err := ability[cluster.Machines](env, "control its nodes or its API server")
	return err
}

func needsProvisioner(env Env) error {
	if env.Provisioner == nil {
		return cannot("hold back its volumes or load balancer addresses")
	}
	return nil
}

// ability returns the cluster as one of its optional interfaces.
func ability[T any](env Env, what string) (T, error) {
	able, ok := env.Cluster.(T)
	if !ok {
		return able, cannot(what)
	}
	return able, nil
}

func cannot(what string) error {
	return &cluster.UnsupportedError{Reason: "on this cluster the harness cannot " + what + "; use --backend kind"}
}
