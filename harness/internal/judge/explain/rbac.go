package explain

import (
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// RejectionReason is the code for a write that was refused.
func RejectionReason(r *history.Request) string {
	switch {
	case activity.Denies(r):
		return Forbidden
	case failedWebhook.MatchString(r.Message):
		return WebhookFailed
	}
	return WriteRejected
}

// Rejection explains a write that keeps being refused.
func (e *Explainer) Rejection(rejection *activity.Rejection) *Story {
	s := &Story{Stalled: rejection.Since}
	ref := e.world.RefOf(rejection.Call.Request)
	if o := e.world.Get(ref); o != nil {
		e.tellPlace(s, o)
	}
	if root := e.rootOf(ref); root != nil {
		s.relate(root.Ref)
		if root.Flaw != nil {
			s.say("%s %s", root.Ref, root.Flaw.Text)
		}
	}
	e.tellRejection(s, rejection)
	e.tellContext(s)
	return s
}

func (e *Explainer) tellRejection(s *Story, rejection *activity.Rejection) {
	r := rejection.Call.Request
	s.say("operator %s has tried %d times since %s to %s, and is rejected with %d: %s",
		r.Operator, rejection.Count, graph.Clock(rejection.Since), e.world.Describe(r), r.Code, answer(r))
	ref := e.world.RefOf(r)
	s.relate(ref)
	switch RejectionReason(r) {
	case Forbidden:
		op := e.world.Operator(r.Operator)
		e.tellPermissions(s, op, r)
		s.blame(conduct, Forbidden, op.Ref())
	case WebhookFailed:
		e.tellWebhook(s, r.Message)
	default:
		s.blame(conduct, WriteRejected, ref)
	}
}

// tellDenial tells of a request that an operator still has no permission to make.
// One that is about another resource says nothing of root, which may be nil.
func (e *Explainer) tellDenial(s *Story, op *activity.Operator, root *graph.Object) {
	denied := op.Denied
	if denied != nil && root != nil && !slices.Contains([]*graph.Object{nil, root}, e.rootOf(e.world.RefOf(denied.Request))) {
		denied = nil
		for _, target := range e.targets[root] {
			if target.Last.Operator == op.Name && activity.Denies(target.Last.Request) {
				denied = target.Last
			}
		}
	}
	if denied == nil || denied.Fault != "" || !e.world.PermissionsRevoked(op) && e.now-denied.At > e.world.Header.Timeout*3/5 {
		return
	}
	// A copy that has lost its permissions explains nothing while another does its work.
	if e.world.PermissionsRevoked(op) && slices.ContainsFunc(e.world.Operators, func(other *activity.Operator) bool {
		return other.Denied == nil && e.world.Expected(other) && other.Overlaps(op)
	}) {
		return
	}
	s.say("operator %s was denied at %s, when it tried to %s: %s", op.Name, graph.Clock(denied.At), e.world.Describe(denied.Request), answer(denied.Request))
	e.tellPermissions(s, op, denied.Request)
	s.blame(conduct, Forbidden, op.Ref())
}

var deniedAccount = regexp.MustCompile(`system:serviceaccount:([^:"]+):([^:"]+)`)

// tellPermissions says what has become of the permissions that an operator was installed with.
func (e *Explainer) tellPermissions(s *Story, op *activity.Operator, denied *history.Request) {
	account := deniedAccount.FindStringSubmatch(denied.Message)
	for _, ref := range op.Objects {
		o := e.world.Find(ref)
		switch {
		case o == nil || !o.IsRBAC():
		case o.Gone:
			e.tellAbsence(s, ref)
		case account != nil && strings.HasSuffix(o.Kind, "Binding") && o.Changed > op.PhaseAt:
			var subjects []string
			for _, subject := range o.State.List("subjects") {
				subjects = append(subjects, subject.String("namespace")+"/"+subject.String("name"))
			}
			if own := account[1] + "/" + account[2]; !slices.Contains(subjects, own) {
				s.say("since %s, %s binds %s, and not %s", graph.Clock(o.Changed), ref, Some(subjects), own)
				s.relate(ref)
			}
		}
	}
}
