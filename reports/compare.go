package reports

import "slices"

// Comparison is how a report differs from a baseline.
type Comparison struct {
	Changes []Change `json:"changes"`
}

// Status is what became of a run since the baseline.
type Status string

// The statuses.
const (
	NewFailure   Status = "new failure"
	StillFailing Status = "still failing"
	Flaky        Status = "flaky"         // its repeats disagree
	Undecided    Status = "undecided"     // it ended in error, or inconclusive
	NoLongerRun  Status = "no longer run" // it is skipped or absent
	Fixed        Status = "fixed"
	NewPass      Status = "new pass" // the baseline has no answer for it
	Unchanged    Status = "unchanged"
)

var statuses = []Status{NewFailure, StillFailing, Flaky, Undecided, NoLongerRun, Fixed, NewPass, Unchanged}

// Change compares the repeats of one run, on one backend and version, with the baseline.
type Change struct {
	ID         string `json:"id"`
	Backend    string `json:"backend,omitempty"`
	Kubernetes string `json:"kubernetes,omitempty"`
	Status     Status `json:"status"`
	// Was and Now are the worst verdict of the repeats; empty where the run is absent.
	Was Verdict `json:"was,omitempty"`
	Now Verdict `json:"now,omitempty"`
	// Worse means that it fails and did not, or has NewFindings.
	Worse bool `json:"worse,omitempty"`
	// Lost means that it passed and is no longer run.
	Lost bool `json:"lost,omitempty"`
	// NewFindings are the failures that a run which failed before did not have.
	NewFindings []Finding `json:"newFindings,omitempty"`
	// Vague means that the baseline has a failure without a fingerprint, and so
	// cannot tell it from every other.
	Vague bool `json:"vague,omitempty"`
	// Costlier warns of each cost that has grown by more than noise explains.
	Costlier []string `json:"costlier,omitempty"`
}

// Compare matches runs by ID. Where the baseline has an ID on several backends or
// versions, a run is compared with its own if that is among them. Runs that only
// the baseline has are left out if current is a shard, or an exploration that was
// cut short. A nil baseline gives nil.
func Compare(baseline, current *Report) *Comparison {
	if baseline == nil {
		return nil
	}
	earlier := groupBy(runs(baseline.Runs), func(run Run) string { return run.ID })
	byID := map[string]runs{}
	for _, before := range earlier {
		byID[before[0].ID] = before
	}

	comparison := &Comparison{Changes: []Change{}}
	present := map[string]bool{}
	for _, now := range current.byRun() {
		runKey := now[0].runKey()
		present[runKey.id] = true
		before := byID[runKey.id]
		if alike := before.where(func(run Run) bool { return run.runKey() == runKey }); len(alike) > 0 {
			before = alike
		}
		comparison.Changes = append(comparison.Changes, compare(runKey, before, now))
	}
	if current.Shard != nil && current.Shard.Count > 1 || current.Exploration != nil && current.Exploration.Left > 0 {
		return comparison
	}
	for _, before := range earlier {
		if !present[before[0].ID] {
			comparison.Changes = append(comparison.Changes, compare(runKey{id: before[0].ID}, before, nil))
		}
	}
	return comparison
}

func compare(runKey runKey, before, now runs) Change {
	change := Change{
		ID: runKey.id, Backend: runKey.backend, Kubernetes: runKey.kubernetes,
		Status: status(before, now), Was: before.verdict(), Now: now.verdict(), Costlier: costlier(before, now),
	}
	if change.Was == Fail && change.Now == Fail {
		change.NewFindings = newFindings(before, now)
		change.Vague = now.fingerprinted() && !before.fingerprinted()
	}
	change.Worse = change.Now == Fail && (change.Was != Fail || len(change.NewFindings) > 0)
	change.Lost = change.Status == NoLongerRun && before.has(Pass)
	return change
}

func status(before, after runs) Status {
	switch was, now := before.verdict(), after.verdict(); {
	case after.flaky():
		return Flaky
	case now == Fail && was == Fail:
		return StillFailing
	case now == Fail:
		return NewFailure
	case now == Error || now == Inconclusive:
		return Undecided
	case now == was || now == Skipped && was == "":
		return Unchanged
	case now != Pass:
		return NoLongerRun
	case was == Fail:
		return Fixed
	default:
		return NewPass
	}
}

func newFindings(before, now runs) []Finding {
	known := map[identity][]Finding{}
	var found []Finding
	for i, run := range slices.Concat(before, now) {
		for _, finding := range run.Findings {
			if id := finding.identity(); finding.fails() && !finding.among(known[id]) {
				known[id] = append(known[id], finding)
				if i >= len(before) {
					found = append(found, finding)
				}
			}
		}
	}
	return found
}

func (rs runs) fingerprinted() bool {
	return !slices.ContainsFunc(rs, func(run Run) bool {
		return slices.ContainsFunc(run.Findings, func(f Finding) bool { return f.fails() && f.Fingerprint == nil })
	})
}

// with returns the changes of one status. Like byKey, it accepts a nil comparison.
func (c *Comparison) with(status Status) []Change {
	if c == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.Changes), func(change Change) bool { return change.Status != status })
}

func (c *Comparison) byKey() map[runKey]Change {
	changes := map[runKey]Change{}
	if c != nil {
		for _, change := range c.Changes {
			changes[change.runKey()] = change
		}
	}
	return changes
}
