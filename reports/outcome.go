package reports

import (
	"slices"
	"strings"
)

// verdicts are in order of how much they need attention.
var verdicts = []Verdict{Fail, Error, Inconclusive, Pass, Skipped}

// runKey is what the repeats of a run have in common.
type runKey struct{ id, backend, kubernetes string }

func (r Run) runKey() runKey { return runKey{r.ID, r.Backend, r.Kubernetes} }

func (c Change) runKey() runKey { return runKey{c.ID, c.Backend, c.Kubernetes} }

func (p runKey) cluster() string { return strings.TrimSpace(p.backend + " " + p.kubernetes) }

// runs is any number of runs, judged together.
type runs []Run

// groupBy gathers the items that share a key, in the order in which keys first appear.
func groupBy[S ~[]T, T any, K comparable](items S, key func(T) K) []S {
	var groups []S
	index := map[K]int{}
	for _, item := range items {
		i, seen := index[key(item)]
		if !seen {
			i = len(groups)
			index[key(item)] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

func (r *Report) byRun() []runs { return groupBy(runs(r.Runs), Run.runKey) }

func (rs runs) where(keep func(Run) bool) runs {
	return slices.DeleteFunc(slices.Clone(rs), func(run Run) bool { return !keep(run) })
}

func (rs runs) count(verdict Verdict) int {
	n := 0
	for i := range rs {
		if rs[i].Verdict == verdict {
			n++
		}
	}
	return n
}

func (rs runs) has(verdict Verdict) bool { return rs.count(verdict) > 0 }

func (rs runs) flaky() bool { return rs.has(Pass) && rs.has(Fail) }

// verdict is the one that most needs attention, or empty if there are no runs.
func (rs runs) verdict() Verdict {
	if i := slices.IndexFunc(verdicts, rs.has); i >= 0 {
		return verdicts[i]
	}
	return ""
}

// worst is the first run with that verdict.
func (rs runs) worst() Run {
	verdict := rs.verdict()
	return rs[slices.IndexFunc(rs, func(run Run) bool { return run.Verdict == verdict })]
}

// causes groups a run's findings by their cause. Failures come before warnings,
// among the groups and within each.
func (r Run) causes() [][]Finding {
	findings := slices.Clone(r.Findings)
	if r.Verdict == Inconclusive {
		findings = slices.Concat(r.Doubts, findings)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return a.rank() - b.rank() })
	var groups [][]Finding
	index := map[string]int{}
	for _, finding := range findings {
		if i, seen := index[finding.Cause]; seen && finding.Cause != "" {
			groups[i] = append(groups[i], finding)
			continue
		}
		index[finding.Cause] = len(groups)
		groups = append(groups, []Finding{finding})
	}
	return groups
}

func (f Finding) fails() bool { return f.Severity != SeverityWarn }

func (f Finding) rank() int {
	if f.fails() {
		return 0
	}
	return 1
}

// sentence is the message, with the object in front unless the message names it.
func (f Finding) sentence() string {
	if strings.Contains(f.Message, f.Object) {
		return f.Message
	}
	return strings.TrimSuffix(f.Object+": "+f.Message, ": ")
}

func (f Finding) headline() string { return f.Check + ": " + f.sentence() }

// headline says why a run did not pass.
func (r Run) headline() string {
	if i := slices.IndexFunc(r.Findings, Finding.fails); i >= 0 && r.Verdict == Fail {
		return r.Findings[i].headline()
	}
	if len(r.Doubts) > 0 && r.Verdict == Inconclusive {
		return r.Doubts[0].lead()
	}
	return r.Message
}

const brokenProof = "the run did not end as its catches entry says"
