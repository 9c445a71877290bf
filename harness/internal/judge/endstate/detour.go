package endstate

import (
	"regexp"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// A run whose steps wrote other specs on the way has made a detour. It must end with
// the children that the last spec asks for, but may keep what tells of its past, and
// whatever holds data or cannot be changed.

// specs is what a run's steps have asked of operators.
type specs struct {
	// submitted is what each step wrote, and writes counts those that wrote a top-level resource.
	submitted [][]history.Ref
	writes    int
	// words are the keys and the texts that a step has put into a resource, on the way or for good.
	words map[string]bool
}

func (s *specs) observe(record history.Record, edit *graph.Edit) {
	if step := record.Step; step != nil && step.Phase == history.Passed && step.Traits.Has(history.Submits) {
		s.submitted = append(s.submitted, step.Objects)
	}
	if edit == nil || !edit.Object.Custom || len(edit.Object.Owners) > 0 {
		return
	}
	// An operator's own labels and annotations come in changes that leave the spec alone.
	if edit.Type != history.Added && edit.Object.SpecChanged != edit.At && edit.Manager != kube.Manager {
		return
	}
	if s.words == nil {
		s.words = map[string]bool{}
	}
	field.Walk(field.Schema{}, edit.Object.State, func(path field.Path, value any) {
		if path.Under("spec") || path.Under("metadata", "labels") || path.Under("metadata", "annotations") {
			text, _ := value.(string)
			s.words[path[len(path)-1].Key], s.words[text] = true, true
		}
	})
}

func (s *specs) count(w *activity.World) {
	for _, refs := range s.submitted {
		if slices.ContainsFunc(refs, func(ref history.Ref) bool { o := w.Find(ref); return o != nil && w.Root(o) == o }) {
			s.writes++
		}
	}
}

// traceOfDetour reports whether a field may differ after a detour.
func (c *comparison) traceOfDetour(ref history.Ref, path field.Path, want, got any) bool {
	text, _ := got.(string)
	switch {
	case c.got.counts[ref].resource:
		return !path.Under("spec")
	case path.Under("spec", "volumeClaimTemplates"), path.Under("status"), slices.Contains([]string{"PersistentVolumeClaim", "Secret", "Pod", "Job"}, ref.Kind):
		return true
	case path.Through("labels", "annotations", "matchLabels") && !path.Under("spec", "selector"):
		// An operator's own, such as the one that forced a roll, are its own business.
		return !c.got.specs.words[path[len(path)-1].Key] && (text == "" || !c.got.specs.words[text])
	case path.Under("spec", "replicas"):
		// Without a number in the spec, an operator leaves it to an autoscaler.
		return !slices.ContainsFunc(c.got.objects[c.root(ref)], func(resource *object) bool { return resource.asksFor(want) })
	}
	return traceOfAge(ref, path, want) || path.Under("metadata")
}

var countName = regexp.MustCompile(`(?i)replica|size|count|instances|members|nodes|workers|servers`)

func (o *object) asksFor(value any) bool {
	for _, leaf := range o.fields {
		if leaf.path.Under("spec") && leaf.value == value && countName.MatchString(leaf.path.Leaf()) {
			return true
		}
	}
	return false
}

// serial is the end of a name that numbers a member or a revision.
var serial = regexp.MustCompile(`-(\d+|[a-z0-9]*\d[a-z0-9]{4,}|[a-z0-9]{4,}\d[a-z0-9]*|\*)$`)

// leftByDetour reports whether an object may be in one of the states only.
func (c *comparison) leftByDetour(ref history.Ref, want, got []*object) bool {
	like := func(s *State) (n int) {
		for other := range s.objects {
			if other.Kind == ref.Kind && other.Namespace == ref.Namespace && serial.ReplaceAllString(other.Name, "") == serial.ReplaceAllString(ref.Name, "") {
				n += len(c.present(s, other))
			}
		}
		return n
	}
	if len(got) < len(want) {
		return keptOnPurpose(want[0]) || like(c.got) >= like(c.clean[0])
	}
	// What is under no resource that still exists is a matter for cleans-up.
	return keptOnPurpose(got[0]) || ref.Kind == "Secret" || len(c.got.objects[c.root(ref)]) == 0 ||
		like(c.got) == like(c.clean[0]) || ref.Kind == "ConfigMap" && like(c.clean[0]) > 0
}
