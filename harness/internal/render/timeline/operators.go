package timeline

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/reports"
)

// operator has its reads apart, so that polling does not bury what it wrote.
type operator struct {
	name                string
	life, writes, reads *lane
	running             map[string]bool
}

type operators []*operator

func (all *operators) named(name string) *operator {
	if i := slices.IndexFunc(*all, func(o *operator) bool { return o.name == name }); i >= 0 {
		return (*all)[i]
	}
	newLane := func(name string, grain float64) *lane {
		return &lane{Lane: reports.Lane{Name: name, Operator: true}, limit: operatorMoments, grain: grain}
	}
	o := &operator{name, newLane("operator "+name, 0), newLane(name+" writes", 0), newLane(name+" reads", 0.05), map[string]bool{}}
	*all = append(*all, o)
	return o
}

func (all *operators) turn(at float64, turn *history.Operator) {
	o := all.named(turn.Name)
	moment := reports.Moment{At: at, Title: string(turn.Event)}
	switch turn.Event {
	case history.Started:
		o.running[turn.Instance] = true
		moment.Title = turn.Instance + " started"
	case history.Exited:
		delete(o.running, turn.Instance)
		moment.Title, moment.Trouble = fmt.Sprintf("%s exited with code %d", turn.Instance, turn.ExitCode), !turn.Stopped
	}
	if turn.Installer != "" {
		moment.Detail = append(moment.Detail, "installer: "+turn.Installer)
	}
	for _, ref := range turn.Objects {
		moment.Detail = append(moment.Detail, ref.String())
	}
	if len(o.running) > 0 {
		moment.State = reports.StateReady
	}
	o.life.add(moment)
}

func (all *operators) request(at float64, request *history.Request) {
	// Not finding an object, and losing a race for one, are an operator's daily life.
	routine := request.Code == http.StatusNotFound || request.Code == http.StatusConflict
	trouble := request.Fault != "" || request.Code == 0 || request.Code >= http.StatusBadRequest && !routine
	if !trouble && (request.Resource == "leases" || request.Resource == "events") {
		return
	}
	target := request.Path
	if request.Resource != "" {
		target = path.Join(request.Resource, request.Name, request.Subresource)
	}
	moment := reports.Moment{At: at, Title: fmt.Sprintf("%s %s → %d %s", request.Verb, target, request.Code, http.StatusText(request.Code)), Trouble: trouble}
	if request.Code == 0 {
		moment.Title = fmt.Sprintf("%s %s → no answer", request.Verb, target)
	}
	note := func(label, value string) {
		if value != "" {
			moment.Detail = append(moment.Detail, label+": "+value)
		}
	}
	note("message", request.Message)
	note("fault", request.Fault)

	o := all.named(request.Operator)
	if request.Verb == "get" || request.Verb == "list" || request.Verb == "watch" {
		o.reads.add(moment)
		return
	}
	if request.DryRun {
		moment.Title += " (dry run)"
	}
	note("namespace", request.Namespace)
	note("from", request.Instance)
	note("resourceVersion", request.ResourceVersion)
	note("took", request.Took.Round(100*time.Microsecond).String())
	o.writes.add(moment)
}

func (all *operators) addTo(timeline *reports.Timeline) {
	for _, o := range *all {
		for _, lane := range []*lane{o.life, o.writes, o.reads} {
			if len(lane.Moments) > 0 {
				timeline.Lanes = append(timeline.Lanes, lane.Lane)
			}
		}
	}
}
