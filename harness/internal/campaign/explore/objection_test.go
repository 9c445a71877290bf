package explore

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity/activitytest"
)

func TestASpecThatTheOperatorDisregardsHasTestedNothing(t *testing.T) {
	type script = *activitytest.Script
	type operator = activitytest.Operator
	traceOf := func(namespace string, happen func(script, operator)) *trace {
		s := activitytest.New(namespace, nil)
		op := s.Install("op", "run")
		op.Database("db", 1)
		op.Update("Database/db", "status: {note: backups are not supported in "+namespace+"}")
		happen(s, op)
		s.Record(history.Record{Step: &history.Step{Verb: "settle", Phase: history.Passed}})
		trace, err := readTrace(s.All(), nil)
		require.NoError(t, err)
		return trace
	}
	db := &resource{trace: traceOf("clean", func(script, operator) {})}
	for want, happen := range map[string]func(script, operator){
		"": func(_ script, op operator) { op.Log(`{"level":"error","msg":"the pods of db are not ready"}`) },
		"Database/db refuses: InvalidSpec: idle needs an autoscaler": func(s script, _ operator) {
			s.Warn("Database/db", "InvalidSpec", "idle needs an autoscaler")
		},
		"Database/db refuses: the spec of db is invalid": func(_ script, op operator) {
			op.Log(`{"level":"error","msg":"the spec of db is invalid"}`)
		},
		"the operator has done nothing for Database/next": func(s script, _ operator) { s.Add("Database/next") },
	} {
		run := traceOf("planned", happen)
		assert.Equal(t, want, db.news(run, run.objected))
	}
}
