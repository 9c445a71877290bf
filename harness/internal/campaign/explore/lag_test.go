package explore

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/judge/activity/activitytest"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

func TestOnlyTheWitnessSeesAnObservedGenerationThatIsBehind(t *testing.T) {
	s := activitytest.New("run", nil)
	op := s.Install("op", "run")
	op.Database("db", 1)
	op.Update("Database/db", "status: {observedGeneration: 1}")
	s.Set("Database/db", "spec: {size: 2}")
	trace, err := readTrace(s.All(), nil)
	require.NoError(t, err)
	lagWith := func(reason string) *scenario.Exception {
		return lagOf(failure{trace, []reports.Finding{{Check: converges, Object: "Database/db", Reason: reason}}, &resource{}})
	}
	assert.Nil(t, lagWith("ReconcileFailing"), "that is a bug of its own")
	lag := lagWith(graph.GenerationBehind)
	require.Equal(t, &scenario.Exception{Object: "Database", Field: "status.observedGeneration"}, lag)

	_, whole := fourChanges(t, forms[0])
	assert.Equal(t, []scenario.Exception{*lag}, whole.overlooking(lag).overlooking(lag).checks[converges].Except)
	witness := whole.asWitness()
	parts := witness.parts(witness.dividedAfter(outcome{}))
	assert.Equal(t, "enableIngress | pdb serviceType tolerations", fieldsOf(parts...))
	assert.Empty(t, parts[0].overlooking(lag).checks[converges].Except)
}
