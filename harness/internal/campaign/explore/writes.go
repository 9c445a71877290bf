package explore

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// target is the requests that a fault can tell apart, from a step on.
type target struct {
	step     int
	operator string
	scenario.Requests
}

// planWrites plans a crash after each write that changed something, and an
// error and a lost reply on it.
func planWrites(l *reference, t *trace) []plan {
	// Faults count requests in different ways, and titles count only those that changed something.
	type count struct{ sent, carriedOut, effective int }
	counts := map[target]count{}
	var plans []plan
	for _, w := range t.writes {
		at := target{w.step, w.Operator, scenario.Requests{Verb: w.Verb, Resource: strings.TrimSuffix(w.Resource+"/"+w.Subresource, "/")}}
		// A write with a name that varies is picked among all of its resource.
		for _, name := range slices.Compact([]string{"", l.name(t, w.Name)}) {
			at.Name = name
			n := counts[at]
			n.sent++
			if activity.Accepted(w.Request) {
				n.carriedOut++
			}
			if w.edit != nil {
				n.effective++
			}
			counts[at] = n
		}
		if w.edit == nil || !plannable(l.steps, w.step) {
			continue
		}
		n := counts[at]
		what := fmt.Sprintf("%s (%d) by %s in %s", words(at.Verb, at.Resource, at.Name), n.effective, at.operator, stepLabel(at.step))
		class := words(stepLabel(at.step), at.operator, at.Verb, at.Resource, family(at.Name), changedFields(w.edit))
		penalty, crash := 0, oddsCrash
		if w.Subresource == "status" {
			penalty = statusPenalty
		} else if w.Verb == "delete" {
			crash = oddsAfterDelete
		}
		add := func(kind string, odds int, fault func(scenario.Requests) scenario.Fault) {
			plans = append(plans, plan{
				title: kind + " " + what, class: kind + " " + class, odds: odds - penalty, covers: []string{words(kind, at.Verb, at.Resource)},
				apply: func(steps []scenario.Step, namespace string) []scenario.Step {
					requests := at.Requests
					requests.Name = inNamespace(requests.Name, namespace)
					return slices.Insert(steps, at.step, faultStep(fault(requests)))
				},
			})
		}
		add("crash after", crash, func(r scenario.Requests) scenario.Fault {
			return scenario.Fault{Crash: at.operator, When: &scenario.Trigger{Requests: r, Nth: n.carriedOut}}
		})
		add("lost reply to", oddsLostReply, func(r scenario.Requests) scenario.Fault {
			return scenario.Fault{Operator: at.operator, API: &scenario.APIFault{Requests: r, LoseReply: true, After: n.carriedOut - 1, Times: 1}}
		})
		add("error on", oddsError, func(r scenario.Requests) scenario.Fault {
			return scenario.Fault{Operator: at.operator, API: &scenario.APIFault{Requests: r, Status: http.StatusInternalServerError, After: n.sent - 1, Times: 1}}
		})
	}
	return plans
}

func changedFields(e *edit) string {
	if e.Type != history.Modified {
		return ""
	}
	var paths []string
	for _, change := range e.Fields {
		paths = append(paths, change.Path.Unkeyed().String())
	}
	return strings.Join(slices.Compact(paths), ",")
}
