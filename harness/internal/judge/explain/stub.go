package explain

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// StubCure says how to get an operator past a stub.
const StubCure = "give that image a real program (go, binary or archive under images), or give its stub the answer (http or exec)"

var (
	// unexplained are the reasons that leave open why an operator does not get on.
	unexplained = []string{"", graph.NotReady, graph.GenerationBehind, graph.PodsOutdated, ReconcileFailing, OperatorSilent, GateClosed, FinalizerStuck}
	address     = regexp.MustCompile(`([a-z0-9][a-z0-9.-]*[a-z0-9])['"]?(?::|, port=|, )(\d{2,5})\b`)
	noAnswer    = regexp.MustCompile(`(?i)refused|reset by peer|time(d )?out|deadline exceeded|\bEOF\b|broken pipe|connect`)
)

// tellStub blames a stub if the operator is held up, nothing else explains that,
// and it has lately asked the stub for something that only the real operand has.
func (e *Explainer) tellStub(s *Story, root *graph.Object) {
	failure := e.world.Failing(root, e.now)
	heldUp := root.Flaw != nil || failure != nil || s.Reason == GateClosed
	if !heldUp || !slices.Contains(unexplained, s.Reason) || s.Culprit != root.Ref && s.weight == symptom {
		return
	}
	var calls []activity.StubCall
	// A resource may depend on the pods of another, which it names or its operator picks.
	for _, other := range slices.Concat([]*graph.Object{root}, e.roots) {
		if other == root || root.State.Mentions(other.Name) {
			port, command := e.world.StubCalls(other)
			calls = append(calls, port, e.refusedCall(root, e.below(other)), command)
		}
	}
	if failure := e.world.Failures()[root]; failure != nil {
		calls = append(calls, failure.Stub())
	}
	for _, call := range calls {
		// An operator that hangs on a stub asks only once.
		if call.Pod != nil && call.At >= root.SpecChanged && (s.Reason != OperatorSilent || call.At+e.world.Header.Quiet >= s.Stalled) {
			s.say("in %s, %s (last at %s)", call.Pod.Ref, call.Text, graph.Clock(call.At))
			s.blame(blocker, StubCannotAnswer, call.Pod.Ref)
			return
		}
	}
}

// refusedCall finds a port on which a stub does not even listen, which only the operator can tell of.
func (e *Explainer) refusedCall(root *graph.Object, objects []*graph.Object) activity.StubCall {
	var said []activity.Line
	if root.Flaw != nil {
		said = append(said, activity.Line{At: e.now, Text: root.Flaw.Text})
	}
	for _, op := range e.world.Operators {
		said = append(said, op.Log.Errors...)
	}
	for _, line := range slices.Backward(said) {
		if !e.recent(line.At, root) || !noAnswer.MatchString(line.Text) {
			continue
		}
		// Python's error gives no address.
		if i := slices.IndexFunc(objects, isStub); i >= 0 && strings.HasPrefix(line.Exception, "ConnectionRefusedError") && !address.MatchString(line.Exception) {
			return activity.StubCall{At: line.At, Pod: objects[i], Text: fmt.Sprintf("the stub for %s may be what refuses the operator's connection", objects[i].Stubs[0])}
		}
		for _, match := range address.FindAllStringSubmatch(line.Text+" "+line.Gist, -1) {
			if pod := stubAt(match[1], objects); pod != nil {
				return activity.StubCall{At: line.At, Pod: pod, Text: fmt.Sprintf("the stub for %s gives no answer on port %s", pod.Stubs[0], match[2])}
			}
		}
	}
	return activity.StubCall{}
}

// isStub reports whether an object is a ready pod of stubs alone.
func isStub(o *graph.Object) bool {
	return o.Flaw == nil && len(o.Stubs) > 0 && len(o.Stubs) >= len(o.State.List("spec", "containers"))
}

// stubAt is the stub that an address or a DNS name leads to.
func stubAt(host string, objects []*graph.Object) *graph.Object {
	name, _, _ := strings.Cut(host, ".")
	for _, pod := range objects {
		if !isStub(pod) {
			continue
		}
		if pod.Name == name || pod.State.String("status", "podIP") == host || slices.ContainsFunc(objects, func(service *graph.Object) bool {
			return service.Is("Service") && (service.Name == name || service.State.String("spec", "clusterIP") == host) && selects(service, pod)
		}) {
			return pod
		}
	}
	return nil
}
