// Package check judges whether operators kept their promises. A Judge is a fold
// over a history, so a run gets the same findings live and from its saved file.
package check

import (
	"cmp"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/explain"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/judge/quiescence"
	"github.com/seatrial/seatrial/reports"
)

// The levels of a check.
const (
	fail   = "fail"
	warn   = "warn"
	ignore = "ignore"
)

// The checks that the judge itself must know by name.
const (
	convergesName = "converges"
	quiescesName  = "quiesces"
	cleansUpName  = "cleans-up"
	// Idempotent is the check for which a run ends with experiments.
	Idempotent = "idempotent"
)

// due is when a promise that does not hold becomes a finding.
type due int

const (
	atDeadline due = iota // it may come true until a wait runs out
	atOnce
	afterTeardown
	elsewhere // it compares runs; see package endstate
)

// definition is a line in the table of checks.
type definition struct {
	name, level string
	due         due
	new         func() checker
}

var table = []definition{
	{"no-crash", fail, atOnce, func() checker { return &noCrash{} }},
	{"keeps-data", fail, atOnce, func() checker { return &keepsData{} }},
	{convergesName, fail, atDeadline, func() checker { return converges{} }},
	{"accepted-writes", fail, atDeadline, func() checker { return acceptedWrites{} }},
	{"single-writer", fail, atDeadline, func() checker { return &singleWriter{} }},
	{quiescesName, fail, atDeadline, func() checker { return quiesces{flaps{}} }},
	{"truthful-status", fail, atDeadline, func() checker { return truthfulStatus{} }},
	{"follows-spec", fail, atDeadline, func() checker { return newFollowsSpec() }},
	{Idempotent, fail, atOnce, func() checker { return &idempotent{} }},
	{"single-installer", warn, atDeadline, func() checker { return singleInstaller{} }},
	{cleansUpName, fail, afterTeardown, func() checker { return &cleansUp{} }},
	{"upgrade-equals-fresh", ignore, elsewhere, nil},
	{"same-end-state", fail, elsewhere, nil},
}

// Names lists the checks.
func Names() []string {
	names := make([]string, len(table))
	for i, d := range table {
		names[i] = d.name
	}
	return names
}

// checker is one check of one run.
type checker interface {
	// broken lists the promises that do not hold. It must be cheap when there
	// are none. A check that is due at once lists each only once.
	broken(v view) []violation
}

// observer is a checker that needs more of the past than the world keeps.
type observer interface {
	observe(v view, record history.Record, news activity.News)
}

// narrow is a checker that some runs give nothing to judge.
type narrow interface {
	judged(v view) bool
}

// view is what a check sees.
type view struct {
	*activity.World
	tracker *quiescence.Tracker
	except  field.Exceptions
	now     time.Duration
	// closing means that a wait has ended, and with it every grace period.
	closing bool
	literal bool
}

// expected reports whether o is in a state that the scenario has asked for.
func (v view) expected(o *graph.Object) bool { return !v.literal && v.AsExpected(o) }

// hides reports whether an exception covers a field of o, or anything above o.
func (v view) hides(o *graph.Object, path field.Path) bool {
	if len(v.except) == 0 {
		return false
	}
	for _, above := range v.Lineage(o) {
		if v.except.Hide(above.Ref, nil) {
			return true
		}
	}
	return v.except.Hide(o.Ref, path)
}

// pastGrace reports whether a check that is due at once has waited long enough for
// the records that could clear the operator, which come from other streams.
func (v view) pastGrace(due time.Duration) bool { return v.closing || v.now >= due }

// violation is a finding before it is explained.
type violation struct {
	// reason is empty if it is to be that of the story's root cause.
	reason  string
	object  history.Ref
	message string
	// facts come before the story's lines.
	facts   []string
	related []history.Ref
	// cause groups it with others if the story shows no root cause.
	cause string
	// since is when the promise last held. at and step are set if it broke at a known moment.
	since, at time.Duration
	step      *history.Step
	// fallback is the reason if neither the violation nor its story has one.
	fallback string
	story    func(*explain.Explainer) *explain.Story
}

func about(ref history.Ref) func(*explain.Explainer) *explain.Story {
	return func(e *explain.Explainer) *explain.Story { return e.Object(ref) }
}

func setting(o *graph.Object) func(*explain.Explainer) *explain.Story {
	return func(e *explain.Explainer) *explain.Story { return e.Setting(o) }
}

// check is a checker as a scenario has configured it.
type check struct {
	definition
	checker checker
	except  field.Exceptions
}

func configure(configs map[string]history.CheckConfig) []*check {
	var checks []*check
	for _, d := range table {
		if d.new != nil {
			d.level = cmp.Or(configs[d.name].Level, d.level)
			checks = append(checks, &check{definition: d, checker: d.new(), except: configs[d.name].Except})
		}
	}
	return checks
}

// Matches reports whether a finding is one that want describes. The object may
// be the finding's own or one that its explanation names.
func Matches(want history.FindingPattern, got reports.Finding) bool {
	agrees := func(want, got string) bool { return want == "" || want == got }
	if !agrees(want.Check, got.Check) || !agrees(want.Step, got.Step) || !agrees(want.Reason, got.Reason) {
		return false
	}
	for _, related := range got.Related {
		if field.Selects(want.Object, related) {
			return true
		}
	}
	return field.Selects(want.Object, got.Object)
}
