package timeline

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/reports"
)

// open is the end of a span that has not ended yet.
const open = -1

// spans are the steps and the faults. The maps give the latest span of each.
type spans struct {
	steps, faults []reports.Span
	byIndex       map[int]int
	byName        map[string]int
	fired         map[int]bool
	tornDown      bool
}

func newSpans() *spans {
	return &spans{byIndex: map[int]int{}, byName: map[string]int{}, fired: map[int]bool{}}
}

func (s *spans) step(at float64, step *history.Step) {
	i, begun := s.byIndex[step.Index]
	if !begun || step.Phase == history.Began {
		span := reports.Span{Name: cut(cmp.Or(step.Name, step.Summary, step.Verb), lineBytes), From: at, To: open}
		if step.Name != "" {
			span.Detail = append(span.Detail, cmp.Or(step.Summary, step.Verb))
		}
		if step.File != "" {
			span.Detail = append(span.Detail, fmt.Sprintf("%s:%d", step.File, step.Line))
		}
		i, s.byIndex[step.Index] = len(s.steps), len(s.steps)
		s.steps = append(s.steps, span)
	}
	span := &s.steps[i]
	// An always step that fails later keeps its place among the others.
	if step.Phase != history.Began && span.To == open {
		span.To = at
	}
	if step.Phase == history.Failed {
		span.Failed = true
		span.Detail = slices.Concat(span.Detail, []string{fmt.Sprintf("failed at %.1fs: %s", at, step.Message)}, step.Details)
	}
	span.Detail = bounded(span.Detail)
}

func (s *spans) mark(at float64, mark *history.Mark) {
	const teardown = -1
	switch mark.Kind {
	case history.Teardown:
		s.step(at, &history.Step{Index: teardown, Verb: "teardown", Phase: history.Began})
	case history.TornDown:
		s.step(at, &history.Step{Index: teardown, Verb: "teardown", Phase: history.Passed})
		s.tornDown = true
	}
}

func (s *spans) fault(at float64, fault *history.Fault) {
	i, seen := s.byName[fault.Name]
	if !seen || s.faults[i].To != open {
		if fault.Phase == history.Armed || fault.Phase == history.Healed {
			return
		}
		i, s.byName[fault.Name] = len(s.faults), len(s.faults)
		s.faults = append(s.faults, reports.Span{Name: cut(fault.Name, lineBytes), From: at, To: open, Detail: []string{fault.Kind + " fault"}})
	}
	span := &s.faults[i]
	if fault.Proof != "" {
		span.Detail = bounded(append(span.Detail, fmt.Sprintf("%s: %s", fault.Phase, fault.Proof)))
	}
	switch fault.Phase {
	case history.Fired:
		s.fired[i] = true
	case history.Healed:
		span.To = at
	}
}

func (s *spans) end(at float64) (steps, faults []reports.Span) {
	for _, all := range [][]reports.Span{s.steps, s.faults} {
		for i := range all {
			if all[i].To == open {
				all[i].To = at
			}
		}
	}
	for i := range s.faults {
		if !s.fired[i] {
			s.faults[i].Name += " (never fired)"
		}
	}
	return s.steps, s.faults
}
