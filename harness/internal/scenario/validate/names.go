package validate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/suggest"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// names follows what the steps so far have brought into being.
type names struct {
	errs                     *yamltree.Errors
	operators, faults, steps []string
	afterSuite               bool
}

// checkNames sees that each operator, fault, step and check that is named exists at that point.
func checkNames(s *scenario.Scenario, checks []string, errs *yamltree.Errors) {
	n := names{errs: errs}
	for i, step := range s.Steps {
		if step.Fails == "" { // otherwise the mistake may be the point
			n.check(step)
		}
		if step.Always != nil && step.Always.Until != "" {
			n.among(stepNames(s.Steps[i+1:]), "later step", step.Always.Until, step.At("always", "until"))
		}
		if step.Settle != nil {
			for j, finding := range step.Settle.Findings {
				checkFinding(finding, s, checks, step.At("settle", "findings", strconv.Itoa(j)), errs)
			}
		}
		n.record(step)
	}
}

func (n *names) check(step scenario.Step) {
	operator := func(name string, path ...string) { n.among(n.operators, "installed operator", name, step.At(path...)) }
	switch {
	case step.Upgrade != nil:
		operator(step.Upgrade.Name, "upgrade", "name")
	case step.Uninstall != "":
		operator(step.Uninstall, "uninstall")
	case step.Expect != nil && !n.mayBeSuites(step.Expect.Operator):
		operator(step.Expect.Operator, "expect", "operator")
	case step.Heal != "":
		n.among(n.faults, "earlier fault", step.Heal, step.At("heal"))
	case step.Fault != nil && step.Fault.Stale != nil:
		n.among(n.steps, "earlier step", step.Fault.Stale.Since, step.At("fault", "stale", "since"))
	}
}

func (n *names) record(step scenario.Step) {
	if step.Name != "" {
		n.steps = append(n.steps, step.Name)
	}
	switch {
	case step.Install != nil:
		n.operators = append(n.operators, step.Install.Name)
	case step.Suite != nil:
		n.afterSuite = true
	case step.Fault != nil:
		n.faults = append(n.faults, step.Fault.Name)
	}
}

// checkTargets sees that each fault names an operator. It may be armed before the install.
func checkTargets(s *scenario.Scenario, errs *yamltree.Errors) {
	n := names{errs: errs}
	for _, step := range s.Steps {
		n.record(step)
	}
	for _, step := range s.Steps {
		if f := step.Fault; f != nil && step.Fails == "" {
			for key, name := range map[string]string{"operator": f.Operator, "crash": f.Crash, "pause": f.Pause} {
				if !n.mayBeSuites(name) {
					n.among(n.operators, "installed operator", name, step.At("fault", key))
				}
			}
		}
	}
}

// mayBeSuites reports whether a name may be that of an operator which a suite installs, and is no slip.
func (n *names) mayBeSuites(name string) bool {
	return n.afterSuite && suggest.Closest(name, n.operators) == ""
}

func (n *names) among(known []string, what, name string, at scenario.Pos) {
	if name != "" && !slices.Contains(known, name) {
		n.errs.Addf(at, "no %s is named %q%s", what, name, suggest.Fix(name, known))
	}
}

func stepNames(steps []scenario.Step) []string {
	var names []string
	for _, step := range steps {
		if step.Name != "" {
			names = append(names, step.Name)
		}
	}
	return names
}

func checkFinding(finding scenario.Finding, s *scenario.Scenario, checks []string, at scenario.Pos, errs *yamltree.Errors) {
	known := slices.Concat(checks, scenario.Verbs)
	if finding.Check != "" && !slices.Contains(known, finding.Check) {
		errs.Addf(at, "unknown check %q%s", finding.Check, cmp.Or(suggest.Fix(finding.Check, known), suggest.Fix("", checks)))
	}
	// A step without a name goes by its verb and subject, as do the two that end every run.
	verb, _, _ := strings.Cut(finding.Step, " ")
	unnamed := slices.ContainsFunc(s.Steps, func(step scenario.Step) bool { return step.Name == "" && step.Verb() == verb })
	if !unnamed && finding.Step != "settle" && finding.Step != "teardown" {
		(&names{errs: errs}).among(stepNames(s.Steps), "step", finding.Step, at)
	}
}
