package check_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/history"
)

func (r *run) trace(heading, exception string) {
	for _, line := range []string{heading, "Traceback (most recent call last):", `  File "op.py", line 9, in reconcile`, "    raise error", exception} {
		r.op.Log(line)
	}
}

func TestStackTraceIsQuotedWithItsException(t *testing.T) {
	for heading, want := range map[string]string{
		"error reconciling db": "error reconciling db: ValueError: bad size",
		"pass 7":               "ValueError: bad size",
	} {
		r := healthy(nil)
		r.Set(db, "spec: {size: 3}")
		r.settle(second, func(int) { r.trace(heading, "ValueError: bad size") })
		assert.Equal(t, []string{"converges ReconcileFailing Database/db"}, r.found())
		assert.Contains(t, words(r.finding(t, "converges")), want)
	}
}

func TestCrashLoopIsNotSilence(t *testing.T) {
	r := healthy(nil)
	r.Set(db, "spec: {size: 3}")
	r.settle(4*second, func(int) { r.op.Exit(1, false); r.op.Start(); r.op.Ask("watch", "Database") })
	stuck := r.finding(t, "converges")
	assert.Equal(t, "Crashes", stuck.Reason)
	assert.Equal(t, r.finding(t, "no-crash").Cause, stuck.Cause)
}

func TestOperatorThatCannotStartHasOneCause(t *testing.T) {
	r := bare(nil)
	r.op.Exit(2, false)
	r.settle(4*second, func(int) { r.op.Start(); r.op.Exit(2, false) })
	assert.Equal(t, r.finding(t, "no-crash").Cause, r.finding(t, "converges").Cause)
}

func TestDenialIsTheCauseOnlyForItsOwnResource(t *testing.T) {
	r := healthy(nil)
	for _, name := range []string{"other", "third"} {
		r.op.Database(name, 1)
		r.Set("Database/"+name, "spec: {size: 2}")
	}
	r.Set(db, "spec: {size: 3}")
	r.settle(second, func(int) {
		r.op.Refused("get", "Secret/other-auth", http.StatusForbidden, "no")
		r.op.Refused("get", "Secret/third-auth", http.StatusForbidden, "no")
	})
	assert.Equal(t, []string{
		"converges OperatorSilent Database/db", "converges Forbidden Database/other", "converges Forbidden Database/third",
	}, r.found())
}

func TestOneHangIsTheCauseOfAllThatWaitBehindIt(t *testing.T) {
	r := healthy(nil)
	r.op.Database("other", 1)
	r.Set(db, "spec: {size: 3}")
	r.op.Ask("get", set)
	r.Set("Database/other", "spec: {size: 2}")
	r.settle(0, nil)
	findings := r.judged().Findings()
	require.Len(t, findings, 2)
	assert.Equal(t, findings[0].Cause, findings[1].Cause)
	assert.Contains(t, words(findings[1]), "when it came to Database/db")
}

func TestHangShowsWhenOnlyOtherResourcesAreRevisited(t *testing.T) {
	r := healthy(nil)
	r.op.Database("other", 1)
	r.op.Ask("get", set)
	r.op.Ask("get", "PersistentVolumeClaim/data-db-0")
	r.Every(timeout/2, timeout, func(int) { r.op.Ask("get", "StatefulSet/other") })
	r.Fail("expect", "new image", "Pod/db-0")
	assert.Equal(t, []string{"expect OperatorSilent Pod/db-0"}, r.found())
	assert.Contains(t, words(r.finding(t, "expect")), "came back to Database/other")
}

func TestHungPollerIsQuotedWithItsLastRequest(t *testing.T) {
	r := bare(nil)
	r.Add(db)
	r.op.Ask("list", "Database")
	r.op.Refused("get", "ConfigMap/db-tuning", http.StatusNotFound, "not found")
	r.Wait(timeout)
	r.Mark(history.Deadline)
	hung := r.finding(t, "converges")
	assert.Contains(t, words(hung), "to get ConfigMap/db-tuning")
	assert.Contains(t, hung.Related, db)
}
