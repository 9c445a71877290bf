package campaign

import (
	"path/filepath"
	"sync"

	"github.com/seatrial/seatrial/harness/internal/campaign/fingerprint"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/history/redact"
	"github.com/seatrial/seatrial/harness/internal/run"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// identify fingerprints the findings of the run of s that is saved in dir.
func identify(findings []reports.Finding, dir string, s *scenario.Scenario) error {
	credentials := sync.OnceValue(func() *redact.Set { return run.Credentials("", s) })
	return fingerprint.Add(findings, history.Read(filepath.Join(dir, history.FileName)), func(step history.Step) string {
		if step.Index < 0 || step.Index >= len(s.Steps) {
			return ""
		}
		// This digest has no key, so it could be tried against guesses at a credential.
		return fingerprint.Digest(redact.WithoutDigests(credentials().Title(s.StepKey(step.Index))))
	})
}

// identifyAgain is identify without the scenario, for a run that had these findings before.
func identifyAgain(findings []reports.Finding, dir string, before []reports.Finding) error {
	return fingerprint.Add(findings, history.Read(filepath.Join(dir, history.FileName)), func(step history.Step) string {
		for _, f := range before {
			if f.Fingerprint != nil && fingerprint.StandsFor(f, step) {
				return f.Fingerprint.Step
			}
		}
		return ""
	})
}
