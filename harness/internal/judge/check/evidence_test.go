package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity/activitytest"
	"github.com/seatrial/seatrial/harness/internal/judge/explain"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/reports"
)

// doubts ends the run, and lists why it is inconclusive.
func (r *run) doubts() []string {
	r.Mark(history.Teardown)
	var doubts []string
	for _, f := range r.judged().Outcome().Doubts {
		doubts = append(doubts, f.Reason+" "+f.Object)
	}
	return doubts
}

// define adds the kind Profile, with or without a place for a status.
func (r *run) define(schema string) {
	r.Add("CustomResourceDefinition/profiles.example.com",
		"spec: {group: example.com, names: {kind: Profile, plural: profiles}, versions: [{name: v1, schema: {openAPIV3Schema: "+schema+"}}]}")
}

func TestAPassNeedsEvidence(t *testing.T) {
	const withStatus, profile = "{properties: {status: {properties: {id: {}}}}}", "Profile/fast"
	watched := func(r *run, schema string) { r.define(schema); r.op.Ask("watch", "Profile"); r.Add(profile) }
	none := only("NoEvidence " + profile)
	for name, c := range (verdicts{
		"nothing happens":        {func(r *run) { watched(r, withStatus) }, none},
		"its kind is turned off": {func(r *run) { r.define("{type: object}"); r.Add(profile) }, none},
		"only an acknowledgement": {func(r *run) {
			watched(r, withStatus)
			r.op.Update(profile, "{metadata: {finalizers: [a]}, status: {observedGeneration: 1}}")
		}, none},
		"only a word that is not known": {func(r *run) { watched(r, withStatus); r.op.Update(profile, "status: {phase: Baking}") }, none},
		"only remarks": {func(r *run) {
			watched(r, withStatus)
			r.op.Update(profile, `status: {message: seen, readyReplicas: 0, conditions: [{type: Initialized, status: "True"}]}`)
		}, none},
		"a status": {func(r *run) { watched(r, withStatus); r.op.Update(profile, "status: {id: a}") }, nil},
		"a child":  {func(r *run) { watched(r, withStatus); r.op.Create("ConfigMap/c", r.OwnedBy(profile)) }, nil},
		"a child that is seen before it": {func(r *run) {
			r.define(withStatus)
			r.op.Ask("watch", "Profile")
			r.Add(profile)
			added := r.Records[len(r.Records)-1]
			r.Records = r.Records[:len(r.Records)-1]
			r.op.Create("ConfigMap/c", r.OwnedBy(profile))
			r.Record(added)
		}, nil},
		"a line in a shared object": {func(r *run) { watched(r, withStatus); r.op.Create("ConfigMap/all", "data: {list: fast}") }, nil},
		"another resource names it": {func(r *run) { watched(r, withStatus); r.Set(db, "spec: {profile: fast}") }, nil},
		"its value shows in another's child": {func(r *run) {
			watched(r, withStatus)
			r.Set(profile, "spec: {logLevel: debug}")
			r.op.Update(set, "spec: {env: [{name: LOG_LEVEL, value: debug}]}")
		}, nil},
		"its kind has no status": {func(r *run) { watched(r, "{type: object}") }, nil},
		"the scenario's rule holds": {func(r *run) {
			watched(r, withStatus)
			r.Records[len(r.Records)-1].Change.Ready = &history.Readiness{Rule: "true", Holds: true}
		}, nil},
	}) {
		t.Run(name, func(t *testing.T) {
			r := healthy(nil)
			c.happen(r)
			assert.Equal(t, c.want, r.doubts())
		})
	}
}

func TestAPassSaysWhatItRestsOn(t *testing.T) {
	r := healthy(nil)
	require.Empty(t, r.doubts())
	outcome := r.judged().Outcome()
	assert.Equal(t, []reports.Evidence{{Object: db, Why: "is Ready, and has had 5 objects made for it"}}, outcome.Evidence)
	assert.Equal(t, []string{"single-writer", "follows-spec", "idempotent", "single-installer"}, outcome.Unjudged)
}

