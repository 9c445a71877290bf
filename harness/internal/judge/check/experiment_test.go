package check_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity/activitytest"
)

// experiment does as the runner does once the steps are over. The operator
// reconciles at each resync and restart, and at each period. It returns the marks.
func (r *run) experiment(period time.Duration, reconcile func(restarts int)) (marks []history.MarkKind) {
	r.settle(0, nil)
	restarts := 0
	for deadline, next := r.Now+timeout, r.Now+period; ; r.Wait(50 * time.Millisecond) {
		if period > 0 && r.Now >= next {
			next += period
			reconcile(restarts)
		}
		atRest := r.why() == "" && len(r.judge.Open(r.Now)) == 0
		switch mark := r.judge.Experiment(r.Now, atRest && r.judge.Patience(r.Now) == 0); {
		case len(r.found()) > 0, mark.Kind == "" && atRest && (r.judge.Watching(r.Now) == 0 || r.Now > deadline):
			return marks
		case r.Now > deadline:
			r.Mark(history.Deadline)
			return marks
		case mark.Kind != "":
			r.Record(history.Record{Mark: &mark})
			if marks = append(marks, mark.Kind); mark.Kind == history.Restart {
				restarts, deadline = restarts+1, r.Now+timeout
				r.op.Exit(0, true)
				r.op.Start()
				r.op.Ask("watch", "Database")
			}
			r.Wait(100 * time.Millisecond)
			reconcile(restarts)
		}
	}
}

func TestAReconcileWithNothingToDo(t *testing.T) {
	template := func(r *run, value any) {
		r.op.Update(set, fmt.Sprintf("spec: {template: {metadata: {annotations: {a: x%v}}}}", value))
	}
	onRestart := func(do func(r *run, restarts int)) func(*run) {
		return func(r *run) {
			seen := 0
			r.experiment(0, func(restarts int) {
				if restarts > seen {
					do(r, restarts)
				}
				seen = restarts
			})
		}
	}
	rolls := only("idempotent PodsReplaced StatefulSet/db")
	verdicts{
		"it changes nothing": {func(r *run) {
			assert.Equal(t, []history.MarkKind{history.Resync, history.Restart}, r.experiment(0, func(int) {}))
		}, nil},
		"each restart rolls": {onRestart(func(r *run, n int) { template(r, n) }), rolls},
		"most restarts roll": {onRestart(func(r *run, n int) { template(r, (n+1)/2) }), rolls},
		"one restart reorders": {func(r *run) {
			template(r, " p q")
			onRestart(func(r *run, _ int) { template(r, " q p") })(r)
		}, rolls},
		"a password in a file": {func(r *run) {
			r.op.Create("ConfigMap/db", r.OwnedBy(db), "data: {conf: password=0}")
			onRestart(func(r *run, n int) { r.op.Update("ConfigMap/db", fmt.Sprintf("data: {conf: password=%d}", n)) })(r)
		}, only("idempotent CredentialReplaced ConfigMap/db")},
		"a late stage, once": {onRestart(func(r *run, _ int) { template(r, "late") }), nil},
		"time alone rolls": {func(r *run) {
			template(r, r.Now/(6*second))
			r.experiment(2*second, func(int) { template(r, r.Now/(6*second)) })
		}, rolls},
		"it deletes a pod": {onRestart(func(r *run, _ int) {
			r.op.Delete("Pod/db-0")
			r.Add("Pod/db-0", r.OwnedBy(set), activitytest.RunningPod)
		}), only("idempotent PodsReplaced Pod/db-0")},
		"each brings an error":    {func(r *run) { r.experiment(0, func(int) { r.op.Log(`level=error name=db err="no bucket"`) }) }, only("converges ReconcileFailing Database/db")},
		"one error at each start": {onRestart(func(r *run, _ int) { r.op.Log(`level=error name=db err="the cache is not synced"`) }), nil},
	}.execute(t, nil, func(*run) {})

	r := healthy(nil)
	r.op.Create("Secret/db", r.OwnedBy(db), "data: {password: digest-0}")
	onRestart(func(r *run, n int) { r.op.Update("Secret/db", fmt.Sprintf("data: {password: digest-%d}", n)) })(r)
	assert.Equal(t, only("idempotent CredentialReplaced Secret/db"), r.found())
	assert.NotContains(t, words(r.finding(t, "idempotent")), "digest-")
}

