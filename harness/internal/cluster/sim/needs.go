package sim

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/host"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
)

var probe = sync.OnceValues(func() (refusal string, err error) {
	ctx := context.Background() // it takes a moment
	c, err := boot(ctx, host.Order{Probe: true})
	if refused, ok := errors.AsType[*refusedError](err); ok {
		return refused.Error(), nil
	} else if err != nil {
		return "", fmt.Errorf("start a simulated cluster: %w", err)
	}
	return "", c.Release(ctx)
})

// NoNamespaces sets up a cluster's namespaces, and returns the cause and the cure
// if the machine refuses them.
func NoNamespaces() (refusal string, err error) { return probe() }

// WantsNamespaces reports whether a scenario would lose anything without them.
func WantsNamespaces(s *scenario.Scenario) bool {
	return len(programsOf(s)) > 0 || needsNamespaces(s) != ""
}

// needsNamespaces says what in a scenario cannot do without them. One program can
// do, if it is the operator's.
func needsNamespaces(s *scenario.Scenario) string {
	for _, pattern := range slices.Sorted(maps.Keys(s.Images)) {
		switch entry := s.Images[pattern]; {
		case entry.Archive != "" || len(entry.Files) > 0:
			return fmt.Sprintf("image %s has files of its own", pattern)
		case entry.Stub != nil && len(entry.Stub.HTTP) > 0:
			return fmt.Sprintf("the stub for %s must answer HTTP on its own address", pattern)
		}
	}
	if programs := programsOf(s); len(programs) > 1 {
		return fmt.Sprintf("the images %s must run their programs side by side", strings.Join(programs, " and "))
	}
	for _, step := range s.Steps {
		if step.Fault == nil || step.Fault.Chaos == nil {
			continue
		}
		documents, _ := manifest.Reader{Vars: s.Vars, Offline: true}.Of(*step.Fault.Chaos, step.At("fault")) // the step will say
		if slices.ContainsFunc(documents, func(d manifest.Document) bool { return d.Object.GetKind() == "NetworkChaos" }) {
			return fmt.Sprintf("fault %s must disturb the pods' network", step.Fault.Name)
		}
	}
	return ""
}

// programsOf returns one pattern for each program.
func programsOf(s *scenario.Scenario) []string {
	patterns := map[string]string{}
	for _, pattern := range slices.Sorted(maps.Keys(s.Images)) {
		if entry := s.Images[pattern]; entry.Go != "" || entry.Binary != "" || len(entry.Command) > 0 {
			patterns[fmt.Sprint(entry.Go, entry.Binary, entry.Command)] = pattern
		}
	}
	return slices.Sorted(maps.Values(patterns))
}

func (b *backend) Screen(s *scenario.Scenario) error {
	if b.noNamespaces == "" {
		return nil
	}
	if need := needsNamespaces(s); need != "" {
		return &cluster.UnsupportedError{Blocked: true, Reason: need + ", but " + b.noNamespaces}
	}
	return nil
}
