package runner

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/artifact"
	"github.com/seatrial/seatrial/harness/internal/endstate"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

const (
	freshCheck = "upgrade-equals-fresh"
	// freshDir is the folder of the second run, inside the first's.
	freshDir = "fresh"
)

func comparesWithFresh(s *scenario.Scenario) bool {
	level := s.Checks[freshCheck].Level
	return level != "" && level != "ignore" && slices.ContainsFunc(s.Steps, func(s scenario.Step) bool { return s.Upgrade != nil })
}

// playFresh plays the run that an upgraded cluster is compared with.
func (p *Player) playFresh(ctx context.Context, job Job, dir string) error {
	job.Inspect, job.Keep = nil, false
	s, err := p.bind(job)
	if err != nil {
		return err
	}
	s.Steps = freshSteps(s.Steps)
	// Its own failures are not the user's to look at.
	quiet := &Player{Backend: p.Backend, BackendName: p.BackendName, Offline: p.Offline, Log: p.Log}
	fresh := &run{player: quiet, job: job, scenario: s, dir: filepath.Join(dir, freshDir)}
	if err := artifact.Prepare(fresh.dir); err != nil {
		return err
	}
	if err := fresh.play(ctx); err != nil {
		return fmt.Errorf("the fresh install to compare with: %w", fresh.redacted(err))
	}
	for _, finding := range fresh.findings() {
		if verb, isStep := verbs()[finding.Check]; isStep && !verb.waits {
			return fmt.Errorf("the fresh install to compare with did not get through its steps: %s", fresh.history.Redact(finding.Message))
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

func compareWithFresh(dir string, config scenario.CheckConfig) ([]reports.Finding, error) {
	upgraded, err := endstate.Of(history.Read(filepath.Join(dir, history.FileName)))
	if err != nil {
		return nil, err
	}
	fresh, err := endstate.Of(history.Read(filepath.Join(dir, freshDir, history.FileName)))
	if err != nil {
		return nil, err
	}
	return endstate.Compare([]*endstate.State{fresh}, upgraded, endstate.Options{Check: freshCheck, Config: config}), nil
}
