package timeline

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/reports"
)

// run yields records a second apart, and then end unless it is nil.
func executed(end error, records ...history.Record) iter.Seq2[history.Record, error] {
	return func(yield func(history.Record, error) bool) {
		for i, record := range records {
			record.At = time.Duration(i) * time.Second
			if !yield(record, nil) {
				return
			}
		}
		if end != nil {
			yield(history.Record{}, end)
		}
	}
}

func change(t *testing.T, what history.ChangeType, kind, name, fields string) history.Record {
	t.Helper()
	obj := &unstructured.Unstructured{}
	require.NoError(t, obj.UnmarshalJSON(fmt.Appendf(nil, `{"apiVersion": "v1", "kind": %q, "metadata": {"name": %q, "uid": %[2]q}, %s}`, kind, name, fields)))
	return history.Record{Change: &history.Change{Type: what, Object: obj}}
}

func TestObjectLaneShowsWhatChanged(t *testing.T) {
	const scheduled = `{"type": "PodScheduled", "status": "True"}`
	timeline, err := Of(executed(nil,
		change(t, history.Existed, "ConfigMap", "untouched", `"data": {}`),
		change(t, history.Added, "Pod", "db-0", `"status": {"phase": "Running", "conditions": [`+scheduled+`, {"type": "Ready", "status": "False"}]}`),
		change(t, history.Added, "Event", "e", `"type": "Warning", "reason": "Unhealthy", "message": "probe", "involvedObject": {"kind": "Pod", "name": "db-0"}`),
		change(t, history.Modified, "Pod", "db-0", `"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}, `+scheduled+`]}`),
		change(t, history.Deleted, "Pod", "db-0", `"status": {}`),
	))
	require.NoError(t, err)
	require.Len(t, timeline.Lanes, 1)
	assert.Equal(t, []reports.Moment{
		{At: 2, Title: "warning: Unhealthy", Detail: []string{"probe"}, Trouble: true, State: reports.StateUnready},
		{At: 3, Title: "changed: Ready", State: reports.StateReady, Detail: []string{
			`- status.conditions[Ready].status: "False"`, `+ status.conditions[Ready].status: "True"`,
		}},
		{At: 4, Title: "deleted"},
	}, timeline.Lanes[0].Moments[1:])
}

func TestSpansOfAHistoryThatBreaksOff(t *testing.T) {
	fault := func(name string, phase history.FaultPhase) history.Record {
		return history.Record{Fault: &history.Fault{Name: name, Kind: "crash", Phase: phase}}
	}
	timeline, err := Of(executed(io.ErrUnexpectedEOF,
		history.Record{Step: &history.Step{Verb: "always", Phase: history.Began}},
		history.Record{Step: &history.Step{Verb: "always", Phase: history.Passed}},
		fault("idle", history.Firing), fault("idle", history.Healed),
		fault("fired", history.Fired), fault("fired", history.Healed),
		history.Record{Step: &history.Step{Index: 1, Verb: "settle", Phase: history.Began}},
		history.Record{Step: &history.Step{Verb: "always", Phase: history.Failed, Message: "broke"}},
	))
	require.NoError(t, err)
	assert.Equal(t, []reports.Span{
		{Name: "always", To: 1, Failed: true, Detail: []string{"failed at 7.0s: broke"}}, {Name: "settle", From: 6, To: 7},
	}, timeline.Steps)
	assert.Equal(t, []reports.Span{
		{Name: "idle (never fired)", From: 2, To: 3, Detail: []string{"crash fault"}}, {Name: "fired", From: 4, To: 5, Detail: []string{"crash fault"}},
	}, timeline.Faults)
	assert.Len(t, timeline.Omitted, 1)

	_, err = Of(executed(errors.New("no history")))
	assert.EqualError(t, err, "no history")
}

func TestALongHistoryIsBoundedAndKeepsWhatMatters(t *testing.T) {
	const rounds = 3000
	var records []history.Record
	for i := range rounds {
		request := &history.Request{Operator: "op", Verb: "update", Resource: "configmaps", Name: fmt.Sprint(i), Code: 200}
		if i == 1234 {
			request.Code = 403
		}
		records = append(records,
			history.Record{Request: request},
			history.Record{Line: &history.Line{Operator: "op", Text: fmt.Sprint(i)}},
			change(t, history.Added, "ConfigMap", fmt.Sprint(i), `"data": {}`))
	}
	timeline, err := Of(executed(nil, records...), "ConfigMap/999")
	require.NoError(t, err)

	require.Len(t, timeline.Lanes, 1+objectLanes)
	assert.Equal(t, "ConfigMap/999", timeline.Lanes[1].Name)
	assert.LessOrEqual(t, len(timeline.Lanes[0].Moments), operatorMoments)
	requests, troubles := 0, []string{}
	for _, moment := range timeline.Lanes[0].Moments {
		requests += 1 + moment.More
		assert.LessOrEqual(t, len(moment.Detail), detailLines+1)
		if moment.Trouble {
			troubles = append(troubles, moment.Title)
		}
	}
	assert.Equal(t, rounds, requests)
	assert.Equal(t, []string{"update configmaps/1234 → 403 Forbidden"}, troubles)
	require.Len(t, timeline.Logs, logLines)
	assert.Equal(t, []string{"0", "2999"}, []string{timeline.Logs[0].Text, timeline.Logs[logLines-1].Text})
	assert.Len(t, timeline.Omitted, 2)
}
