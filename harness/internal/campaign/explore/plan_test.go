package explore

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity/activitytest"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

func resizeSteps() []scenario.Step {
	return []scenario.Step{
		{Install: &scenario.Install{Name: "op"}},
		{Apply: &scenario.Apply{Path: "db.yaml"}},
		{Expect: &scenario.Expect{Within: time.Second}},
		{Patch: &scenario.Patch{}},
	}
}

// learnResize learns from runs in which an operator makes some children, and then replaces a set.
func learnResize(t *testing.T, cached bool) *reference {
	t.Helper()
	var traces []*trace
	for n := range referenceRuns {
		s := activitytest.New(fmt.Sprintf("run-%d", n), nil)
		begin := func(index int) { s.Record(history.Record{Step: &history.Step{Index: index, Phase: history.Began}}) }
		begin(0)
		op := s.Install("op", "run")
		op.Ask("watch", "StatefulSet").Cached = cached
		op.Create("ConfigMap/at-start")
		begin(1)
		s.Add("Database/db")
		owned := s.OwnedBy("Database/db")
		for i := range 4 {
			op.Create(fmt.Sprintf("Service/db-%d", i), owned)
		}
		op.Create("Secret/db", owned)
		op.Create("PersistentVolumeClaim/data", owned)
		op.Create(fmt.Sprintf("ConfigMap/random%d", n), owned)
		op.Create("ConfigMap/db", owned, "data: {size: small}")
		op.Create("StatefulSet/db", owned, activitytest.Replicas(1, 1))
		s.Wait(time.Second)
		op.Ask("update", "StatefulSet/db") // changes nothing
		begin(2)
		begin(3)
		s.Set("Database/db", "spec: {size: 2}")
		op.Ask("update", "ConfigMap/db") // changes nothing
		op.Update("ConfigMap/db", "data: {size: large}")
		op.Delete("StatefulSet/db")
		op.Create("StatefulSet/db", owned, activitytest.Replicas(1, 1))
		trace, err := readTrace(s.All(), resizeSteps())
		require.NoError(t, err)
		traces = append(traces, trace)
	}
	return newReference(resizeSteps(), traces)
}

func titles(plans []plan, prefix string) []string {
	var titles []string
	for _, p := range plans {
		if strings.HasPrefix(p.title, prefix) {
			titles = append(titles, p.title)
		}
	}
	return titles
}

// edited is the scenario under the plan with that title.
func edited(t *testing.T, plans []plan, title string) []scenario.Step {
	t.Helper()
	i := slices.IndexFunc(plans, func(p plan) bool { return p.title == title })
	require.GreaterOrEqual(t, i, 0, "no plan %q among %q", title, titles(plans, ""))
	s := &scenario.Scenario{Steps: resizeSteps(), Timeout: time.Minute, Vars: scenario.Vars{"namespace": "here"}}
	plans[i].edit(s)
	return s.Steps
}

func TestEachWriteThatChangesSomethingIsPlannedFor(t *testing.T) {
	kept, dropped := learnResize(t, false).plans(1)
	assert.ElementsMatch(t, []string{
		"crash after create services db-0 (1) by op in step 2",
		"crash after create services db-3 (1) by op in step 2",
		"crash after create secrets db (1) by op in step 2",
		"crash after create persistentvolumeclaims data (1) by op in step 2",
		"crash after create configmaps (1) by op in step 2",
		"crash after create configmaps db (1) by op in step 2",
		"crash after create statefulsets db (1) by op in step 2",
		"crash after update configmaps db (1) by op in step 4",
		"crash after delete statefulsets db (1) by op in step 4",
		"crash after create statefulsets db (1) by op in step 4",
	}, titles(kept, "crash"))
	assert.Len(t, titles(kept, "lost reply"), 10)
	assert.Len(t, titles(kept, "error"), 10)
	assert.Len(t, titles(dropped, "crash after create services"), 2, "the replicas between the first and the last")
	assert.Equal(t, "crash after delete statefulsets db (1) by op in step 4", kept[0].title)
}

