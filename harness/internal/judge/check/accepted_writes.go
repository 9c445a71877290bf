package check

import (
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/explain"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
)

// acceptedWrites promises that no write is still being rejected, again and again.
type acceptedWrites struct{}

func (acceptedWrites) broken(v view) []violation {
	var violations []violation
	for _, rejection := range v.Rejections() {
		request := rejection.Call.Request
		ref := v.RefOf(request)
		if rejection.Count < activity.Insistent || v.now >= v.Lapses(rejection.Streak) ||
			!v.Operator(request.Operator).Present() || v.except.Hide(ref, field.Of(request.Subresource)) {
			continue
		}
		violations = append(violations, violation{
			reason: explain.RejectionReason(request), object: ref, since: rejection.Since,
			message: fmt.Sprintf("operator %s keeps being rejected when it tries to %s", request.Operator, v.Describe(request)),
			story:   func(e *explain.Explainer) *explain.Story { return e.Rejection(rejection) },
		})
	}
	return violations
}

func (acceptedWrites) judged(v view) bool {
	return slices.ContainsFunc(v.Operators, func(op *activity.Operator) bool { return op.Requests > 0 })
}
