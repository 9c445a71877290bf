package explain

import (
	"regexp"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/judge/quiescence"
)

func (e *Explainer) workloadOf(op *activity.Operator) *graph.Object {
	return e.world.Get(op.Objects[0])
}

func (e *Explainer) down(op *activity.Operator) bool {
	return e.workloadOf(op).State.Replicas().Ready == 0
}

func (e *Explainer) allDown(evidence Evidence) bool {
	return len(evidence.Operators) > 0 && !slices.ContainsFunc(evidence.Operators, func(op *activity.Operator) bool { return !e.down(op) })
}

// DiagnoseOperator returns nil for an operator that has a ready pod.
func (e *Explainer) DiagnoseOperator(op *activity.Operator) *Diagnosis {
	if !e.down(op) {
		return nil
	}
	d := &Diagnosis{Story: e.operatorDown(op)}
	d.Message = d.Lines[0]
	return d.summed()
}

// operatorDown follows an operator's own workload to what keeps it from running.
func (e *Explainer) operatorDown(op *activity.Operator) *Story {
	s, chain, workload := &Story{}, &Story{}, e.workloadOf(op)
	state := "is scaled to 0"
	if workload.State.Replicas().Wanted > 0 {
		state = "has no ready pod"
		e.tell(chain, workload, 0)
	}
	s.say("the operator, %s in the namespace %s, %s", workload.Ref, workload.Namespace, state)
	s.relate(workload.Ref)
	s.blame(conduct, quiescence.OperatorNotRunning, op.Ref())
	for _, line := range chain.Lines[min(1, len(chain.Lines)):] { // the first would repeat it
		s.say("%s", line)
	}
	if s.relate(chain.Related...); chain.weight > symptom {
		s.key = chain.keyLine()
	}
	if lines := op.Log.Errors; len(lines) > 0 {
		s.say("the last error that operator %s logged, at %s: %s", op.Name, graph.Clock(lines[len(lines)-1].At), lines[len(lines)-1].Gist)
		if e.denied(op) {
			s.blame(conduct, Forbidden, op.Ref())
		}
	}
	return s
}

// tellAbsentOperator tells of an operator that does not run. That is not the cause
// of what was stuck while it still did.
func (e *Explainer) tellAbsentOperator(s *Story, o *graph.Object, evidence Evidence) {
	if evidence.NoOperator && s.weight < conduct && s.Culprit.Kind != "Pod" && (len(o.State.Map("status")) == 0 || o.Flaw != nil && o.Flaw.Reason != graph.NotReady) {
		s.say("no Deployment or StatefulSet has the RBAC permissions to update a %s, so its operator is gone, or runs outside the cluster", o.Kind)
		s.blame(conduct, quiescence.OperatorNotRunning, history.Ref{Kind: "Operator"})
	}
	if !e.allDown(evidence) {
		return
	}
	for _, op := range evidence.Operators {
		story := e.operatorDown(op)
		if available := e.workloadOf(op).State.Condition("Available"); s.weight >= owed && s.Reason != FinalizerStuck && available.Time("lastTransitionTime") > s.Stalled+e.world.Header.Quiet/3 {
			story.Reason = ""
		}
		s.append(story)
	}
}

var deniedRequest = regexp.MustCompile(`User \\*"system:serviceaccount:[^ ]+ cannot \w+ resource`)

// denied reports whether an operator's latest errors are for want of RBAC permissions.
func (e *Explainer) denied(op *activity.Operator) bool { return e.denial(op.Log.Errors) != nil }

func (e *Explainer) denial(errors []activity.Line) *activity.Line {
	for _, line := range slices.Backward(errors[max(0, len(errors)-repeatedly):]) {
		if deniedRequest.MatchString(line.Text) && e.now-line.At < e.world.Header.Timeout*3/5 {
			return &line
		}
	}
	return nil
}

// tellErrors follows what the status, the Events and the log say to a webhook or to RBAC.
func (e *Explainer) tellErrors(s *Story, o *graph.Object, evidence Evidence) {
	said := slices.Clone(s.Lines)
	for _, line := range slices.Backward(said) {
		if s.Reason != WebhookFailed && failedWebhook.MatchString(line) {
			s.key = line
			e.tellWebhook(s, line)
		}
		if s.weight < blocker && s.Reason != Forbidden && deniedRequest.MatchString(line) {
			culprit := history.Ref{Kind: "Operator"}
			if len(evidence.Operators) > 0 {
				culprit = evidence.Operators[0].Ref()
			}
			s.blame(conduct, Forbidden, culprit)
			s.key = line
		}
	}
	for _, op := range evidence.Operators {
		// One that names no resource is a list or a watch, without which nothing is reconciled.
		if line := e.denial(op.Log.Errors); line != nil && s.weight < conduct && len(e.world.Subjects(activity.Bare(line.Text))) == 0 && (s.weight < owed || s.Culprit == o.Ref) {
			s.say("operator %s was denied at %s: %s", op.Name, graph.Clock(line.At), line.Gist)
			s.blame(conduct, Forbidden, op.Ref())
		}
	}
}
