package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/judge/quiescence"
)

// Evidence is what a snapshot knows of a resource's operator, in place of its requests.
type Evidence struct {
	// Operators are those that seem to reconcile its kind, each with its workload as its only object.
	Operators []*activity.Operator
	// NoOperator means that no workload has the RBAC permissions to.
	NoOperator bool
	// ExpectsStatus means that its kind has the status subresource.
	ExpectsStatus bool
	// Lines are those that name it.
	Lines map[*activity.Operator][]activity.Line
	// Unread means that only what it owns could be read.
	Unread bool
}

// Diagnosis is the story of an object in a cluster that was not watched.
type Diagnosis struct {
	*Story
	// Message is the symptom, Headline the cause, and Facts are the few lines that show it, the most telling first.
	Message, Headline string
	Facts             []string
	// Certain means that waiting will not help.
	Certain bool
}

// Diagnose returns nil for an object that is in order, with all that is under it.
func (e *Explainer) Diagnose(o *graph.Object, evidence Evidence) *Diagnosis {
	e = e.hearing(evidence)
	below := e.below(o)
	d := &Diagnosis{Message: e.symptom(o, below, evidence)}
	hang, lag := e.hang(), e.lag(o, below, evidence)
	if d.Message = cmp.Or(d.Message, lag.symptom(), hang.symptom(o)); d.Message == "" {
		return nil
	}
	if d.Story = (&Story{root: o.Ref}); o.Custom {
		if o.Flaw == nil && !slices.ContainsFunc(below, e.world.HoldsUp) && hang == nil && lag == nil {
			d.say("%s", d.Message)
		}
		e.tellResource(d.Story, o, o)
		e.tellGonePods(d.Story, o, below)
	} else {
		e.tell(d.Story, o, 0)
	}
	for _, each := range append(below, o) {
		if each.Flaw != nil {
			d.Stalled = max(d.Stalled, each.Flaw.Since, each.Born)
		}
	}
	e.tellErrors(d.Story, o, evidence)
	e.tellHang(d, o, hang, lag)
	e.tellAbsentOperator(d.Story, o, evidence)
	e.tellInstallers(d.Story, evidence)
	if d.Reason == "" {
		d.say("%s", d.Message)
		d.blame(symptom, graph.NotReady, o.Ref)
	}
	d.Certain = d.weight == blocker && d.Reason != graph.NoAddress && d.Reason != Unschedulable || d.Reason == quiescence.OperatorNotRunning || d.Reason == Forbidden
	return d.summed()
}

// summed fills in the headline and the facts.
func (d *Diagnosis) summed() *Diagnosis {
	const shownFacts = 4
	d.Headline = cmp.Or(d.Headline, d.Story.Headline(), d.Message)
	key := slices.Index(d.Lines, d.keyLine())
	if key > 0 && strings.HasSuffix(d.Headline, d.Lines[key]) {
		key-- // the headline says it all, so show what led there
	}
	for _, line := range slices.Concat(d.Lines[max(key, 0):key+1], d.Story.Facts(shownFacts)) {
		if !strings.HasSuffix(d.Headline, line) && !slices.Contains(d.Facts, line) {
			d.Facts = append(d.Facts, line)
		}
	}
	return d
}

// hearing returns an explainer that knows only of a resource's own operators, and
// of their lines about it. A cluster may have one name in many namespaces.
func (e *Explainer) hearing(evidence Evidence) *Explainer {
	narrowed, world := *e, *e.world
	narrowed.world, world.Operators = &world, nil
	for _, op := range e.world.Operators {
		lines := evidence.Lines[op]
		if len(lines) == 0 || len(evidence.Operators) > 0 && !slices.Contains(evidence.Operators, op) {
			continue
		}
		heard := *op
		heard.Log = activity.Log{Lines: lines, Errors: slices.DeleteFunc(slices.Clone(lines), func(line activity.Line) bool {
			return !line.Troubled()
		})}
		world.Operators = append(world.Operators, &heard)
	}
	return &narrowed
}

// tellGonePods tells of a status that holds the UID of a pod that does not exist.
func (e *Explainer) tellGonePods(s *Story, o *graph.Object, below []*graph.Object) {
	podsWereRead := slices.ContainsFunc(below, func(each *graph.Object) bool { return each.Is("Pod") })
	for _, mention := range o.Mentions {
		if podsWereRead && strings.Contains(strings.ToLower(mention.Path.Leaf()), "pod") && e.world.ByUID(mention.UID) == nil {
			s.say("the status of %s is out of date: %s is that of a pod that does not exist", o.Ref, mention.Path)
			return
		}
	}
}

// symptom says what shows that an object is stuck, or is empty.
func (e *Explainer) symptom(o *graph.Object, below []*graph.Object, evidence Evidence) string {
	if o.Flaw != nil && (e.world.HoldsUp(o) || !o.Custom) {
		return fmt.Sprintf("%s %s", o.Ref, o.Flaw.Text)
	}
	if o.Deletion != nil {
		return fmt.Sprintf("%s has been terminating since %s", o.Ref, graph.Clock(o.Deletion.At))
	}
	if i := slices.IndexFunc(below, e.world.HoldsUp); i >= 0 && o.Status.Tone != graph.Stopped {
		return fmt.Sprintf("%s does not get ready: %s %s", o.Ref, below[i].Ref, below[i].Flaw.Text)
	}
	if !o.Custom || evidence.Unread {
		return ""
	}
	// Errors from before its last progress are over.
	progress := o.Changed
	for _, each := range below {
		progress = max(progress, each.Changed)
	}
	if failure := e.world.Failing(o, e.now); failure != nil && failure.Last > progress+e.world.Header.Quiet/3 {
		return fmt.Sprintf("the operator keeps reporting errors about %s", o.Ref)
	}
	unattended := evidence.ExpectsStatus && (evidence.NoOperator || e.allDown(evidence) || slices.ContainsFunc(evidence.Operators, e.denied))
	if len(o.State.Map("status")) == 0 && len(below) == 0 && (unattended || e.world.KindReports(o)) {
		return fmt.Sprintf("%s has no status, and owns nothing", o.Ref)
	}
	return ""
}
