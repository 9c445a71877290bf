package check_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/check"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/reports"
)

// suite runs what some tests do to Database/db as a suite step, and then ends the run.
func suite(do func(*run), phase history.StepPhase, tests ...history.Test) (*run, check.Outcome) {
	r := bare(nil)
	r.op.Ask("watch", "Database")
	r.Step("suite", "tests")
	step := *r.Records[len(r.Records)-1].Step
	do(r)
	for _, test := range tests {
		r.Record(history.Record{Test: &test})
	}
	step.Phase, step.Message = phase, "exit status 1"
	r.Record(history.Record{Step: &step})
	r.Step("settle", "last")
	r.settle(0, nil)
	r.Mark(history.Teardown)
	return r, r.judged().Outcome()
}

func (r *run) startBroken() {
	r.op.Database("db", 1)
	r.Set("Pod/db-0", `{status: {phase: Pending, containerStatuses: [{name: db, image: nope, state: {waiting: {reason: ImagePullBackOff}}}]}}`)
	r.Wait(10 * second)
}

func (r *run) cleanUp() {
	for _, object := range []string{db, set, "Pod/db-0"} {
		r.Remove(object)
	}
}

func TestAFailedTestIsExplainedAsItsResourceWasBeforeItWent(t *testing.T) {
	r, outcome := suite(func(r *run) { r.startBroken(); r.cleanUp() }, history.Failed,
		history.Test{Name: "starts", Failed: true, Details: []string{"readyReplicas is 0"}, Namespaces: []string{"ns"}}, history.Test{Name: "other"})
	require.Equal(t, []string{"suite ImagePull Database/db"}, r.found())
	assert.Equal(t, "test starts failed: readyReplicas is 0", outcome.Findings[0].Message)
	assert.Equal(t, []reports.Verdict{reports.Fail, reports.Pass}, []reports.Verdict{outcome.Tests[0].Verdict, outcome.Tests[1].Verdict})
}

func TestASuiteMayBreakThingsOnPurpose(t *testing.T) {
	for _, do := range []func(*run){(*run).startBroken, func(r *run) { r.startBroken(); r.cleanUp() }} {
		r, outcome := suite(do, history.Passed)
		assert.Empty(t, r.found())
		assert.Empty(t, outcome.Doubts)
	}
}

func TestALoopIsFoundAlthoughTheSuiteDeletesItsResource(t *testing.T) {
	r, _ := suite(func(r *run) {
		r.op.Database("db", 1)
		r.Every(50*time.Millisecond, 20*second, func(n int) { r.op.Update(set, fmt.Sprintf(`{metadata: {annotations: {flip: "%d"}}}`, n%2)) })
		r.cleanUp()
	}, history.Passed)
	assert.Equal(t, []string{"quiesces HotLoop StatefulSet/db"}, r.found())
}

func TestASuiteThatDidNothingShowsNothing(t *testing.T) {
	for _, phase := range []history.StepPhase{history.Passed, history.Failed} {
		r, outcome := suite(func(*run) {}, phase)
		assert.Empty(t, r.found())
		assert.Len(t, outcome.Doubts, 1)
	}
}

func TestATestThatAStubAnsweredIsMarked(t *testing.T) {
	_, outcome := suite(func(r *run) {
		r.op.Database("db", 1)
		r.Warn("Pod/db-0", kube.StubCannotAnswer, "the stub has no answer to psql")
	}, history.Passed, history.Test{Name: "queries", Namespaces: []string{"ns"}}, history.Test{Name: "elsewhere", Namespaces: []string{"other"}})
	assert.Equal(t, []string{"the stub has no answer to psql", ""}, []string{outcome.Tests[0].Stubbed, outcome.Tests[1].Stubbed})
}

func TestATestThatFailedOnAStubIsNoFinding(t *testing.T) {
	r, outcome := suite(func(r *run) {
		r.op.Database("db", 1)
		r.Warn("Pod/db-0", kube.StubCannotAnswer, "the stub has no answer to env")
	}, history.Failed, history.Test{Name: "queries", Failed: true, Namespaces: []string{"ns"}})
	assert.Empty(t, r.found())
	assert.Len(t, outcome.Doubts, 1)
}

func TestATestWhoseOwnWriteTimedOutBlamesOnlyAWebhook(t *testing.T) {
	for resource, findings := range map[string]int{"databases": 1, "configmaps": 0} {
		said := `Post "https://127.0.0.1:6443/apis/example.com/v1/namespaces/ns/` + resource + `?fieldValidation=Strict": context deadline exceeded`
		r, outcome := suite(func(r *run) {
			r.op.Database("db", 1)
			r.Add("ValidatingWebhookConfiguration/op", "webhooks: [{clientConfig: {service: {name: op}}, rules: [{resources: [databases]}]}]")
		}, history.Failed, history.Test{Name: "creates", Failed: true, Details: []string{said}})
		assert.Len(t, r.found(), findings, resource)
		assert.Len(t, outcome.Doubts, 1-findings, resource)
	}
}
