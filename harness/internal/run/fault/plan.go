package fault

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// Plan must see the steps before the first is run. It returns an
// UnsupportedError if the cluster cannot have one of their faults. That of a
// chaos fault comes only when it fires, since a step may install Chaos Mesh.
func (s *Set) Plan(steps []scenario.Step) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	inPods := map[string]bool{}
	for _, step := range steps {
		if install := cmp.Or(step.Install, step.Upgrade); install != nil && len(install.Run) == 0 {
			inPods[install.Name], inPods[""] = true, true
		}
	}
	for _, step := range steps {
		if step.Heal != "" {
			s.healedByStep[step.Heal] = true
		}
		if step.Fault == nil {
			continue
		}
		spec := *step.Fault
		if _, err := s.kindOf(spec); err != nil {
			return err
		}
		for _, name := range []string{subject(spec), victim(spec)} {
			inPods[name] = inPods[name] || leftToSuite(steps, name)
		}
		if err := s.reaches(spec, inPods); err != nil {
			return fmt.Errorf("fault %s: %w", spec.Name, err)
		}
		if spec.Stale != nil {
			s.versions[spec.Stale.Since] = ""
		}
	}
	return nil
}

// leftToSuite reports whether an operator, or with "" any, can only be one that a suite installs.
func leftToSuite(steps []scenario.Step, name string) bool {
	return slices.ContainsFunc(steps, func(step scenario.Step) bool { return step.Suite != nil }) &&
		!slices.ContainsFunc(steps, func(step scenario.Step) bool { return step.Install != nil && (name == "" || step.Install.Name == name) })
}

// reaches checks what a fault needs of the cluster if its operator runs in pods.
func (s *Set) reaches(spec scenario.Fault, inPods map[string]bool) error {
	if inPods[subject(spec)] && (spec.When != nil || spec.API != nil || spec.Watch != nil || spec.Stale != nil) {
		if _, err := ability[cluster.Authority](s.env, "see the requests of an operator that runs in a pod"); err != nil {
			return err
		}
	}
	if inPods[victim(spec)] && (spec.Crash != "" || spec.Pause != "" || spec.Stale != nil) {
		_, err := ability[cluster.Containers](s.env, "signal an operator that runs in a pod")
		return err
	}
	return nil
}

// subject is the operator whose requests a fault looks at. Empty means all.
func subject(spec scenario.Fault) string { return cmp.Or(spec.Operator, spec.Crash, spec.Pause) }

// victim is the operator that a fault acts on. Empty means the only one.
func victim(spec scenario.Fault) string { return cmp.Or(spec.Crash, spec.Pause, spec.Operator) }
