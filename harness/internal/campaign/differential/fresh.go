package differential

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/endstate"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

const (
	freshCheck = endstate.UpgradeEqualsFresh
	// freshDir is the folder of the second run, inside the first's.
	freshDir = "fresh"
)

func comparesWithFresh(s *scenario.Scenario) bool {
	level := s.Checks[freshCheck].Level
	return level != "" && level != "ignore" && slices.ContainsFunc(s.Steps, func(s scenario.Step) bool { return s.Upgrade != nil })
}

// runFresh runs the run that an upgraded cluster is compared with.
func (t Trial) runFresh(ctx context.Context) error {
	dir := filepath.Join(t.Job.Dir, freshDir)
	if _, err := t.runBeside(ctx, dir, freshSteps); err != nil {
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