func TestALateStageOfASlowOperatorIsSeen(t *testing.T) {
	r := healthy(nil)
	r.Set(db, "spec: {size: 2}")
	r.Wait(2 * second)
	r.op.Update(db, "status: {observedGeneration: 2}")
	stage := r.Now + 4*second
	r.experiment(second/10, func(restarts int) {
		if restarts == 0 && r.Now >= stage && r.Now < stage+second/5 {
			r.op.Update(db, "status: {conditions: null, phase: Failed}")
		}
	})
	assert.Equal(t, only("converges NotReady Database/db"), r.found())
}

func TestWhatComesAgainOnlyAtLongIntervals(t *testing.T) {
	t.Run("a rejected write", func(t *testing.T) {
		r := healthy(nil)
		rejected := func(int) { r.op.Refused("update", set, http.StatusUnprocessableEntity, "field is immutable") }
		rejected(0)
		r.experiment(timeout/3, rejected)
		assert.Equal(t, only("accepted-writes WriteRejected StatefulSet/db"), r.found())
	})
	t.Run("a write every three seconds, however soon the pods are ready", func(t *testing.T) {
		r := healthy(nil)
		r.Step("patch", "turn it on")
		r.experiment(3*second, func(int) {
			r.op.Update(set, fmt.Sprintf("spec: {minReadySeconds: %d}", r.Now/second%7+r.Now/time.Millisecond%5*10))
		})
		require.Equal(t, only("quiesces HotLoop StatefulSet/db"), r.found())
		assert.Contains(t, r.finding(t, "quiesces").Facts, `it began after step "turn it on"`)
	})
}

func TestSpinning(t *testing.T) {
	for name, c := range map[string]struct {
		period time.Duration
		verb   string
	}{"writes": {50 * time.Millisecond, "update"}, "reads": {50 * time.Millisecond, "get"}} {
		t.Run(name, func(t *testing.T) {
			r := healthy(nil)
			r.settle(c.period, func(int) { r.op.Ask(c.verb, db) })
			assert.Equal(t, only("quiesces Spins Database/db"), r.found())
		})
	}
}

func TestAHeartbeatThatFeedsItself(t *testing.T) {
	for fed, want := range map[bool][]string{true: only("quiesces HotLoop Database/db"), false: nil} {
		r := healthy(nil)
		var last time.Duration
		beat := func(int) {
			muted := false
			for _, record := range r.Records {
				muted = record.Mark == nil && muted || record.Mark != nil && record.Mark.Kind == history.Mute
			}
			if r.Now-last >= 900*time.Millisecond && (!fed || !muted) {
				last = r.Now
				r.op.Update(db, fmt.Sprintf("status: {checked: %q}", r.stamp(time.RFC3339)))
			}
		}
		r.Every(second, 5*second, beat)
		assert.Contains(t, r.experiment(second, beat), history.Mute)
		assert.Equal(t, want, r.found())
	}
}

