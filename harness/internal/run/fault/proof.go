package fault

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/run/install"
	"github.com/seatrial/seatrial/reports"
)

// fired records the first proof that the fault has hit something.
func (f *fault) fired(proof string, objects ...history.Ref) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.result.Fired || f.over {
		return
	}
	if f.cause != "" {
		proof = f.cause + ": " + proof
	}
	f.result.Fired = true
	f.result.Proof = append(f.result.Proof, proof)
	f.record(history.Fired, proof, objects)
}

// missed ends a fault that has found nothing to hit, and says why.
func (f *fault) missed(why string) {
	if name := subject(f.spec); name != "" {
		if _, err := f.Operators.Operator(name); errors.Is(err, install.ErrUnknown) {
			why = err.Error()
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.result.Proof = append(f.result.Proof, why)
	f.end()
}

// healed closes the fault's records, also if it never fired or did not recover.
func (f *fault) healed(proof string, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err != nil {
		proof = "not healed: " + err.Error()
	}
	if proof != "" {
		f.result.Proof = append(f.result.Proof, proof)
	}
	f.over, f.err, f.result.Healed = true, err, f.result.Fired && err == nil
	f.record(history.Healed, proof, nil)
}

func (f *fault) record(phase history.FaultPhase, proof string, objects []history.Ref) {
	f.History.Record(history.Record{Fault: &history.Fault{
		Name: f.spec.Name, Kind: f.kind.key, Traits: f.kind.traits, Phase: phase, Operator: victim(f.spec), Proof: proof, Objects: objects,
	}})
}

func (f *fault) outcome() reports.Fault {
	f.mu.Lock()
	defer f.mu.Unlock()
	result := f.result
	result.Proof = slices.Clone(result.Proof)
	return result
}

// seen is the recovery of a fault whose undoing is all the proof there is.
func seen(proof func() string) recovery {
	return func(context.Context) (string, error) { return proof(), nil }
}

// count is such as "1 request" or "2 watches".
func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// list names the first few objects.
func list(refs []history.Ref) string {
	const shown = 5
	var names []string
	for _, ref := range refs[:min(len(refs), shown)] {
		names = append(names, ref.String())
	}
	if len(refs) > shown {
		names = append(names, fmt.Sprintf("%d more", len(refs)-shown))
	}
	return strings.Join(names, ", ")
}
