package activity

import (
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// StubCall is something that a stub was asked, and could not answer.
type StubCall struct {
	At   time.Duration
	Pod  *graph.Object
	Text string
	// Unintelligible counts the calls in a row, up to this one, in a protocol that the stub cannot speak.
	Unintelligible int
}

// StubCalls are the latest on a port, and the latest command, under a top-level resource.
func (w *World) StubCalls(root *graph.Object) (port, command StubCall) {
	return w.stubCalls[stubKey{root, true}], w.stubCalls[stubKey{root, false}]
}

type stubKey struct {
	root   *graph.Object
	onPort bool
}

func (w *World) observeStubCall(root *graph.Object, call StubCall) {
	call.Text = strings.TrimPrefix(call.Text, "(combined from similar events): ")
	key := stubKey{root, strings.Contains(call.Text, " port ")}
	if strings.Contains(call.Text, kube.StubCannotSpeak) {
		call.Unintelligible = w.stubCalls[key].Unintelligible + 1
	}
	w.stubCalls[key], w.lastStubCall = call, call
	for _, failure := range w.failures {
		failure.pair(call)
	}
}

// together is how close an error and the Event about the call that caused it are.
const together = 250 * time.Millisecond

// pairing counts the errors of a streak that came together with a call to a stub.
type pairing struct {
	call StubCall
	// first and last are places in the streak.
	count, first, last int
}

// pair takes a call for the cause of the latest error, if each is still free.
func (f *Failure) pair(call StubCall) {
	p := &f.stub
	if call.Pod == nil || call == p.call || p.last == f.Count || (call.At-f.Last).Abs() > together {
		return
	}
	if p.count == 0 {
		p.first = f.Count
	}
	p.call, p.count, p.last = call, p.count+1, f.Count
}

// Stub is the latest call to a stub, of any resource, if the errors come with such calls.
// Those after the last call do not count against that, since Events are rate-limited.
func (f *Failure) Stub() StubCall {
	if p := f.stub; p.count >= Insistent && 3*p.count >= 2*(p.last-p.first+1) {
		return p.call
	}
	return StubCall{}
}
