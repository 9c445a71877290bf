package explain

import (
	"fmt"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// claimants names the installers whose marks an object has. Argo CD and Flux
// drive Helm, so only Helm and OLM are sure to be rivals.
func claimants(o *graph.Object) (names []string) {
	if release := o.State.String("metadata", "annotations", "meta.helm.sh/release-name"); release != "" {
		names = append(names, "the Helm release "+release)
	}
	// OLM also puts olm.managed on what it merely uses.
	if owner := o.Labels["olm.owner"]; owner != "" {
		names = append(names, "OLM, for "+owner)
	} else if o.Is("CustomResourceDefinition") && o.Labels["olm.managed"] == "true" {
		names = append(names, "OLM")
	}
	return names
}

// Contested lists the objects that have the marks of two installers.
func (e *Explainer) Contested() []*graph.Object { return e.contested() }

func (e *Explainer) findContested() []*graph.Object {
	found := graph.Set{}
	for o := range e.world.Live() {
		// What a workload owns has its annotations.
		found.Put(o, !o.Is("ReplicaSet", "Pod", "ControllerRevision") && len(claimants(o)) > 1)
	}
	return found.Sorted()
}

// DiagnoseContest tells of one of those.
func (e *Explainer) DiagnoseContest(o *graph.Object) *Diagnosis {
	d := &Diagnosis{Story: &Story{Reason: "SharedObject", Culprit: o.Ref}}
	d.Message = fmt.Sprintf("%s is claimed by %s", o.Ref, strings.Join(claimants(o), " and by "))
	d.say("%s", d.Message)
	d.say("removing or upgrading either install takes it from the other")
	d.Headline = d.Message
	return d.summed()
}

// tellInstallers tells of installs that collide, where that could be why something is missing or denied.
func (e *Explainer) tellInstallers(s *Story, evidence Evidence) {
	if !s.mayBeInstallers() {
		return
	}
	var copies []string
	for _, op := range evidence.Operators {
		if workload := e.workloadOf(op); len(claimants(workload)) > 0 {
			copies = append(copies, fmt.Sprintf("%s was installed by %s", workload.Ref, claimants(workload)[0]))
		}
	}
	if len(copies) > 0 {
		s.say("the operator: %s", strings.Join(copies, "; "))
	}
	if contested := e.contested(); len(contested) > 0 {
		var names []string
		for _, o := range contested {
			names = append(names, o.String())
		}
		s.say("%s both claim %s", strings.Join(claimants(contested[0]), " and "), Some(names))
	}
}
