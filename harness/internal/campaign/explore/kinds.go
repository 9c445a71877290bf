package explore

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is a kind of plan, as --plans names it.
type Kind string

// The kinds.
const (
	Faults    Kind = "faults"
	Spec      Kind = "spec"
	Lifecycle Kind = "lifecycle"
	Operands  Kind = "operands"
)

// KindNames are those of all kinds.
var KindNames = []string{string(Faults), string(Spec), string(Lifecycle), string(Operands)}

// resourcePlanners are the kinds that go on from the creation of a resource.
var resourcePlanners = map[Kind]func(*resource) []plan{Spec: planSpec, Lifecycle: planLifecycle, Operands: planOperands}

// ParseKinds reads the values of --plans.
func ParseKinds(names []string) ([]Kind, error) {
	choice := "use any of " + strings.Join(KindNames, ", ")
	if len(names) == 0 {
		return nil, fmt.Errorf("--plans is empty; %s", choice)
	}
	kinds := make([]Kind, len(names))
	for i, name := range names {
		if kinds[i] = Kind(strings.TrimSpace(name)); !slices.Contains(KindNames, string(kinds[i])) {
			return nil, fmt.Errorf("--plans: unknown kind of plan %q; %s", name, choice)
		}
	}
	return kinds, nil
}

func (o Options) wants(kind Kind) bool { return len(o.Kinds) == 0 || slices.Contains(o.Kinds, kind) }
