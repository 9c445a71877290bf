package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/reports/internal/plain"
)

// These bound the reasons that a summary gives for the repeats of one run.
const (
	shownReasons = 3
	reasonBytes  = 1000
)

// note is a run that a summary names.
type note struct {
	runKey  runKey
	label   string
	name    string
	details []string
}

// notes names what changed since the baseline or, without one, what failed, and
// then every other run that gave no answer. Of the plans that tested nothing it names a few.
func notes(report *Report, comparison *Comparison) []note {
	byRun := report.byRun()
	slices.SortStableFunc(byRun, func(a, b runs) int { return a.verdict().rank() - b.verdict().rank() })
	notes := failureNotes(byRun, report.Exploration)
	if comparison != nil {
		notes = changeNotes(comparison, report.Exploration)
	}
	index := map[runKey]int{}
	for i, note := range notes {
		index[note.runKey] = i
	}
	untested := 0
	for _, repeats := range byRun {
		if report.Exploration.untested(repeats[0].ID, repeats.verdict()) {
			if untested++; untested > shownReasons {
				continue
			}
		}
		unanswered := repeats.where(func(run Run) bool { return run.Verdict != Pass && run.Verdict != Fail })
		if i, named := index[repeats[0].runKey()]; named {
			notes[i].details = append(notes[i].details, reasons(unanswered, len(repeats))...)
		} else if len(unanswered) > 0 {
			notes = append(notes, note{runKey: repeats[0].runKey(), label: verdictPast[unanswered.verdict()], details: reasons(unanswered, len(repeats))})
		}
	}
	severalClusters := report.severalClusters()
	for i, note := range notes {
		if notes[i].name = note.runKey.id; severalClusters && note.runKey.cluster() != "" {
			notes[i].name += " on " + note.runKey.cluster()
		}
	}
	if more := untested - shownReasons; more > 0 {
		notes = append(notes, note{label: verdictPast[Inconclusive], name: plural(more, "more plan") + " that tested nothing; the page says why"})
	}
	return notes
}

func failureNotes(byRun []runs, exploration *Exploration) []note {
	var notes []note
	for _, repeats := range byRun {
		switch {
		case repeats.flaky():
			rate := fmt.Sprintf("%d of %d repeats failed", repeats.count(Fail), len(repeats))
			notes = append(notes, note{runKey: repeats[0].runKey(), label: string(Flaky), details: []string{rate}})
		case repeats.has(Fail) && !exploration.repeatsBug(repeats[0].ID):
			notes = append(notes, note{runKey: repeats[0].runKey(), label: verdictPast[Fail]})
		}
	}
	return notes
}

func changeNotes(comparison *Comparison, exploration *Exploration) []note {
	var notes []note
	for _, status := range statuses {
		for _, change := range comparison.with(status) {
			switch {
			case status != Unchanged && status != NewPass && !exploration.untested(change.ID, change.Now):
				notes = append(notes, note{runKey: change.runKey(), label: string(status), details: change.details()})
			case len(change.Costlier) > 0:
				notes = append(notes, note{runKey: change.runKey(), label: "costlier", details: change.Costlier})
			}
		}
	}
	return notes
}

// reasons says why some of a run's repeats gave no answer.
func reasons(unanswered runs, repeats int) []string {
	var reasons []string
	groups := groupBy(unanswered, func(run Run) string { return run.Message })
	for _, alike := range groups[:min(len(groups), shownReasons)] {
		reason := plain.Cut(strings.Join(strings.Fields(alike[0].Message), " "), reasonBytes)
		if len(alike) < repeats {
			reason = fmt.Sprintf("%d of %d repeats %s: %s", len(alike), repeats, verdictPast[alike[0].Verdict], reason)
		}
		reasons = append(reasons, reason)
	}
	return reasons
}

func (c Change) details() []string {
	var details []string
	if c.Status == Flaky || c.Status == Undecided || c.Status == NoLongerRun {
		now := verdictPast[c.Now]
		if c.Status == Flaky {
			now = "its repeats disagree"
		}
		details = append(details, fmt.Sprintf("baseline: %s; now: %s", verdictPast[c.Was], now))
	}
	if c.Vague {
		details = append(details, "the baseline has no fingerprint of this failure, so a like one could pass for it; save the baseline again")
	}
	for _, finding := range c.NewFindings[:min(len(c.NewFindings), shownReasons)] {
		details = append(details, "new finding: "+finding.headline())
	}
	if more := len(c.NewFindings) - shownReasons; more > 0 {
		details = append(details, fmt.Sprintf("and %s in %s", plural(more, "more new finding"), reportFile))
	}
	return append(details, c.Costlier...)
}
