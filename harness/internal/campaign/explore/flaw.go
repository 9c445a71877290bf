package explore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// A flaw is a bug that takes no disturbance. It is reported, and then must not
// keep the other bugs from being found.

// referenceRounds bounds how often reference runs that have failed are made again.
const referenceRounds = 4

// raced is the excuse of a run that has met a flaw which comes now and then.
const raced = "it failed as the scenario sometimes does undisturbed"

// waivable are the checks that an operator can break while its resources work.
var waivable = []string{idempotent, cleansUp, quiesces, "accepted-writes", "truthful-status"}

// flaws are those of a subject. They do not change once it has its plans.
type flaws struct {
	// waived are added to the scenario's checks.
	waived map[string]scenario.CheckConfig
	// races are the symptoms of the runs that failed while others passed.
	races []string
}

func (f *flaws) waive(s *scenario.Scenario) { addChecks(s, f.waived) }

func addChecks(s *scenario.Scenario, more map[string]scenario.CheckConfig) {
	checks := map[string]scenario.CheckConfig{}
	maps.Copy(checks, s.Checks)
	for name, config := range more {
		checks[name] = scenario.CheckConfig{Level: cmp.Or(config.Level, checks[name].Level), Except: slices.Concat(checks[name].Except, config.Except)}
	}
	s.Checks = checks
}

// tolerate learns to get past a failed run. It reports whether it can, and what plans thereby lose.
func (f *flaws) tolerate(run reports.Run, othersPassed bool) (loss string, can bool) {
	findings := failing(run.Findings)
	if run.Verdict != reports.Fail || len(findings) == 0 {
		return "", false
	}
	if slices.ContainsFunc(findings, func(f reports.Finding) bool { return !slices.Contains(waivable, f.Check) }) {
		symptom := symptomOf(findings[0])
		if othersPassed && !slices.Contains(f.races, symptom) {
			f.races, loss = append(f.races, symptom), "verdicts on plans that end in "+symptom
		}
		return loss, slices.Contains(f.races, symptom)
	}
	var checks []string
	for _, finding := range findings {
		if _, known := f.waived[finding.Check]; !known {
			checks = append(checks, finding.Check)
		}
		config := scenario.CheckConfig{Level: "ignore"}
		if kind, _, _ := strings.Cut(finding.Object, "/"); finding.Check == quiesces {
			// Only an exception lets a run come to rest beside a loop.
			config = scenario.CheckConfig{Except: append(slices.Clone(f.waived[quiesces].Except), scenario.Exception{Object: kind})}
		}
		f.waived[finding.Check] = config
	}
	if len(checks) > 0 {
		loss = "verdicts of " + strings.Join(checks, " or ")
	}
	return loss, true
}

// runReferences makes jobs until each has passed, and reports the flaws that it has got
// past on the way. Otherwise it returns a run that did not pass.
func (e *explorer) runReferences(ctx context.Context, s *subject, id string, jobs []campaign.Job) (unclean *reports.Run) {
	type flaw struct {
		reports.Run
		loss string
		edit func(*scenario.Scenario)
	}
	var found []flaw
	var all []reports.Run
	pending := []*campaign.Job{}
	for i := range jobs {
		pending = append(pending, &jobs[i])
	}
	edit := jobs[0].Edit
	for round := 1; len(pending) > 0; round++ {
		waived := maps.Clone(s.waived)
		edited := func(bound *scenario.Scenario) {
			if edit != nil {
				edit(bound)
			}
			addChecks(bound, waived)
		}
		var next []campaign.Job
		for i, job := range pending {
			job.Edit, job.Dir = edited, campaign.Folder(id, len(all)+i)
			next = append(next, *job)
		}
		runs := e.session.RunAll(ctx, next, func(campaign.Job, reports.Run) {})
		all = append(all, runs...)
		if ctx.Err() != nil {
			return nil
		}
		var again []*campaign.Job
		for i, run := range runs {
			if run.Verdict == reports.Pass {
				continue
			}
			// A single job repeats runs that have passed.
			loss, can := s.tolerate(run, len(jobs) == 1 || slices.ContainsFunc(all, passed))
			// As with a plan, the cluster or the machine may break once.
			if can = can || run.Verdict == reports.Error && round == 1; loss != "" {
				found = append(found, flaw{run, loss, edited})
			}
			if !can || round == referenceRounds || e.budgeted.Err() != nil {
				if len(found) > 0 {
					return &found[0].Run
				}
				return &run
			}
			again = append(again, pending[i])
		}
		pending = again
	}
	for _, f := range found {
		t := trial{s, plan{title: "undisturbed, with " + symptomOf(failing(f.Findings)[0])}}
		e.count.Omitted = append(e.count.Omitted, fmt.Sprintf("no %s for %s: it fails so undisturbed", f.loss, s.ID))
		e.showFlaw(t, f.Run, f.edit, all)
	}
	return nil
}

func passed(r reports.Run) bool { return r.Verdict == reports.Pass }

// showFlaw enters a failed reference run, one of all, as a bug.
func (e *explorer) showFlaw(t trial, run reports.Run, edit func(*scenario.Scenario), all []reports.Run) {
	symptom := symptomOf(failing(run.Findings)[0])
	run.ID, run.Repeat = t.id(), 0
	bug := reports.Bug{Cause: words(t.ID, "undisturbed", symptom), Run: run.ID, Scenario: foundPath(t), Tries: referenceRuns}
	var flags []string
	if slices.Contains(t.races, symptom) {
		bug.Tries, flags = len(all), []string{"--repeat", strconv.Itoa(raceTries)}
	}
	for _, other := range all {
		if findings := failing(other.Findings); len(findings) > 0 && symptomOf(findings[0]) == symptom {
			bug.Failures++
		}
	}
	bug.Tries = max(bug.Tries, bug.Failures)
	run.Replay = e.session.ReplayExported(t.Case, e.session.Path(bug.Scenario), e.session.Seed, flags...)
	e.problems = append(e.problems, e.writeFound(t, run, bug.Scenario, edit))
	e.count.Add(bug)
	e.flawed = append(e.flawed, run)
	e.Found(run)
}