func TestAPlanCountsRequestsAsItsFaultDoes(t *testing.T) {
	kept, _ := learnResize(t, false).plans(1)
	steps := edited(t, kept, "crash after update configmaps db (1) by op in step 4")
	assert.Equal(t, &scenario.Trigger{Requests: scenario.Requests{Verb: "update", Resource: "configmaps", Name: "db"}, Nth: 2}, steps[3].Fault.When)
	assert.True(t, steps[3].Disturbs)
	assert.Zero(t, steps[2].Expect.Within, "a recovery has all of timeout")
}

func TestDriftSparesPVCsSecretsAndGeneratedNames(t *testing.T) {
	kept, _ := learnResize(t, false).plans(1)
	assert.ElementsMatch(t, []string{
		"deletion of Service/db-0", "deletion of Service/db-3", "deletion of ConfigMap/db", "deletion of StatefulSet/db",
	}, titles(kept, "deletion of"))

	steps := edited(t, kept, "edit of ConfigMap/db in data.size")
	require.Len(t, steps, 6)
	assert.NotNil(t, steps[4].Settle)
	assert.Equal(t, scenario.Object{"data": map[string]any{"size": "small"}}, steps[5].Patch.Merge)
}

func TestOnlyAnOperatorThatReadsFromACacheGetsAnOldView(t *testing.T) {
	kept, _ := learnResize(t, false).plans(1)
	assert.Empty(t, titles(kept, "restart"))

	kept, _ = learnResize(t, true).plans(1)
	steps := edited(t, kept, "restart of op on the view before step 4")
	assert.Equal(t, steps[2].Name, steps[len(steps)-1].Fault.Stale.Since)
}

func TestAMissedStateOutlastsTheLastStep(t *testing.T) {
	kept, _ := learnResize(t, false).plans(1)
	steps := edited(t, kept, "passing states of statefulsets unseen by op in step 4")
	assert.Equal(t, "compact", steps[3].Fault.Watch.Action)
	assert.Equal(t, steps[3].Fault.Watch.Delay, steps[5].Settle.For)
}

func TestAMissedStateOutlastsTheExpectsBeforeASettle(t *testing.T) {
	reference := learnResize(t, false)
	kept, _ := reference.plans(1)
	i := slices.IndexFunc(kept, func(p plan) bool { return strings.HasPrefix(p.title, "passing states of statefulsets") })
	steps := kept[i].apply(append(resizeSteps(), scenario.Step{Expect: &scenario.Expect{}}, settleStep()), "here")
	assert.Equal(t, steps[3].Fault.Watch.Delay, steps[6].Settle.For)

	reference.steps[2] = scenario.Step{Uninstall: "op"}
	kept, _ = reference.plans(1)
	assert.Empty(t, titles(kept, "passing states"), "an operator that is gone misses nothing")
}

func TestShardsOfPlansAreDisjointAndComplete(t *testing.T) {
	kept, _ := learnResize(t, true).plans(1)
	var all []string
	for i := range 3 {
		e := explorer{Options: Options{Shard: &reports.Shard{Index: i, Count: 3}}}
		part := titles(slices.DeleteFunc(slices.Clone(kept), e.elsewhere), "")
		assert.NotEmpty(t, part)
		all = append(all, part...)
	}
	assert.ElementsMatch(t, titles(kept, ""), all)
}

func TestShrinkingKeepsWhatAFailureHangsOn(t *testing.T) {
	kept, _ := learnResize(t, false).plans(1)
	steps := append(edited(t, kept, "crash after delete statefulsets db (1) by op in step 4"), scenario.Step{Expect: &scenario.Expect{}})
	var verbs []string
	for i, s := range steps {
		if dispensable(steps, i) {
			verbs = append(verbs, fmt.Sprint(i, " ", s.Verb()))
		}
	}
	assert.Equal(t, []string{"1 apply", "5 expect"}, verbs)
}
