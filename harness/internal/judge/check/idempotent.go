package check

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// idempotent promises that a reconcile with nothing to do replaces no pod and no
// credential. One such change may be a late stage of the last rollout, so as a rule
// only one that comes again is a finding; see Judge.Experiment.
type idempotent struct {
	// idle is set from a settle on, until something gives the operator work.
	idle bool
	// round counts the restarts and resyncs.
	round        int
	replacements map[replaced]*replacement
	certain      []*replacement
}

type replaced struct {
	object history.Ref
	path   string
}

// replacement is a change that replaced pods or a credential while the operator was idle.
type replacement struct {
	activity.Streak
	edit   *graph.Edit
	change field.Change
	round  int
	proven bool
}

func (c *idempotent) observe(v view, record history.Record, news activity.News) {
	switch mark, step, fault := record.Mark, record.Step, record.Fault; {
	case mark != nil && mark.Kind == history.Settled:
		c.idle = !v.Faulted() && !v.TornDown
	case mark != nil && (mark.Kind == history.Resync || mark.Kind == history.Restart), record.Operator != nil && record.Operator.Event == history.Started:
		c.round++
	case mark != nil && mark.Kind == history.Teardown, step != nil && step.Phase == history.Began && step.Traits.Writes(),
		fault != nil && fault.Phase != history.Armed && (!fault.Traits.Has(history.Kills) || fault.Traits.Has(history.Freezes)):
		c.idle, c.replacements = false, nil
	}
	for _, edit := range news.Attributed {
		if root := v.Root(edit.Object); c.idle && root != nil && root.Deletion == nil {
			for _, change := range replacing(v, edit) {
				c.count(v, edit, change)
			}
		}
	}
}

var credential = regexp.MustCompile(`(?i)(password|token|secret)\w*["']?\s*[=:]\s*\S+`)

// credentials lists those in a value of a ConfigMap, which may be a whole file.
func credentials(path field.Path, value any) []string {
	return credential.FindAllString(fmt.Sprint(path.Leaf(), "=", value), -1)
}

// replacing lists what in an edit replaces pods or credentials. A deletion has no path.
func replacing(v view, edit *graph.Edit) []field.Change {
	o := edit.Object
	switch {
	case edit.Type == history.Deleted && (o.IsWorkload() || o.Is("Secret") || o.Is("Pod") && !o.Completed && !v.Parent(o).Is("Job")) && !v.hides(o, nil):
		return []field.Change{{}}
	case edit.Type == history.Modified:
		return slices.DeleteFunc(slices.Clone(edit.Fields), func(c field.Change) bool {
			rolls := o.IsWorkload() && c.Path.Under("spec", "template") && o.State.Replicas().Wanted > 0
			rotates := c.Path.Under("data") && c.Old != nil && (o.Is("Secret") || o.Is("ConfigMap") && !slices.Equal(credentials(c.Path, c.Old), credentials(c.Path, c.New)))
			return !rolls && !rotates || v.hides(o, c.Path)
		})
	}
	return nil
}

func (c *idempotent) count(v view, edit *graph.Edit, change field.Change) {
	key := replaced{edit.Object.Ref, change.Path.Unkeyed().String()}
	if change.Path == nil { // its successor may have another name
		key.object.Name = v.Root(edit.Object).Name
	}
	if c.replacements == nil {
		c.replacements = map[replaced]*replacement{}
	}
	r := c.replacements[key]
	switch {
	case r == nil:
		r = &replacement{}
		c.replacements[key] = r
	case r.round == c.round && (change.Path == nil && edit.Object.Ref != r.edit.Object.Ref || edit.At-r.Last < v.Header.Quiet):
		return // one pass may write twice, and one rollout replaces many pods
	}
	// No stage of a rollout only reorders a value, or takes the last one back.
	pointless := change.Path != nil && (reorders(change) || r.Count > 0 && change.New != nil && reflect.DeepEqual(change.New, r.change.Old))
	r.Add(edit.At)
	r.edit, r.change, r.round = edit, change, c.round
	if !r.proven && (pointless || r.Count == activity.Insistent) {
		r.proven, c.certain = true, append(c.certain, r)
	}
}

var separators = regexp.MustCompile(`[\s,;\[\]]+`)

func reorders(c field.Change) bool {
	parts := func(value any) []string { return slices.Sorted(slices.Values(separators.Split(fmt.Sprint(value), -1))) }
	return slices.Equal(parts(c.Old), parts(c.New))
}

// doubt is when the latest replacement came that has not come often enough to be a finding.
func (c *idempotent) doubt() (at time.Duration, found bool) {
	for _, r := range c.replacements {
		if !r.proven {
			at, found = max(at, r.Last), true
		}
	}
	return at, found
}

func (c *idempotent) broken(v view) []violation {
	var violations []violation
	for _, r := range c.certain {
		o, operator := r.edit.Object, r.edit.Writer.Operator
		found := violation{reason: "PodsReplaced", object: o.Ref, since: r.Since, story: setting(o)}
		found.message = fmt.Sprintf("operator %s replaces the pods of %s with no change to its spec", operator, v.Root(o).Ref)
		what := fmt.Sprintf("it changed %s of %s: %s", r.change.Path, o.Ref, r.change.Describe())
		if o.Is("Secret", "ConfigMap") {
			found.reason, found.message = "CredentialReplaced", fmt.Sprintf("operator %s replaces a credential in %s with no change to the spec", operator, o.Ref)
			what = fmt.Sprintf("it gave %s a new value", r.change.Path)
		}
		if r.change.Path == nil {
			what = fmt.Sprintf("it deleted %s", o.Ref)
		}
		found.facts = []string{what, fmt.Sprintf("that happened %s from %s on", count(r.Count, "time"), graph.Clock(r.Since))}
		if restart := v.Latest(history.Restart); restart.Kind != "" && restart.At < r.Last {
			found.facts = append(found.facts, "the harness last restarted the operator at "+graph.Clock(restart.At))
		}
		violations = append(violations, found)
	}
	c.certain = nil
	return violations
}

func (*idempotent) judged(v view) bool {
	restart := v.Latest(history.Restart)
	return restart.Kind != "" && slices.ContainsFunc(v.Operators, func(op *activity.Operator) bool { return op.StartedSince(restart.At) })
}
