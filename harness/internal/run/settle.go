package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/check"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// recheck is the pause before something that no record announces is looked at again.
const recheck = 100 * time.Millisecond

func (r *run) Settle(ctx context.Context, s step) ([]history.Ref, error) {
	if _, err := r.monitor.await(ctx, time.Now().Add(s.Settle.For), func() (bool, time.Duration) { return false, 0 }); err != nil {
		return nil, err
	}
	if s.Settle.Lenient {
		return nil, r.settleIfItCan(ctx, s.Settle)
	}
	within := cmp.Or(s.Settle.Within, r.scenario.Timeout)
	if len(s.Settle.Findings) > 0 {
		if err := r.awaitFindings(ctx, s.Settle.Findings, within); err != nil {
			return nil, err
		}
		within = r.scenario.Timeout
	}
	if _, err := r.monitor.await(ctx, time.Now().Add(within), r.settledAfter((*check.Judge).Patience)); err != nil {
		return nil, err
	}
	return nil, r.endSettle(within)
}

// settledAfter is settled, once the judge has no more to wait for.
func (r *run) settledAfter(wait func(*check.Judge, time.Duration) time.Duration) func() (bool, time.Duration) {
	return func() (bool, time.Duration) {
		var again time.Duration
		if r.atRest, again = r.settled(); !r.atRest {
			return false, again
		}
		left := ask(r.monitor, func(judge *check.Judge) time.Duration { return wait(judge, r.history.Now()) })
		return left == 0, left
	}
}

// endSettle ends a wait that has come to rest or has run out. Patience that runs out is no failure.
func (r *run) endSettle(within time.Duration) error {
	if r.atRest {
		r.mark(history.Mark{Kind: history.Settled})
		return nil
	}
	if behind := r.observer.Behind(); len(behind) > 0 {
		return fmt.Errorf("the run cannot be judged: the harness cannot watch %s", strings.Join(behind, ", "))
	}
	return r.unsettled(within)
}

// settled reports whether all is at rest and every check holds, or when to ask again.
func (r *run) settled() (bool, time.Duration) {
	if wait := r.scenario.Quiet - time.Since(r.acted); wait > 0 {
		return false, wait
	}
	if len(r.observer.Behind()) > 0 || r.faults.Rewatching() {
		return false, recheck
	}
	if r.proxy.InFlight() > 0 {
		return false, batch
	}
	again := recheck
	ok := ask(r.monitor, func(judge *check.Judge) bool {
		now := r.history.Now()
		wait, why := judge.Rest(now)
		again = cmp.Or(wait, recheck)
		return why == "" && len(judge.Open(now)) == 0
	})
	return ok, again
}

// unsettled is the failure of a settle that ran out. Its text is there for a
// fails key to match; the findings come from the checks.
func (r *run) unsettled(within time.Duration) *failure {
	failed := &failure{message: fmt.Sprintf("not settled after %s", within), timedOut: true}
	for _, finding := range r.present() {
		failed.details = append(failed.details, fmt.Sprintf("%s %s %s: %s", finding.Check, finding.Reason, finding.Object, finding.Message))
	}
	return failed
}

// awaitFindings waits until the wanted findings are certain, and excuses them.
func (r *run) awaitFindings(ctx context.Context, wanted []scenario.Finding, within time.Duration) error {
	// What does not hold yet may still heal, so before the deadline a finding is
	// certain only if it is decided, or if all else has settled.
	_, err := r.monitor.await(ctx, time.Now().Add(within), func() (bool, time.Duration) {
		if len(missing(wanted, r.findings())) == 0 {
			return true, 0
		}
		settled, again := r.settled()
		return settled && len(missing(wanted, r.present())) == 0, again
	})
	if err != nil {
		return err
	}
	present := r.present()
	absent := missing(wanted, present)
	if len(absent) == 0 {
		r.mark(history.Mark{Kind: history.Excused, Findings: patterns(wanted)})
		return nil
	}
	failed := &failure{reason: "FindingMissing", message: fmt.Sprintf("a finding that must appear has not, after %s", within)}
	for _, want := range absent {
		failed.details = append(failed.details, "expected: "+strings.Join(strings.Fields(want.Check+" "+want.Reason+" "+want.Object), " "))
	}
	for _, finding := range present {
		failed.details = append(failed.details, fmt.Sprintf("found: %s %s %s", finding.Check, finding.Reason, finding.Object))
	}
	return failed
}

// present returns the findings that are decided, and those that would be if time ran out now.
func (r *run) present() []reports.Finding {
	return ask(r.monitor, func(judge *check.Judge) []reports.Finding {
		return slices.Concat(judge.Findings(), judge.Explained(r.history.Now()))
	})
}

func missing(wanted []scenario.Finding, present []reports.Finding) []scenario.Finding {
	return slices.DeleteFunc(slices.Clone(wanted), func(want scenario.Finding) bool {
		return slices.ContainsFunc(present, func(f reports.Finding) bool { return check.Matches(history.FindingPattern(want), f) })
	})
}

func patterns(findings []scenario.Finding) []history.FindingPattern {
	var patterns []history.FindingPattern
	for _, finding := range findings {
		patterns = append(patterns, history.FindingPattern(finding))
	}
	return patterns
}
