package run

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/check"
	"github.com/seatrial/seatrial/harness/internal/judge/endstate"
	"github.com/seatrial/seatrial/reports"
)

// Judge returns the findings of the run that is saved in dir. It needs no cluster.
func Judge(dir string) ([]reports.Finding, error) {
	judge := check.NewJudge()
	var header history.Header
	strayed := 0
	for r, err := range history.Read(filepath.Join(dir, history.FileName)) {
		if err != nil {
			return nil, err
		}
		if r.Header != nil {
			header = *r.Header
		}
		if r.Mark != nil && r.Mark.Kind == history.Strayed {
			strayed = r.Mark.Write
		}
		judge.Observe(r)
	}
	findings := judge.Findings()
	for _, comparison := range []struct {
		check  string
		others []string
	}{{endstate.UpgradeEqualsFresh, historiesIn(dir, freshDir)}, {endstate.SameEndState, historiesIn(dir, cleanDirs)}} {
		differences, err := compare(dir, comparison.others, strayed, endstate.Options{Check: comparison.check, Config: header.Checks[comparison.check]})
		if err != nil {
			return nil, err
		}
		findings = append(findings, differences...)
	}
	return findings, nil
}

// historiesIn lists the histories in the folders of dir that match a pattern.
func historiesIn(dir, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(dir), pattern+"/"+history.FileName) // the patterns are constants
	for i, path := range paths {
		paths[i] = filepath.Join(dir, path)
	}
	return paths
}

// compare finds where the run in dir ended unlike the runs with these histories,
// as they stood before a write, or at their end if that is 0.
func compare(dir string, others []string, write int, options endstate.Options) ([]reports.Finding, error) {
	if len(others) == 0 {
		return nil, nil
	}
	var states []*endstate.State
	for _, path := range others {
		other, err := readClean(path, write)
		if err != nil {
			return nil, err
		}
		states = append(states, other.state)
	}
	own, err := ReadClean(dir)
	if err != nil {
		return nil, err
	}
	return endstate.Compare(states, own.state, options), nil
}

// Rejudge replaces the findings and the verdict of a run whose report is in
// out. A run that did not get as far as a verdict on the operator stays as it is.
func Rejudge(out string, result *reports.Run) error {
	if result.Verdict == reports.Error || result.Verdict == reports.Skipped {
		return nil
	}
	if !filepath.IsLocal(result.Dir) {
		return fmt.Errorf("run %s has no history in %s", result.ID, out)
	}
	findings, err := Judge(filepath.Join(out, result.Dir))
	if err != nil {
		return err
	}
	result.Findings = findings
	decide(result, nil)
	return nil
}

// decide sets the verdict. A broken harness or cluster is never held against the operator.
func decide(result *reports.Run, err error) {
	unsupported, skipped := errors.AsType[*cluster.UnsupportedError](err)
	failure := slices.IndexFunc(result.Findings, fails)
	unfired := slices.IndexFunc(result.Faults, func(f reports.Fault) bool { return !f.Fired })
	switch {
	case skipped:
		result.Verdict, result.Message, result.Findings = reports.Skipped, unsupported.Reason, nil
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
