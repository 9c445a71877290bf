package campaign

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/existing"
	"github.com/seatrial/seatrial/harness/internal/cluster/kind"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim"
)

var backends = map[string]func(context.Context, cluster.Options) (cluster.Backend, error){
	"existing": existing.New,
	"kind":     kind.New,
	"sim":      sim.New,
}

// Backends returns the names that Settings.Backend takes.
func Backends() []string { return slices.Sorted(maps.Keys(backends)) }

// CheckBackend refuses a backend that does not exist, and options that are another's.
func CheckBackend(name string, options cluster.Options) error {
	switch {
	case backends[name] == nil:
		return fmt.Errorf("--backend: unknown backend %q; use one of %s", name, strings.Join(Backends(), ", "))
	case name == "existing" && options.Context == "":
		return fmt.Errorf("--backend existing needs --context: it never uses the current context by itself")
	case name != "existing" && options.Context != "":
		return fmt.Errorf("--context is for --backend existing, not %s", name)
	case name != "sim" && options.ControlPlane != "":
		return fmt.Errorf("--control-plane is for --backend sim, not %s", name)
	case name != "kind" && options.NodeImage != "":
		return fmt.Errorf("--node-image is for --backend kind, not %s", name)
	case name == "existing" && options.Kubernetes != "":
		return errors.New("--kubernetes is for --backend sim and kind: an existing cluster has its own version")
	}
	return nil
}

// unavailable stands for a backend that could not start, so that each run reports why.
type unavailable struct{ cause error }

func (u unavailable) Acquire(context.Context, cluster.Spec) (cluster.Cluster, error) {
	return nil, u.cause
}
func (unavailable) Traits() cluster.Traits      { return cluster.Traits{Parallel: 1, OS: runtime.GOOS} }
func (unavailable) Close(context.Context) error { return nil }
