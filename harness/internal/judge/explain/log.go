package explain

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// tellsOfError sets an error that is logged in passing apart from "0 failed".
var tellsOfError = regexp.MustCompile(`(?i)\berr(or)?\b|failed to|unable|cannot`)

// tellLog quotes the last error that names a resource, and reports whether such
// errors keep coming.
func (e *Explainer) tellLog(s *Story, root *graph.Object) bool {
	failing, since := false, e.disturbed(root)
	for _, op := range e.world.Operators {
		lines := slices.DeleteFunc(slices.Clone(op.Log.Errors), func(line activity.Line) bool {
			return line.At < since || !e.concerns(line, root) || strings.Contains(line.Text, "the object has been modified") ||
				line.Level == activity.Info && !tellsOfError.MatchString(line.Text)
		})
		if len(lines) == 0 {
			continue
		}
		last := lines[len(lines)-1]
		about := ""
		if graph.Names(last.Text, root.Name) {
			about = " about " + root.Name
		}
		s.say("the last error that operator %s logged%s, at %s: %s", op.Name, about, graph.Clock(last.At), last.Gist)
		if len(lines) >= repeatedly && e.recent(last.At, root) {
			failing = true
			if strings.Contains(last.Gist, "panic") || activity.RuntimeException.MatchString(last.Exception) {
				s.blame(conduct, Crashes, op.Ref())
			} else if s.weight == symptom && s.Culprit == root.Ref {
				s.blame(owed, ReconcileFailing, root.Ref)
			}
		}
	}
	if failure := e.world.Failing(root, e.now); failure != nil {
		if failure.Event || !failing {
			s.say("the operator has reported %d errors about %s since %s, the last at %s: %s", failure.Count, root.Ref, graph.Clock(failure.Since), graph.Clock(failure.Last), failure.Text)
		}
		if failing = true; s.weight == nothing || s.weight == symptom && s.Culprit == root.Ref {
			s.blame(owed, ReconcileFailing, root.Ref)
		}
	}
	return failing
}

// concerns reports whether an error may be about a resource. A stack trace names
// none, so it counts if there is only one, or if it ended the work on this one.
func (e *Explainer) concerns(line activity.Line, root *graph.Object) bool {
	return graph.Names(line.Text, root.Name) || line.Exception != "" && len(e.roots) == 1 || e.ended(line, root)
}

// ended reports whether a line is an exception that came with the last request
// about a resource, and names no other.
func (e *Explainer) ended(line activity.Line, root *graph.Object) bool {
	const together = 2 * time.Second
	targets := e.targets[root]
	return line.Exception != "" && len(targets) > 0 && (line.At-targets[len(targets)-1].Last.At).Abs() <= together &&
		!slices.ContainsFunc(e.roots, func(other *graph.Object) bool { return other.Name != root.Name && graph.Names(line.Text, other.Name) })
}

// tellUnfinished tells of signs in the log that the pass which made the last request
// about a resource never ended, and reports whether there are any.
func (e *Explainer) tellUnfinished(s *Story, root *graph.Object, last *activity.Call) bool {
	var thrown, still activity.Line
	for _, op := range e.world.Operators {
		for _, line := range slices.Concat(op.Log.Errors, op.Log.Lines) {
			switch {
			case op.Name != last.Operator:
			case e.ended(line, root) && line.Level != activity.Info:
				thrown = line
			case line.At-last.At >= tooLong && unfinished.MatchString(line.Text) && graph.Names(line.Text, root.Name):
				still = line
			}
		}
	}
	// After a write, an operator may well have reported the exception and finished.
	if still.Text == "" && (thrown.Text == "" || activity.Writes(last.Request)) {
		return false
	}
	if s.exception = thrown.Exception; s.exception != "" {
		s.say("at %s it logged %s", graph.Clock(thrown.At), s.exception)
	}
	if still.Text != "" {
		s.say("at %s it still logged: %s", graph.Clock(still.At), still.Gist)
	}
	return true
}