func TestTheScenariosRuleReplacesTheConventions(t *testing.T) {
	rule := func(status string, holds bool) func(*run) {
		return func(r *run) {
			r.Set(db, status)
			r.Records[len(r.Records)-1].Change.Ready = &history.Readiness{Rule: "self.status.mode == 'on'", Holds: holds}
		}
	}
	verdicts{
		"it holds":    {rule(unreadyPod, true), nil},
		"it does not": {rule("status: {mode: none}", false), only("converges NotReady Database/db")},
	}.execute(t, nil, settle)
}

func (r *run) expect(object string) {
	r.Step("expect", "")
	state := history.Revision{UID: r.UID(object), ResourceVersion: r.Version(object)}
	r.Record(history.Record{Step: &history.Step{Phase: history.Passed, Traits: history.Traits{history.Reads}, Expected: []history.Revision{state}}})
}

func TestAnExpectedStateIsNoFinding(t *testing.T) {
	const failed = `status: {phase: Failed, message: no Secret named key, conditions: null}`
	expected := func(r *run) { r.op.Update(db, failed); r.expect(db) }
	finding := only("converges NotReady Database/db")
	verdicts{
		"unexpected":            {func(r *run) { r.op.Update(db, failed) }, finding},
		"expected":              {expected, nil},
		"with what is under it": {func(r *run) { r.breakPod(unreadyPod); expected(r) }, nil},
		"then another state":    {func(r *run) { expected(r); r.op.Update(db, "status: {phase: Degraded}") }, finding},
		"then a new spec": {func(r *run) {
			expected(r)
			r.Set(db, "spec: {size: 2}")
			r.op.Update(db, "status: {observedGeneration: 2}")
		}, finding},
		"then what it lacked": {func(r *run) {
			expected(r)
			r.Record(history.Record{Step: &history.Step{Phase: history.Passed, Objects: []history.Ref{r.Ref("Secret/key")}}})
		}, finding},
		"then the fault ends": {func(r *run) { r.Fault("api", history.Fired); expected(r); r.Fault("api", history.Healed) }, finding},
		"suspended, and it says so": {func(r *run) {
			r.Set(db, "spec: {suspend: true}")
			r.op.Update(db, `status: {conditions: [{type: Ready, status: "False", reason: Suspended}]}`)
		}, nil},
	}.execute(t, nil, settle)
}

func TestErrorsThatKeepComing(t *testing.T) {
	logs := func(r *run) { r.op.Log(`level=error msg="Reconciler error" name=db err="no bucket"`) }
	warns := func(r *run) { r.Warn(db, "BackupFailed", "no bucket") }
	byName := func(r *run) {
		r.Add(fmt.Sprint("Event/at-", r.Now.Milliseconds()), "{type: Warning, message: no bucket, involvedObject: {kind: Database, name: db}}")
	}
	generation := 1
	touches := func(r *run) {
		generation++
		r.op.Update(set, fmt.Sprintf("{metadata: {generation: %d}, status: {observedGeneration: %d}}", generation, generation-1))
		logs(r)
		r.Set(set, fmt.Sprintf("status: {observedGeneration: %d}", generation))
	}
	for name, report := range map[string]func(*run){
		"in the log": logs, "as Events": warns, "as Events with no UID": byName, "from passes that each give a workload a new generation": touches,
	} {
		t.Run(name, func(t *testing.T) {
			r := healthy(nil)
			r.Every(second, 3*second, func(int) { report(r) })
			r.settle(second, func(int) { report(r) })
			assert.Equal(t, only("converges ReconcileFailing Database/db"), r.found())
			assert.Equal(t, "each reconcile of Database/db fails", r.finding(t, "converges").Headline)
			assert.Contains(t, strings.Join(r.finding(t, "converges").Facts, "\n"), "no bucket")

			r = healthy(nil)
			r.Every(second, 10*second, func(int) { report(r) })
			r.settle(0, nil)
			assert.Empty(t, r.found(), "errors that stop are fine")
		})
	}
}

