package explore

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

func TestFindsAKeptLabelFromACreationAlone(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a cluster")
	}
	t.Parallel()
	session := campaign.Open(t.Context(), campaign.Settings{Backend: "sim", Out: t.TempDir(), Repeat: 1})
	t.Cleanup(func() { assert.NoError(t, session.Close(t.Context())) })
	site := loadCase(t, "../../../../scenarios/explore/site.yaml", map[string]string{"habit": "keeps-removed-labels"})
	runs, exploration, err := Explore(t.Context(), session, []scenario.Case{site}, Options{
		Kinds: []Kind{Spec}, only: "more changes, then updated to its own spec", Found: func(reports.Run) {}, Progress: func(Progress) {},
	})
	require.NoError(t, err)
	require.NotNil(t, exploration, "%+v", runs)
	require.Len(t, exploration.Bugs, 1)
	bug := exploration.Bugs[0]
	assert.Equal(t, bug.Tries, bug.Failures)
	assert.Regexp(t, `created with spec.podLabels\S+, then`, bug.Run, "the batch is split down to one change")
	assert.Equal(t, 1, exploration.Played-len(slices.DeleteFunc(runs, func(r reports.Run) bool { return r.Verdict != reports.Pass })))

	text, err := os.ReadFile(session.Path(bug.Scenario))
	require.NoError(t, err)
	assert.Contains(t, string(text), "/spec/podLabels")
	fixed := session.Run(t.Context(), session.Jobs(loadCase(t, session.Path(bug.Scenario), map[string]string{"habit": "none"}))[0])
	assert.Equal(t, reports.Pass, fixed.Verdict, fixed.Message)
}