func TestWhatWasMadeForAResource(t *testing.T) {
	const twin = "Database/other"
	end := func(r *run, forTwin ...string) {
		r.Mark(history.Teardown)
		for _, object := range []string{db, set, "Pod/db-0", "Pod/db-1"} {
			r.Remove(object)
		}
		if resources, known := r.judged().Twins(); known && len(resources) > 0 {
			r.Record(history.Record{Mark: &history.Mark{Kind: history.Twin, Objects: []history.Ref{r.Ref(db), r.Ref(twin)}}})
			r.Add(twin)
			for _, object := range forTwin {
				r.op.Create(object)
			}
			r.op.Update(twin, activitytest.Ready)
			r.Remove(twin)
		}
		r.Mark(history.TornDown)
	}
	left := only("cleans-up LeftBehind Database/db")
	verdicts{
		"named after it":             {func(r *run) { r.op.Create("ClusterRole/ns-db-reader"); end(r, "ClusterRole/ns-other-reader") }, left},
		"with no sign of it":         {func(r *run) { r.op.Create("ClusterRole/x1"); end(r, "ClusterRole/x2") }, left},
		"shared, with its label":     {func(r *run) { r.op.Create("ConfigMap/common", "metadata: {labels: {team: db}}"); end(r) }, nil},
		"shared, with its name":      {func(r *run) { r.op.Create("ConfigMap/db-operator"); end(r) }, nil},
		"the key to data that stays": {func(r *run) { r.op.Create("Secret/db-admin"); end(r, "Secret/other-admin") }, nil},
		"the spec retains it": {func(r *run) {
			r.Set(db, "spec: {retainService: true}")
			r.op.Create("Service/db")
			end(r, "Service/other")
		}, nil},
		"released on purpose": {func(r *run) {
			r.op.Create("Service/db", r.OwnedBy(db))
			r.op.Update("Service/db", "metadata: {ownerReferences: null}")
			end(r, "Service/other")
		}, nil},
	}.execute(t, nil, func(*run) {})
}

func TestChildrenThatAreMadeAgainDuringADeletion(t *testing.T) {
	remake := func(object string, times int) func(*run) {
		return func(r *run) {
			r.op.Create(object, r.OwnedBy(db))
			r.Set(db, `metadata: {finalizers: [foregroundDeletion], deletionTimestamp: "2026-01-01T00:00:00Z"}`)
			for range times {
				r.Remove(object)
				r.op.Create(object, r.OwnedBy(db))
			}
			for _, object := range []string{object, "Pod/db-0", "Pod/db-1", set, db} {
				r.Remove(object)
			}
		}
	}
	verdicts{
		"again and again": {remake("Service/db", 2), only("cleans-up Recreated Database/db")},
		"once, in a race": {remake("Service/db", 1), nil},
		"a clean-up Job":  {remake("Job/cleanup", 2), nil},
	}.execute(t, nil, func(r *run) { r.Mark(history.TornDown) })
}

func TestAResourceThatFlaps(t *testing.T) {
	change := func(r *run) {
		r.Set(db, "spec: {note: new}")
		r.op.Update(db, "status: {observedGeneration: 2}")
	}
	flap := func(period time.Duration, times int) func(*run) {
		return func(r *run) {
			change(r)
			n, last := 0, r.Now
			r.experiment(period, func(int) {
				if r.Now-last >= period*9/10 && n < 2*times {
					r.op.Update(db, []string{unreadyPod, activitytest.Ready}[n%2])
					n, last = n+1, r.Now
				}
			})
		}
	}
	verdicts{
		"once": {flap(2*second, 1), nil},
		"only while it reconciles": {func(r *run) {
			change(r)
			r.experiment(2*second, func(int) {
				r.op.Update(db, unreadyPod)
				r.Wait(100 * time.Millisecond)
				r.op.Update(db, activitytest.Ready)
			})
		}, nil},
		"as its pod does": {func(r *run) {
			r.settle(0, nil)
			for range 4 {
				r.breakPod(unreadyPod)
				r.op.Update(db, unreadyPod)
				r.Wait(second)
				r.Set("Pod/db-1", activitytest.RunningPod)
				r.Set(set, "status: {readyReplicas: 2}")
				r.op.Update(db, activitytest.Ready)
				r.Wait(second)
			}
			assert.Empty(t, r.judged().Open(r.Now))
		}, nil},
	}.execute(t, nil, func(*run) {})

	r := healthy(nil)
	flap(2*second, 1000)(r)
	assert.Equal(t, "Flaps", r.finding(t, "quiesces").Reason)
}
