package explain

import (
	"regexp"
	"slices"
	"strings"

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
func (e *Explainer) tellStub(s *Story, root *graph.Object, below []*graph.Object) {
	failure := e.world.Failing(root, e.now)
	heldUp := root.Flaw != nil || failure != nil || s.Reason == GateClosed
	if !heldUp || !slices.Contains(unexplained, s.Reason) || s.Culprit != root.Ref && s.weight == symptom {
		return
	}
	// An operator that hangs on a stub asks only once.
	call, asked := e.world.StubCall(root)
	if asked && call.At >= root.SpecChanged && (s.Reason != OperatorSilent || call.At+e.world.Header.Quiet >= s.Stalled) {
		s.say("%s, in %s, last at %s", call.Text, call.Pod.Ref, graph.Clock(call.At))
		s.blame(blocker, StubCannotAnswer, call.Pod.Ref)
		return
	}
	var said []string
	if root.Flaw != nil {
		said = append(said, root.Flaw.Text)
	}
	for _, op := range e.world.Operators {
		for _, line := range op.Log.Errors {
			if line.At >= root.SpecChanged && e.recent(line.At, root) {
				said = append(said, line.Text)
			}
		}
	}
	for _, text := range slices.Backward(said) {
		for _, match := range address.FindAllStringSubmatch(text, -1) {
			if pod := stubAt(match[1], below); pod != nil && noAnswer.MatchString(text) {
				s.say("the stub for %s, in %s, gives no answer on port %s", pod.Stubs[0], pod.Ref, match[2])
				s.blame(blocker, StubCannotAnswer, pod.Ref)
				return
			}
		}
	}
}

// stubAt is a ready pod of stubs alone that an address or a DNS name leads to.
func stubAt(host string, objects []*graph.Object) *graph.Object {
	name, _, _ := strings.Cut(host, ".")
	for _, pod := range objects {
		if pod.Flaw != nil || len(pod.Stubs) == 0 || len(pod.Stubs) < len(pod.State.List("spec", "containers")) {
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
