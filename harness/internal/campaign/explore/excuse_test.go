package explore

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity/activitytest"
	"github.com/seatrial/seatrial/reports"
)

func TestOnlyARefusalExcusesAFailedChange(t *testing.T) {
	type script = *activitytest.Script
	type operator = activitytest.Operator
	traceOf := func(happen func(script, operator)) *trace {
		s := activitytest.New("run", nil)
		op := s.Install("op", "run")
		op.Database("db", 1)
		op.Update("Database/db", "status: {note: backups are not supported}")
		happen(s, op)
		trace, err := readTrace(s.All(), nil)
		require.NoError(t, err)
		return trace
	}
	says := func(message string) func(script, operator) {
		return func(_ script, op operator) { op.Update("Database/db", "status: {message: "+message+"}") }
	}
	rejected := func(message string) func(script, operator) {
		return func(_ script, op operator) {
			op.Refused("update", "StatefulSet/db", http.StatusUnprocessableEntity, message)
		}
	}
	stuck := func(strategy string) func(script, operator) {
		return func(s script, _ operator) {
			s.Set("StatefulSet/db", "{spec: {updateStrategy: {type: "+strategy+"}}, status: {updateRevision: new}}")
			s.Set("Pod/db-0", "{metadata: {labels: {controller-revision-hash: old}}, status: {phase: Pending, conditions: []}}")
		}
	}
	clean := traceOf(func(script, operator) {})
	db := &resource{trace: clean, object: clean.world.Resources().Sorted()[0]}
	stillRefused := func(s script, op operator) {
		s.Record(history.Record{Step: &history.Step{Verb: "settle", Phase: history.Passed}})
		says("the selector is invalid")(s, op)
	}
	for name, c := range map[string]struct {
		happen func(script, operator)
		excuse string
	}{
		"silence":                    {func(script, operator) {}, ""},
		"an error":                   {says("the pods are not ready"), ""},
		"a conflict":                 {says("it cannot be fulfilled as the object has been modified"), ""},
		"a refusal":                  {says("the volume cannot shrink"), "Database/db refuses: the volume cannot shrink"},
		"its own write is invalid":   {says(`'Service "db" is invalid: spec.ports[1].name: Duplicate value'`), ""},
		"its own write is too late":  {says(`'Service "db" is invalid: spec.clusterIP: field is immutable'`), "Database/db refuses"},
		"a refusal of what has gone": {stillRefused, ""},
		"an immutable field":         {rejected("field is immutable"), "the API server refuses"},
		"a wrong value":              {rejected("port is required"), ""},
		"a forced rollback":          {stuck("RollingUpdate"), "Kubernetes does not replace Pod/db-0"},
		"a roll that is its own":     {stuck("OnDelete"), ""},
	} {
		excuse := firstOf(notReached, refusedGoingBack, refusedByKubernetes)(failure{traceOf(c.happen), []reports.Finding{{Check: "converges"}}, db})
		assert.Contains(t, excuse, c.excuse, name)
		assert.Equal(t, c.excuse == "", excuse == "", "%s: %s", name, excuse)
	}
}

func TestNothingIsOwedToAResourceThatHasRunToItsEnd(t *testing.T) {
	for pods, finished := range map[int]bool{0: true, 1: false} {
		s := activitytest.New("run", nil)
		op := s.Install("op", "run")
		s.Add("Database/db")
		op.Create("Service/db", s.OwnedBy("Database/db"))
		op.Create("Job/db", s.OwnedBy("Database/db"))
		s.Set("Job/db", `status: {conditions: [{type: Complete, status: "True"}]}`)
		for range pods {
			op.Create("Pod/db", s.OwnedBy("Database/db"), activitytest.RunningPod)
		}
		clean, err := readTrace(s.All(), nil)
		require.NoError(t, err)
		db := &resource{trace: clean, object: clean.world.Resources().Sorted()[0]}
		assert.Equal(t, finished, alreadyDone(failure{clean, []reports.Finding{{Check: "same-end-state"}}, db}) != "")
		assert.Equal(t, finished, len(planDrift(newReference(nil, []*trace{clean}), clean)) == 0)
	}
}

func TestATwinIsExcusedOnlyForWhatOneAloneCanHave(t *testing.T) {
	for message, excused := range map[string]bool{
		"provided port is already allocated":                 true,
		"Only one reference can have Controller set to true": false,
	} {
		s := activitytest.New("run", nil)
		op := s.Install("op", "run")
		op.Database("db", 1)
		op.Refused("update", "Service/db", http.StatusUnprocessableEntity, message)
		trace, err := readTrace(s.All(), nil)
		require.NoError(t, err)
		assert.Equal(t, excused, twinHindered(failure{trace: trace, findings: []reports.Finding{{Check: "converges"}}}) != "", message)
	}
}
