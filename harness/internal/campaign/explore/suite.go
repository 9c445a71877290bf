package explore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// A suite is one step to a plan, which cannot come between its tests. So its faults are armed
// before it, and pick their request by verb, resource, name and count, whatever the namespace.

func isSuite(s scenario.Step) bool { return s.Suite != nil }

// omittedForSuites says which plans the resources of a suite do not get.
func omittedForSuites(steps []scenario.Step) (omitted []string) {
	for i, s := range steps {
		if isSuite(s) {
			omitted = append(omitted, fmt.Sprintf("only faults for what the suite in %s makes: the other plans go on from an apply step", stepLabel(i)))
		}
	}
	return omitted
}

// findable reports whether a step can name o's namespace in every run.
func (l *reference) findable(t *trace, o *graph.Object) bool {
	namespace := t.world.Get(history.Ref{Kind: "Namespace", Name: o.Namespace})
	return namespace == nil || namespace.Foreign || l.name(t, o.Namespace) != ""
}

// webhookWasDown is for a test that does not try again, as a user would, when its own
// request comes while the operator restarts.
func webhookWasDown(f failure) string {
	crashed := slices.ContainsFunc(f.world.Faults, func(fault *activity.Fault) bool { return fault.Traits.Has(history.Kills) })
	for _, finding := range f.findings {
		said := strings.Join(append([]string{finding.Message}, finding.Explanation...), "\n")
		if !crashed || finding.Check != "suite" || !strings.Contains(said, "failed calling webhook") && !strings.Contains(said, "conversion webhook for") {
			return ""
		}
	}
	return "a request of the suite's own met the operator's webhook while that was down: " + f.findings[0].Message
}

// suiteSymptom goes by the test, since the names of its objects may be random.
func (t *trace) suiteSymptom(f reports.Finding) string {
	return words("suite", f.Reason, append(t.failedTests, "")[0])
}
