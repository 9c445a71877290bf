package check_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity/activitytest"
	"github.com/seatrial/seatrial/harness/internal/judge/check"
	"github.com/seatrial/seatrial/reports"
)

const (
	timeout = activitytest.Timeout
	second  = time.Second
	db      = "Database/db"
	set     = "StatefulSet/db"
)

type checks = map[string]history.CheckConfig

// run is a history, and a judge that has seen it up to some record.
type run struct {
	*activitytest.Script
	op    activitytest.Operator
	judge *check.Judge
	seen  int
}

// bare has an operator that has started and made no request.
func bare(config checks) *run {
	r := &run{Script: activitytest.New("ns", config), judge: check.NewJudge()}
	r.op = r.Install("op", "run")
	return r
}

// healthy has a watching operator and Database/db with two pods, long at rest.
func healthy(config checks) *run {
	r := bare(config)
	r.op.Ask("watch", "Database")
	r.op.Database("db", 2)
	r.Wait(10 * second)
	r.Step("settle", "last")
	return r
}

func (r *run) judged() *check.Judge {
	for ; r.seen < len(r.Records); r.seen++ {
		r.judge.Observe(r.Records[r.seen])
	}
	return r.judge
}

func (r *run) why() string {
	_, why := r.judged().Rest(r.Now)
	return why
}

// settle waits as the runner does, while the operator does something at each
// period. It returns how long that took.
func (r *run) settle(period time.Duration, do func(n int)) time.Duration {
	const glance = 10 * time.Millisecond
	began, next, n := r.Now, r.Now+period, 0
	for r.Now < began+timeout {
		if r.Wait(glance); do != nil && r.Now >= next {
			n, next = n+1, next+period
			do(n)
		}
		if r.Now-began >= activitytest.Quiet && r.why() == "" && len(r.judge.Open(r.Now)) == 0 {
			r.Mark(history.Settled)
			return r.Now - began
		}
	}
	r.Mark(history.Deadline)
	return timeout
}

// found lists the findings as "check reason object".
func (r *run) found() []string {
	var found []string
	for _, f := range r.judged().Findings() {
		found = append(found, fmt.Sprintf("%s %s %s", f.Check, f.Reason, f.Object))
	}
	return found
}

func (r *run) finding(t *testing.T, name string) reports.Finding {
	t.Helper()
	for _, f := range r.judged().Findings() {
		if f.Check == name {
			return f
		}
	}
	require.Failf(t, "no such finding", "no %s among %q", name, r.found())
	return reports.Finding{}
}

func (r *run) breakPod(fields ...string) {
	r.Set("Pod/db-1", fields...)
	r.Set(set, "status: {readyReplicas: 1}")
}

const unreadyPod = `status: {conditions: [{type: Ready, status: "False"}]}`

func TestFindingSaysWhereAndWhen(t *testing.T) {
	r := healthy(nil)
	r.breakPod(unreadyPod)
	stalled := r.Now
	r.settle(0, nil)

	converges, truthful := r.finding(t, "converges"), r.finding(t, "truthful-status")
	assert.Equal(t, "last", converges.Step)
	assert.Equal(t, reports.SeverityFail, converges.Severity)
	assert.InDelta(t, r.Now.Seconds(), converges.At, 0.01)
	assert.InDelta(t, stalled.Seconds(), converges.Stalled, 0.01)
	assert.Equal(t, converges.Cause, truthful.Cause)
	assert.Contains(t, converges.Related, "Pod/db-1")
}

func TestFindingsAreTheSameOffline(t *testing.T) {
	r := healthy(nil)
	r.breakPod(unreadyPod)
	r.op.Log("panic: boom")
	r.settle(0, nil)
	offline := &run{Script: r.Script, judge: check.NewJudge()}
	require.Len(t, r.found(), 3)
	assert.Equal(t, r.judge.Findings(), offline.judged().Findings())
}

func TestLevels(t *testing.T) {
	r := healthy(checks{"converges": {Level: "warn"}, "truthful-status": {Level: "ignore"}})
	r.breakPod(unreadyPod)
	assert.Less(t, r.settle(0, nil), 2*second)
	assert.Equal(t, []string{"converges PodNotReady Database/db"}, r.found())
	assert.Equal(t, reports.SeverityWarn, r.finding(t, "converges").Severity)
}

func TestExceptionsCoverWhatIsUnderAnObject(t *testing.T) {
	for pattern, findings := range map[string]int{"sts/d*": 0, "Database": 0, "StatefulSet/other": 1} {
		r := healthy(checks{"converges": {Except: []history.Exception{{Object: pattern}}}, "truthful-status": {Level: "ignore"}})
		r.breakPod(unreadyPod)
		r.settle(0, nil)
		assert.Len(t, r.found(), findings, pattern)
	}
}

