package campaign

import (
	"github.com/seatrial/seatrial/harness/internal/campaign/credential"
	"github.com/seatrial/seatrial/harness/internal/history/redact"
	"github.com/seatrial/seatrial/harness/internal/run"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// conceal keeps credentials out of the parts of a run's report that do not come from its history.
func (s *Session) conceal(job Job, report *reports.Run, credentials *redact.Set) {
	report.Vars, report.Replay = credential.Shown(job.Case, credentials), s.replay(job, credentials)
	report.Message = redact.WithoutDigests(credentials.Known(report.Message))
	for _, fault := range report.Faults {
		for i, proof := range fault.Proof {
			fault.Proof[i] = redact.WithoutDigests(credentials.Text(proof))
		}
	}
}

// dropDigests makes findings equal in every process, as a baseline needs them.
func dropDigests(findings []reports.Finding) {
	for i := range findings {
		f := &findings[i]
		f.Step, f.Message, f.Cause = redact.WithoutDigests(f.Step), redact.WithoutDigests(f.Message), redact.WithoutDigests(f.Cause)
		f.Headline = redact.WithoutDigests(f.Headline)
		for _, lines := range [][]string{f.Explanation, f.Facts} {
			for j, line := range lines {
				lines[j] = redact.WithoutDigests(line)
			}
		}
	}
}

// export is for the scenarios that are derived from a case that has been run.
func (s *Session) export(c scenario.Case) (*credential.Export, error) {
	bound, err := s.bind(Job{Case: c})
	if err != nil {
		return nil, err
	}
	learnt, ok := s.credentials.Load(c.ID)
	if !ok {
		return credential.NewExport(c, bound, run.Credentials(c.ID, bound))
	}
	return credential.NewExport(c, bound, learnt.(*redact.Set))
}

// Export returns the text of a scenario that is derived from c, with variables in
// the place of its credentials. ReplayExported gives those their values.
func (s *Session) Export(c scenario.Case, text []byte) ([]byte, error) {
	export, err := s.export(c)
	if err != nil {
		return nil, err
	}
	return export.Scenario(text)
}

// ReplayExported is Replay for a file that Export has made.
func (s *Session) ReplayExported(c scenario.Case, file string, seed int64, flags ...string) string {
	var sources []credential.Source
	if export, err := s.export(c); err == nil { // Export reports an error
		sources = export.Sources
	}
	return s.Replay(file, seed, flags...) + sourceFlags(sources)
}
