// Package campaign makes many runs: it picks them, spreads them over a backend,
// and writes their report.
package campaign

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/harness/internal/campaign/credential"
	"github.com/seatrial/seatrial/harness/internal/judge/check"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/validate"
	"github.com/seatrial/seatrial/reports"
)

// Selection picks runs.
type Selection struct {
	// Paths are scenario files, and folders that hold some.
	Paths []string
	// Vars set variables and pin matrix axes.
	Vars map[string]string
	// Names are run ids, or globs of scenario names. None means all.
	Names []string
	// Labels is a Kubernetes label selector.
	Labels string
	// Setting is where they will be run, which decides what they skip.
	Setting scenario.Setting
}

// Cases returns the selected runs. Every scenario under Paths must be valid.
func (s Selection) Cases() ([]scenario.Case, error) {
	return pick(s, scenario.Cases, func(c *scenario.Case) *scenario.Case { return c })
}

// Proofs returns the selected catches entries, under ids that have all their
// variables. Every scenario under Paths must be valid.
func (s Selection) Proofs() ([]scenario.Proof, error) {
	proofs, err := pick(s, func(files []*scenario.File, vars map[string]string) ([]scenario.Proof, error) {
		proofs, err := scenario.Proofs(files, vars)
		if err == nil && len(proofs) == 0 {
			err = errors.New("there is nothing to prove: no scenario has a catches entry for these variables")
		}
		return proofs, err
	}, func(p *scenario.Proof) *scenario.Case { return &p.Case })
	// Entries differ in variables that are no axes, and may share a run.
	ids := s.ids()
	for i, proof := range proofs {
		proofs[i].ID = ids.Of(proof.Case, proofID(proof.Case))
	}
	return proofs, err
}

func pick[T any](s Selection, expand func([]*scenario.File, map[string]string) ([]T, error), caseOf func(*T) *scenario.Case) ([]T, error) {
	selector, err := labels.Parse(s.Labels)
	if err != nil {
		return nil, fmt.Errorf("--label: %w", err)
	}
	files, err := validate.Load(s.Paths, s.Vars, check.Names(), s.Setting)
	if err != nil {
		return nil, credential.Redacted(err, s.Vars)
	}
	all, err := expand(files, s.Vars)
	if err != nil {
		return nil, credential.Redacted(err, s.Vars)
	}
	ids := s.ids()
	for i := range all {
		c := caseOf(&all[i])
		c.ID = ids.Of(*c, c.ID)
	}
	all = slices.DeleteFunc(all, func(item T) bool {
		return !s.named(*caseOf(&item)) || !selector.Matches(labels.Set(caseOf(&item).File.Labels))
	})
	if len(all) == 0 {
		return nil, errors.New("no scenario matches --name and --label; seatrial list shows what there is")
	}
	return all, nil
}

func (s Selection) ids() *credential.IDs {
	return &credential.IDs{Overrides: s.Vars, Setting: s.Setting}
}

func (s Selection) named(c scenario.Case) bool {
	return len(s.Names) == 0 || slices.ContainsFunc(s.Names, func(name string) bool {
		matched, _ := path.Match(name, c.File.Name) // an id is no valid pattern, and is compared as it is
		return matched || name == c.ID || name == c.File.Name
	})
}

// Failed keeps the cases that an earlier report has no good answer for: those that
// neither passed nor were meant to be skipped, and those that it never got to.
func Failed(cases []scenario.Case, earlier *reports.Report) []scenario.Case {
	failed := map[string]bool{}
	for _, run := range earlier.Runs {
		failed[run.ID] = failed[run.ID] || run.Blocked || run.Verdict != reports.Pass && run.Verdict != reports.Skipped
	}
	return slices.DeleteFunc(slices.Clone(cases), func(c scenario.Case) bool {
		again, ran := failed[c.ID]
		return !again && (ran || !earlier.Partial())
	})
}
