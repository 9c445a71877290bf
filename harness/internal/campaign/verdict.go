package campaign

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/campaign/differential"
	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/reports"
)

// Rejudge replaces the findings and the verdict of a run whose report is in
// out. A run that did not get as far as a verdict on the operator stays as it is.
func Rejudge(out string, result *reports.Run) error {
	if result.Verdict == reports.Error || result.Verdict == reports.Skipped {
		return nil
	}
	if !filepath.IsLocal(result.Dir) {
		return fmt.Errorf("run %s has no history in %s", result.ID, out)
	}
	findings, err := differential.Judge(filepath.Join(out, result.Dir))
	if err != nil {
		return err
	}
	result.Findings = findings
	decide(result, nil)
	return nil
}

// decide sets the verdict. A broken harness or cluster is never held against the operator.
func decide(result *reports.Run, err error) {
	dropDigests(result.Findings)
	unsupported, skipped := errors.AsType[*cluster.UnsupportedError](err)
	unseen, inconclusive := errors.AsType[*cluster.InconclusiveError](err)
	failure := slices.IndexFunc(result.Findings, fails)
	unfired := slices.IndexFunc(result.Faults, func(f reports.Fault) bool { return !f.Fired })
	switch {
	case skipped:
		result.Verdict, result.Message, result.Findings = reports.Skipped, unsupported.Reason, nil
	case inconclusive:
		result.Verdict, result.Message, result.Findings = reports.Inconclusive, unseen.Reason, nil
	case err != nil:
		result.Verdict, result.Message, result.Findings = reports.Error, err.Error(), nil
	case failure >= 0:
		finding := result.Findings[failure]
		result.Verdict, result.Message = reports.Fail, finding.Check+": "+finding.Message
	case unfired >= 0:
		fault := result.Faults[unfired]
		said := append([]string{fmt.Sprintf("the fault %q never fired", fault.Name)}, fault.Proof...)
		result.Verdict, result.Message = reports.Inconclusive, strings.Join(said, ": ")
	default:
		result.Verdict, result.Message = reports.Pass, ""
	}
}

func fails(f reports.Finding) bool { return f.Severity == reports.SeverityFail }