func TestAStubIsNotHeldAgainstTheOperator(t *testing.T) {
	stubbed := func(r *run) {
		r.Set("Pod/db-0", "status: {podIP: 10.1.2.3}")
		r.Records[len(r.Records)-1].Change.Stubs = []string{"db:1"}
	}
	for name, c := range map[string]struct {
		sign func(*run)
		want string
	}{
		"the log has its address": {func(r *run) { r.op.Log(`level=error name=db err="dial tcp 10.1.2.3:6379: connection refused"`) }, "in Pod/db-0, the stub for db:1 gives no answer on port 6379"},
		"it reports a client": {func(r *run) {
			r.Warn("Pod/db-0", kube.StubCannotAnswer, "the stub for db:1 cannot speak the protocol of port 6379")
		}, "cannot speak the protocol of port 6379"},
	} {
		t.Run(name, func(t *testing.T) {
			r := healthy(nil)
			stubbed(r)
			r.op.Update(db, "status: {phase: Initializing, conditions: null}")
			r.settle(second, func(int) { c.sign(r) })
			assert.Empty(t, r.found())
			require.Equal(t, only("StubCannotAnswer Database/db"), r.doubts())
			facts := r.judged().Outcome().Doubts[0].Facts
			assert.Contains(t, strings.Join(facts, "\n"), c.want)
			assert.Contains(t, facts, explain.StubCure)
		})
	}
	r := healthy(nil)
	stubbed(r)
	r.Warn("Pod/db-0", kube.StubCannotAnswer, "the stub for db:1 has no answer to GET / on port 80")
	r.breakPod(unreadyPod)
	r.settle(0, nil)
	assert.Contains(t, r.found(), "converges PodNotReady Database/db", "a stub excuses no other trouble")
}

// An operator that waits for its first member says nothing, and its resource may have no status.
func TestChildrenAloneAreNoEvidenceWhileAStubIsNotUnderstood(t *testing.T) {
	for name, c := range map[string]struct {
		status, said string
		want         []string
	}{
		"no status":           {"status: {conditions: null}", "cannot speak the protocol of port 2379", only("StubCannotAnswer Database/db")},
		"it says Ready":       {activitytest.Ready, "cannot speak the protocol of port 2379", nil},
		"an empty 200 may do": {"status: {conditions: null}", "has no answer to POST /reload on port 80", nil},
	} {
		r := healthy(nil)
		r.op.Update(db, c.status)
		r.Every(second, 3*second, func(int) { r.Warn("Pod/db-0", kube.StubCannotAnswer, "the stub for db:1 "+c.said) })
		r.settle(0, nil)
		assert.Equal(t, c.want, r.doubts(), name)
	}
}

// A dashboard is sent to whichever server its operator picks, and names none.
func TestAStubOfAnotherResourceIsKnownByWhenItIsAsked(t *testing.T) {
	fails := func(r *run) {
		r.op.Log(`level=error msg="Reconciler error" name=board err="unexpected end of JSON input"`)
	}
	asks := func(r *run) {
		r.Warn("Pod/db-0", kube.StubCannotAnswer, "the stub for db:1 has no answer to GET / on port 80")
	}
	settled := func(each func(r *run, n int)) *run {
		r := healthy(nil)
		r.Add("Database/board", "spec: {size: 1}")
		r.op.Update("Database/board", activitytest.Ready)
		r.Every(second, 3*second, func(int) { fails(r) })
		r.settle(second, func(n int) { each(r, n) })
		return r
	}
	r := settled(func(r *run, _ int) { asks(r); fails(r) })
	assert.Empty(t, r.found())
	assert.Equal(t, only("StubCannotAnswer Database/board"), r.doubts())

	r = settled(func(r *run, n int) {
		if fails(r); n%3 == 0 {
			asks(r)
		}
	})
	assert.Equal(t, only("converges ReconcileFailing Database/board"), r.found(), "a poll that has nothing to do with it")
}

func TestASlowClusterIsNotHeldAgainstTheOperator(t *testing.T) {
	r := healthy(nil)
	require.NoError(t, r.judged().Overloaded(r.Now))
	r.Every(second, 20*second, func(int) { r.op.Ask("get", db).Took = 2 * second })
	assert.ErrorContains(t, r.judged().Overloaded(r.Now), "a request to the API server takes")
}
