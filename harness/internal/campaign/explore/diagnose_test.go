package explore

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity/activitytest"
	"github.com/seatrial/seatrial/harness/internal/judge/endstate"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

func TestASymptomDoesNotHangOnWhichQuickStepAnUpdateFallsIn(t *testing.T) {
	symptom := func(updatedIn int, path ...string) string {
		s := activitytest.New("run", nil)
		op := s.Install("op", "run")
		op.Database("db", 1)
		for step := 1; step <= 2; step++ {
			s.Record(history.Record{Step: &history.Step{Index: step, Verb: "apply", Phase: history.Began}})
			if s.Set("Database/db", "spec: {step: "+stepLabel(step)+"}"); step == updatedIn {
				op.Update("StatefulSet/db", "spec: {minReadySeconds: 7}")
			}
		}
		run, err := readTrace(s.All(), make([]scenario.Step, 3))
		require.NoError(t, err)
		return run.symptomOf(endstate.Difference{Finding: reports.Finding{Reason: "FieldDiffers", Object: "StatefulSet/db"}, Field: field.Of(path...), Extra: true})
	}
	const kept = "kept in StatefulSet/db"
	assert.Equal(t, kept, symptom(1, "spec", "minReadySeconds"))
	assert.Equal(t, kept, symptom(2, "spec", "minReadySeconds"))
	assert.Equal(t, "not updated StatefulSet/db", symptom(0, "spec", "minReadySeconds"))
	assert.Equal(t, kept, symptom(0, "spec", "template", "metadata", "labels", "team"), "a merge leaves nothing to update")
}
