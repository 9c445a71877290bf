package differential

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/check"
	"github.com/seatrial/seatrial/harness/internal/judge/endstate"
	"github.com/seatrial/seatrial/reports"
)

// Judge returns the outcome of the run that is saved in dir. It needs no cluster.
func Judge(dir string) (check.Outcome, error) {
	judge := check.NewJudge()
	var header history.Header
	strayed := 0
	for r, err := range history.Read(filepath.Join(dir, history.FileName)) {
		if err != nil {
			return check.Outcome{}, err
		}
		if r.Header != nil {
			header = *r.Header
		}
		if r.Mark != nil && r.Mark.Kind == history.Strayed {
			strayed = r.Mark.Write
		}
		judge.Observe(r)
	}
	outcome := judge.Outcome()
	for _, comparison := range []struct {
		check  string
		others []string
	}{{endstate.UpgradeEqualsFresh, historiesIn(dir, freshDirs)}, {endstate.SameEndState, historiesIn(dir, cleanDirs)}} {
		differences, err := compare(dir, comparison.others, strayed, endstate.Options{Check: comparison.check, Config: header.Checks[comparison.check]})
		if err != nil {
			return outcome, err
		}
		outcome.Findings = append(outcome.Findings, differences...)
	}
	return outcome, nil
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
		other, err := statesOf(path, write)
		if err != nil {
			return nil, err
		}
		if options.Check == endstate.UpgradeEqualsFresh {
			other = other[:1] // no fault has restarted either
		}
		states = append(states, other...)
	}
	own, err := stateIn(dir)
	if err != nil {
		return nil, err
	}
	return endstate.Compare(states, own, options), nil
}
