package check

import (
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/judge/explain"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/judge/quiescence"
)

const (
	hotLoop    = "HotLoop"
	neverRests = "NeverRests"
)

// quiesces promises that the operator comes to rest.
type quiesces struct{}

func (quiesces) broken(v view) []violation {
	var violations []violation
	// What may be a loop is worth waiting for, but is not yet worth a finding.
	loops := slices.DeleteFunc(v.rest.Loops(v.now), func(loop *quiescence.Churn) bool { return v.closing && !v.rest.Certain(loop) })
	// Objects that come and go beside a loop on one object are taken for its effect.
	named := slices.ContainsFunc(loops, func(loop *quiescence.Churn) bool { return loop.Name != "" })
	for _, loop := range loops {
		if loop.Name != "" || !named {
			violations = append(violations, loopViolation(loop))
		}
	}
	return violations
}

func loopViolation(loop *quiescence.Churn) violation {
	found := violation{reason: hotLoop, object: loop.Ref, since: loop.Writes.Since, cause: explain.Cause(explain.KeepsChanging, loop.Ref), story: setting(loop.Object)}
	writer := "operator " + loop.Writer.Operator
	switch {
	case loop.Name == "":
		found.reason, found.message = neverRests, fmt.Sprintf("%s keeps making or deleting objects of kind %s", writer, loop.Kind)
		found.facts = []string{"the latest is " + loop.Object.String()}
	case loop.Sample.Path == nil:
		found.message = fmt.Sprintf("%s keeps making or deleting %s", writer, loop.Ref)
	default:
		found.message = fmt.Sprintf("%s keeps rewriting %s of %s", writer, explain.Some(loop.Fields()), loop.Ref)
		found.facts = []string{fmt.Sprintf("%s last went from %s to %s", loop.Sample.Path, field.Show(loop.Sample.Old), field.Show(loop.Sample.New))}
	}
	found.facts = append(found.facts, fmt.Sprintf("it has made %d such changes from %s to %s, with no step in between",
		loop.Writes.Count, graph.Clock(loop.Writes.Since), graph.Clock(loop.Writes.Last)))
	return found
}