func TestExcusedFindingsStayExcused(t *testing.T) {
	r := healthy(nil)
	r.breakPod(unreadyPod)
	r.op.Log("panic: boom")
	r.Wait(second)
	require.Len(t, r.judged().Explained(r.Now), 2)
	r.Mark(history.Excused, history.FindingPattern{Check: "converges", Reason: "PodNotReady"}, history.FindingPattern{Check: "truthful-status", Object: "Pod/db-1"}, history.FindingPattern{Check: "no-crash"})
	r.Set("Pod/db-1", "status: {containerStatuses: [{name: c, state: {waiting: {reason: CrashLoopBackOff}}}]}")
	assert.Less(t, r.settle(0, nil), 2*second)
	assert.Empty(t, r.found())

	r.op.Database("other", 1)
	r.Set("Database/other", "spec: {size: 2}")
	r.settle(0, nil)
	assert.Equal(t, []string{"converges OperatorSilent Database/other"}, r.found())
}

func TestDeadlineNeverPassesInSilence(t *testing.T) {
	r := healthy(nil)
	r.Add("ConfigMap/late")
	r.Mark(history.Deadline)
	assert.Equal(t, []string{"settle NotAtRest ConfigMap/late"}, r.found())
}

func TestFailedStepOverAHealthyResourceKeepsItsReason(t *testing.T) {
	r := healthy(nil)
	r.Wait(timeout)
	r.Fail("expect", "three pods", set)
	r.Mark(history.Deadline)
	assert.Equal(t, []string{"expect Mismatch StatefulSet/db"}, r.found())
	assert.Equal(t, "three pods", r.finding(t, "expect").Step)
	assert.Equal(t, "expected 1, found 0", r.finding(t, "expect").Explanation[0])
}

func TestMatches(t *testing.T) {
	finding := reports.Finding{Check: "converges", Reason: "NoAddress", Step: "grow", Object: db, Related: []string{"Service/db-3"}}
	for want, matches := range map[history.FindingPattern]bool{
		{}: true, {Check: "converges", Step: "grow", Reason: "NoAddress", Object: db}: true, {Object: "svc/db-*"}: true,
		{Check: "quiesces"}: false, {Step: "other"}: false, {Reason: "NotReady"}: false, {Object: "Database/other"}: false,
	} {
		assert.Equal(t, matches, check.Matches(want, finding), "%+v", want)
	}
}

func TestBypassed(t *testing.T) {
	r := bare(nil)
	r.settle(0, nil)
	assert.Equal(t, []string{"op"}, r.judged().Bypassed())
	assert.Empty(t, healthy(nil).judged().Bypassed())
}

func TestCostCountsOnlyWritesThatChangeSomething(t *testing.T) {
	r := healthy(nil)
	r.op.Ask("update", set)
	r.op.Create("Lease/op")
	r.op.Exit(1, false)
	cost := r.judged().Cost()
	assert.Equal(t, 2, cost.Writes)
	assert.Equal(t, 1, cost.Restarts)
	assert.InDelta(t, 0.01, cost.ConvergeSeconds, 0.01)
}

// BenchmarkTenTimesTheHistory reports how many times as long it takes to judge
// ten times as many stuck resources and requests.
func BenchmarkTenTimesTheHistory(b *testing.B) {
	flood := func(resources int) []history.Record {
		r := bare(nil)
		r.op.Ask("watch", "Database")
		for i := range resources {
			name := fmt.Sprint("db", i)
			r.op.Database(name, 5)
			r.Set("Pod/"+name+"-0", unreadyPod)
			for n := range 100 {
				r.op.Ask("get", "StatefulSet/"+name)
				r.op.Update("Database/"+name, fmt.Sprintf("status: {passes: %d}", n))
				r.op.Log("error: waiting for " + name)
			}
		}
		r.Mark(history.Deadline)
		return r.Records
	}
	judge := func(records []history.Record) time.Duration {
		began, judge := time.Now(), check.NewJudge()
		for i, record := range records {
			if judge.Observe(record); i%10 == 0 {
				judge.Rest(record.At)
			}
		}
		require.NotEmpty(b, judge.Findings())
		return time.Since(began)
	}
	small, large := flood(20), flood(200)
	var once, tenfold time.Duration
	for b.Loop() {
		once, tenfold = once+judge(small), tenfold+judge(large)
	}
	b.ReportMetric(float64(tenfold)/float64(once), "times")
}

func TestAnObjectFirstSeenAfterAnUpdateIsNotTheOperators(t *testing.T) {
	for _, requestFirst := range []bool{false, true} {
		r := healthy(nil)
		r.Add("Database/backup", "metadata: {labels: {of: db}}")
		r.op.Ask("update", "Database/backup").Took = time.Second
		if requestFirst {
			r.Swap()
		}
		judge := check.NewJudge()
		for record := range r.All() {
			judge.Observe(record)
		}
		assert.Contains(t, judge.Resources(), r.Ref("Database/backup"))
	}
}

// BenchmarkLongLogLines judges lines of 6 kB beside lines of 60 bytes. An operator
// waits while its log is read, so a line that tells of no trouble must cost little.
func BenchmarkLongLogLines(b *testing.B) {
	judge := func(words int) time.Duration {
		r := bare(nil)
		for range 1000 {
			r.op.Log(strings.Repeat("noise ", words))
		}
		began := time.Now()
		require.Empty(b, r.judged().Findings())
		return time.Since(began)
	}
	var short, long time.Duration
	for b.Loop() {
		short, long = short+judge(10), long+judge(1000)
	}
	b.ReportMetric(float64(long)/float64(short), "long/short")
}
