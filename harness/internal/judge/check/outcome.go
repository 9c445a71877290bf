package check

import (
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/judge/explain"
	"github.com/seatrial/seatrial/reports"
)

// Outcome is all that a judge has decided.
type Outcome struct {
	Findings []reports.Finding
	// Doubts are why the run shows neither that the operator works nor that it does not.
	Doubts []reports.Finding
	// Evidence is why each resource counted as done, and Unjudged the checks that had nothing to judge.
	Evidence []reports.Evidence
	Unjudged []string
	// Tests are those of the user's suites.
	Tests []reports.Test
}

// Outcome is what has been decided so far.
func (j *Judge) Outcome() Outcome {
	outcome := j.outcome
	outcome.Findings, outcome.Doubts = j.Findings(), slices.Clone(outcome.Doubts)
	return outcome
}

// add takes findings. What a stub has caused is no fault of the operator's.
func (j *Judge) add(findings []reports.Finding) {
	for _, finding := range findings {
		if finding.Severity == reports.SeverityFail && strings.HasPrefix(finding.Cause, explain.StubCannotAnswer) {
			finding.Reason = explain.StubCannotAnswer
			j.outcome.Doubts = append(j.outcome.Doubts, finding)
		} else {
			j.outcome.Findings = append(j.outcome.Findings, finding)
		}
	}
}

// weigh says, as the resources are about to go, what the run has shown.
func (j *Judge) weigh(now time.Duration) {
	c := j.check(convergesName)
	v := j.view(c, now, true)
	stuck, _ := unready(v)
	var unseen []breach
	for _, resource := range j.work.judged(v) {
		why := j.work.evidence(v, resource)
		if troubled := stuck[resource] != nil || slices.Contains(failing(v), resource); troubled && c.level != fail {
			why = "is not ready, which the scenario allows"
		} else if troubled {
			continue
		}
		if doubt, waits := waitsOnStub(v, resource); waits && c.level == fail && why != "" {
			unseen = append(unseen, breach{c, doubt})
		} else if why != "" {
			j.outcome.Evidence = append(j.outcome.Evidence, reports.Evidence{Object: resource.String(), Why: why})
		}
	}
	for _, resource := range j.lacking(now) {
		unseen = append(unseen, breach{c, unworked(v, resource)})
	}
	j.outcome.Doubts = append(j.outcome.Doubts, j.explain(j.standing(unseen, now), now)...)
	for _, c := range j.checks {
		if checker, isNarrow := c.checker.(narrow); c.level == ignore || isNarrow && !checker.judged(j.view(c, now, true)) {
			j.outcome.Unjudged = append(j.outcome.Unjudged, c.name)
		}
	}
}
