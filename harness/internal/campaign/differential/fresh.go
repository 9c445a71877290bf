package differential

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/check"
	"github.com/seatrial/seatrial/harness/internal/judge/endstate"
	"github.com/seatrial/seatrial/harness/internal/run"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

const (
	freshCheck = endstate.UpgradeEqualsFresh
	// freshDirs matches the folders of the fresh installs, inside the first run's.
	freshDirs = "fresh*"
)

func comparesWithFresh(s *scenario.Scenario) bool {
	level := s.Checks[freshCheck].Level
	return level != "" && level != "ignore" && slices.ContainsFunc(s.Steps, func(s scenario.Step) bool { return s.Upgrade != nil })
}

// runFresh runs the run that an upgraded cluster is compared with.
// If the two differ at all, a second one shows what of that is noise.
func (t Trial) runFresh(ctx context.Context) error {
	if err := t.installFresh(ctx, filepath.Join(t.Job.Dir, "fresh")); err != nil {
		return err
	}
	options := endstate.Options{Check: freshCheck, Config: run.CheckConfigs(t.Job.Scenario)[freshCheck], Exact: true}
	differences, err := compare(t.Job.Dir, historiesIn(t.Job.Dir, freshDirs), 0, options)
	if err != nil || len(differences) == 0 {
		return err
	}
	return t.installFresh(ctx, filepath.Join(t.Job.Dir, "fresh-2"))
}

func (t Trial) installFresh(ctx context.Context, dir string) error {
	if _, err := t.runBeside(ctx, dir, func(s *scenario.Scenario) {
		s.Steps = freshSteps(s.Steps)
		checks := map[string]scenario.CheckConfig{}
		maps.Copy(checks, s.Checks)
		s.Checks, checks[check.Idempotent] = checks, scenario.CheckConfig{Level: "ignore"} // only its state counts
	}); err != nil {
		return fmt.Errorf("the fresh install to compare with: %w", err)
	}
	for r, err := range history.Read(filepath.Join(dir, history.FileName)) {
		if err != nil {
			return err
		}
		if r.Step != nil && r.Step.Phase == history.Failed && r.Step.Traits.Writes() {
			return fmt.Errorf("the fresh install to compare with did not get through its steps: %s", r.Step.Message)
		}
	}
	return nil
}

// freshSteps installs each operator at its last version, and makes the same
// writes. Where the steps waited, it settles, since an expect may speak of the old version.
func freshSteps(steps []scenario.Step) []scenario.Step {
	latest := map[string]scenario.Install{}
	for _, s := range steps {
		if s.Upgrade != nil && s.Fails == "" {
			latest[s.Upgrade.Name] = *s.Upgrade
		}
	}
	var fresh []scenario.Step
	waited := false
	for _, s := range steps {
		switch {
		case s.Expect != nil, s.Settle != nil:
			waited = true
			continue
		case s.Fails != "", s.Upgrade != nil, s.Always != nil, s.Fault != nil, s.Heal != "", s.Exec != nil && s.Exec.Pod != "":
			continue
		case s.Install != nil:
			if upgrade, upgraded := latest[s.Install.Name]; upgraded {
				upgrade.Namespace = s.Install.Namespace
				if upgrade.Helm != nil && upgrade.Helm.Values == nil && s.Install.Helm != nil { // as Helm keeps them
					upgrade.Helm = &scenario.Helm{Chart: upgrade.Helm.Chart, Values: s.Install.Helm.Values}
				}
				s.Install = &upgrade
			}
		}
		if waited {
			fresh, waited = append(fresh, scenario.Step{Settle: &scenario.Settle{}, Pos: s.Pos}), false
		}
		fresh = append(fresh, s)
	}
	return fresh
}
