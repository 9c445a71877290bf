package explore

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/campaign/explore/mutate"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// An operator that finds one field invalid mostly disregards the whole spec. Such a plan
// passes, has tested nothing, and hides the changes that it made beside that one.

// objections are what operators now have against the resources: a refusal in a log, a
// status or an Event, or else that they have written nothing for one.
func (t *trace) objections() (texts []string) {
	for _, o := range t.world.Resources().Sorted() {
		remarks := said(t, o)
		if failure := t.world.Failures()[o]; failure != nil {
			remarks = append(remarks, failure.Text)
		}
		for _, remark := range slices.DeleteFunc(remarks, func(text string) bool { return !refuses(text) }) {
			texts = append(texts, fmt.Sprintf("%s refuses: %s", o.Ref, field.Clip(remark, 300)))
		}
		if t.world.Root(o) == o && !slices.ContainsFunc(t.edits, func(e *edit) bool { return e.Writer.Known() && t.world.Root(e.Object) == o }) {
			texts = append(texts, "the operator has done nothing for "+o.String())
		}
	}
	return texts
}

var digits = regexp.MustCompile(`\d+`)

// gist is a text without what differs from run to run.
func (t *trace) gist(text string) string { return digits.ReplaceAllString(t.portable(text), "") }

// news is the first of the objections in t that the reference run does not have too.
func (r *resource) news(t *trace, objections []string) string {
	for _, text := range objections {
		if !slices.ContainsFunc(r.trace.objected, func(known string) bool { return r.trace.gist(known) == t.gist(text) }) {
			return text
		}
	}
	return ""
}

// mayBeDisregarded is false of a spec that is meant not to work: an objection is what its plan expects.
func (p plan) mayBeDisregarded() bool {
	return len(p.changes) > 0 && p.changes[0].Nature != mutate.Unworkable
}

// disregarded excuses a run that waits for work on a resource which the operator objects to.
func (a attempt) disregarded(dir string, s *scenario.Scenario) stall {
	if a.resource == nil || len(a.changes) > 0 && !a.mayBeDisregarded() {
		return stall{}
	}
	t, err := readTrace(history.Read(filepath.Join(dir, history.FileName)), s.Steps)
	if err != nil {
		return stall{}
	}
	return stall{diagnosis: diagnosis{excuse: a.resource.news(t, t.objections())}}
}
