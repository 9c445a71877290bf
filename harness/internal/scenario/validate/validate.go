// Package validate finds, without a cluster, what would stop a scenario: the
// loader's errors, and beyond them paths, manifests and names that lead nowhere.
package validate

import (
	"cmp"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/suggest"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// Load is scenario.Load, and then checks each case and each proof in a setting.
// It goes on past errors, so that one call lists all of them.
func Load(paths []string, overrides map[string]string, checks []string, setting scenario.Setting) ([]*scenario.File, error) {
	var errs yamltree.Errors
	files, err := scenario.Load(paths)
	errs.Add(scenario.Pos{}, err)
	if len(files) == 0 {
		return nil, errs.Err()
	}
	cases, err := scenario.Cases(files, overrides)
	errs.Add(scenario.Pos{}, err)
	errs.Add(scenario.Pos{}, Cases(cases, checks, setting))
	errs.Add(scenario.Pos{}, catches(files, overrides, checks, setting))
	return files, errs.Err()
}

// Cases checks each case as it binds in each setting, or else on sim. checks
// are the names of the checks. A run that is skipped needs none of its files.
func Cases(cases []scenario.Case, checks []string, settings ...scenario.Setting) error {
	if len(settings) == 0 {
		settings = []scenario.Setting{{}}
	}
	var errs yamltree.Errors
	for _, setting := range settings {
		for _, c := range cases {
			s, err := c.Bind(filled(setting))
			errs.Add(scenario.Pos{}, err)
			checkLevels(s, checks, &errs)
			if len(s.Skip) == 0 {
				checkNames(s, checks, &errs)
				checkTargets(s, &errs)
				checkFiles(s, setting, &errs)
			}
		}
	}
	return errs.Err()
}

func filled(setting scenario.Setting) scenario.Setting {
	setting.Namespace, setting.Backend = cmp.Or(setting.Namespace, "seatrial-run"), cmp.Or(setting.Backend, "sim")
	return setting
}

// catches checks what each entry names. The files that only a proof needs are
// left until it is run: an old release need not be at hand for a plain run.
func catches(files []*scenario.File, overrides map[string]string, checks []string, setting scenario.Setting) error {
	var errs yamltree.Errors
	proofs, err := scenario.Proofs(files, overrides)
	errs.Add(scenario.Pos{}, err)
	for _, proof := range proofs {
		if s, _ := proof.Bind(filled(setting)); len(s.Skip) == 0 {
			catch := s.Catches[proof.Entry]
			checkFinding(catch.Finding, s, checks, catch.Pos, &errs)
		}
	}
	return errs.Err()
}

func checkLevels(s *scenario.Scenario, checks []string, errs *yamltree.Errors) {
	for name := range s.Checks {
		if !slices.Contains(checks, name) {
			errs.Addf(s.At("checks", name), "unknown check %q%s", name, suggest.Fix(name, checks))
		}
	}
	for _, catch := range s.Catches {
		checkFinding(scenario.Finding{Check: catch.Check}, s, checks, catch.Pos, errs)
	}
}
