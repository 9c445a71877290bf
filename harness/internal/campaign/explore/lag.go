package explore

import (
	"maps"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/campaign/explore/mutate"
	"github.com/seatrial/seatrial/harness/internal/judge/explain"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// An operator that leaves observedGeneration behind fails after nearly every change,
// and that would hide all else. So one plan is the witness of it, and the others overlook it.

const converges = "converges"

// lagOf returns the exception that covers findings, if all they say is that the resource's observedGeneration is behind.
func lagOf(f failure) *scenario.Exception {
	if f.resource == nil {
		return nil
	}
	for _, o := range f.world.Resources().Sorted() {
		if o.Flaw != nil && o.Flaw.Reason == graph.GenerationBehind && !slices.ContainsFunc(f.findings, func(finding reports.Finding) bool {
			return finding.Check != converges || finding.Object != o.String() || finding.Reason != graph.GenerationBehind && finding.Reason != explain.OperatorSilent
		}) {
			return &scenario.Exception{Object: o.Kind, Field: o.Flaw.Field.String()}
		}
	}
	return nil
}

// overlooking is the plan with that exception, which may be nil.
func (p plan) overlooking(lag *scenario.Exception) plan {
	if lag == nil || p.witness || p.overlooks {
		return p
	}
	checks := map[string]scenario.CheckConfig{}
	maps.Copy(checks, p.checks)
	checks[converges] = scenario.CheckConfig{Except: append(slices.Clone(checks[converges].Except), *lag)}
	p.checks, p.overlooks = checks, true
	return p
}

// asWitness is the plan for observedGeneration alone.
func (p plan) asWitness() plan {
	p.title, p.witness = p.title+", for its observedGeneration", true
	if narrowed := p.narrowed; narrowed != nil {
		p.narrowed = func(fewer []mutate.Change) (plan, bool) {
			part, ok := narrowed(fewer)
			return part.asWitness(), ok
		}
	}
	return p
}
