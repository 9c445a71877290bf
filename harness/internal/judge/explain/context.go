package explain

import (
	"slices"

	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// tellContext adds what else the scenario has done that bears on a story: faults,
// and installs that collide.
func (e *Explainer) tellContext(s *Story) {
	if s.mayBeInstallers() && !e.world.Unwatched {
		e.tellShared(s)
	}
	var latest *activity.Fault
	for _, fault := range e.world.Faults {
		if fault.Healed {
			latest = fault
			continue
		}
		s.say("fault %s (%s) has been active since %s%s", fault.Name, fault.Kind, graph.Clock(fault.Began), proof(fault))
	}
	if latest != nil && latest.Proof != "" {
		s.say("fault %s (%s) lasted from %s to %s%s", latest.Name, latest.Kind, graph.Clock(latest.Began), graph.Clock(latest.Ended), proof(latest))
	}
}

// mayBeInstallers reports whether the cause is one that installs which collide can bring about.
func (s *Story) mayBeInstallers() bool {
	return slices.Contains([]string{ClassMissing, ClaimUnprovisioned, Forbidden, WebhookFailed}, s.Reason) || s.Culprit.Kind == "Operator"
}

func proof(fault *activity.Fault) string {
	if fault.Proof == "" {
		return ""
	}
	return ": " + fault.Proof
}

func (e *Explainer) tellShared(s *Story) {
	shared := e.world.Shared()
	if len(shared) == 0 {
		if installed := e.world.Operators; len(installed) > 1 {
			s.say("the run's installers are %s", Installers(installed))
		}
		return
	}
	var names, definitions []string
	for _, ref := range shared {
		if ref.Kind == "CustomResourceDefinition" {
			definitions = append(definitions, ref.String())
		} else {
			names = append(names, ref.String())
			s.relate(ref)
		}
	}
	s.say("%s both installed %s", Installers(e.world.Installers(shared[0])), Some(append(names, definitions...)))
}

// Setting tells only of the place of an object and of the faults, for a finding
// that is its own cause.
func (e *Explainer) Setting(o *graph.Object) *Story {
	s := &Story{}
	if o != nil {
		for _, parent := range e.world.Lineage(o)[1:] {
			s.relate(parent.Ref)
		}
		if root := e.world.Root(o); root != nil && root != o {
			s.say("%s is under %s", o.Ref, root.Ref)
		}
	}
	e.tellContext(s)
	return s
}
