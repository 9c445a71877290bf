package fault

import (
	"context"
	"fmt"
	"reflect"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// kind is a line of the table scenario.Fault, with the method of fault that has its name.
type kind struct {
	key    string
	traits history.Traits
	inject inject
}

// inject returns once the effect is in place. On the way it calls the fault's
// onHeal for all that must be undone, and fired when it sees proof, which may be
// later. Its recovery may be nil.
type inject = func(*fault, context.Context) (recovery, error)

// recovery waits until the cluster shows that an undone fault is over, and says
// what it saw.
type recovery func(context.Context) (proof string, err error)

// kindOf returns the kind of a fault that this cluster can have.
func (s *Set) kindOf(spec scenario.Fault) (kind, error) {
	action := spec.Action()
	method, found := reflect.TypeFor[*fault]().MethodByName(action.Name)
	if !found {
		return kind{}, fmt.Errorf("fault %s does not say what goes wrong", spec.Name)
	}
	if err := s.env.allows(action.Traits); err != nil {
		return kind{}, fmt.Errorf("fault %s: %w", spec.Name, err)
	}
	return kind{action.Key, action.Traits, method.Func.Interface().(inject)}, nil
}

// allows returns an UnsupportedError where such a fault cannot be had.
func (env Env) allows(traits history.Traits) (err error) {
	switch {
	case traits.Has(history.HitsNodes, history.StopsAPIServer):
		_, err = ability[cluster.Machines](env, "control its nodes or its API server")
	case traits.Has(history.Withholds) && env.Provisioner == nil:
		err = cannot("hold back its volumes or load balancer addresses")
	}
	return err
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
