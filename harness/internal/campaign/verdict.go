package campaign

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/campaign/differential"
	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history/redact"
	"github.com/seatrial/seatrial/harness/internal/judge/check"
	"github.com/seatrial/seatrial/reports"
)

// GoTest is the check of a finding that a Go test has made itself.
const GoTest = "go-test"

// Rejudge replaces the findings and the verdict of a run whose report is in
// out. A run that did not get as far as a verdict on the operator stays as it is.
func Rejudge(out string, result *reports.Run) error {
	// No history shows what the cluster did not let a run see.
	unseen := result.Verdict == reports.Inconclusive && len(result.Doubts) == 0 && !slices.ContainsFunc(result.Faults, neverFired)
	if result.Verdict == reports.Error || result.Verdict == reports.Skipped || unseen {
		return nil
	}
	if !filepath.IsLocal(result.Dir) {
		return fmt.Errorf("run %s has no history in %s", result.ID, out)
	}
	dir := filepath.Join(out, result.Dir)
	outcome, err := differential.Judge(dir)
	if err == nil {
		err = identifyAgain(outcome.Findings, dir, result.Findings)
	}
	if err != nil {
		return err
	}
	for _, finding := range result.Findings {
		if finding.Check == GoTest {
			outcome.Findings = append(outcome.Findings, finding)
		}
	}
	setOutcome(result, outcome)
	decide(result, nil)
	return nil
}

func setOutcome(result *reports.Run, outcome check.Outcome) {
	dropDigests(outcome.Findings)
	dropDigests(outcome.Doubts)
	result.Findings, result.Doubts, result.Evidence, result.Unjudged = outcome.Findings, outcome.Doubts, outcome.Evidence, outcome.Unjudged
	result.Tests = outcome.Tests
	for i, test := range result.Tests {
		result.Tests[i].Name, result.Tests[i].Message = redact.WithoutDigests(test.Name), redact.WithoutDigests(test.Message)
	}
}

// decide sets the verdict. A broken harness or cluster is never held against the operator.
func decide(result *reports.Run, err error) {
	unsupported, skipped := errors.AsType[*cluster.UnsupportedError](err)
	unseen, inconclusive := errors.AsType[*cluster.InconclusiveError](err)
	failure := slices.IndexFunc(result.Findings, fails)
	unfired := slices.IndexFunc(result.Faults, neverFired)
	if err != nil {
		setOutcome(result, check.Outcome{})
	}
	switch {
	case skipped:
		result.Verdict, result.Message, result.Blocked = reports.Skipped, unsupported.Reason, unsupported.Blocked
	case inconclusive:
		result.Verdict, result.Message = reports.Inconclusive, unseen.Reason
	case err != nil:
		result.Verdict, result.Message = reports.Error, err.Error()
	case failure >= 0:
		finding := result.Findings[failure]
		result.Verdict, result.Message = reports.Fail, finding.Check+": "+finding.Message
	case len(result.Doubts) > 0:
		result.Verdict, result.Message = reports.Inconclusive, strings.Join(append([]string{result.Doubts[0].Headline}, result.Doubts[0].Facts...), "; ")
	case unfired >= 0:
		fault := result.Faults[unfired]
		said := append([]string{fmt.Sprintf("the fault %q never fired", fault.Name)}, fault.Proof...)
		result.Verdict, result.Message = reports.Inconclusive, strings.Join(said, ": ")
	default:
		result.Verdict, result.Message = reports.Pass, ""
	}
}

func fails(f reports.Finding) bool { return f.Severity == reports.SeverityFail }

func neverFired(f reports.Fault) bool { return !f.Fired }
