package check_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity/activitytest"
)

// stamp is the time of the run as an operator would write it, to that precision.
func (r *run) stamp(layout string) string {
	return time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).Add(r.Now).Format(layout)
}

func (r *run) renew(op activitytest.Operator) {
	op.Update("Lease/op", fmt.Sprintf("spec: {renewTime: %q}", r.stamp(time.RFC3339Nano)))
}

func TestHabitsOfCorrectOperators(t *testing.T) {
	for name, habit := range map[string]struct {
		period time.Duration
		do     func(r *run, n int)
	}{
		"writes that change nothing": {250 * time.Millisecond, func(r *run, _ int) { r.op.Ask("update", set); r.op.Ask("patch", db) }},
		"creates of what exists":     {250 * time.Millisecond, func(r *run, _ int) { r.op.Refused("create", set, http.StatusConflict, "already exists") }},
		"a taken node port":          {50 * time.Millisecond, func(r *run, _ int) { r.op.Refused("create", set, http.StatusUnprocessableEntity, "allocated") }},
		"deletes of what is gone":    {250 * time.Millisecond, func(r *run, _ int) { r.op.Refused("delete", "Service/old", http.StatusNotFound, "") }},
		"reads":                      {250 * time.Millisecond, func(r *run, _ int) { r.op.Ask("list", "Pod"); r.op.Ask("get", db) }},
		"watches that are renewed":   {500 * time.Millisecond, func(r *run, _ int) { r.op.Ask("watch", "Database") }},
		"Events":                     {50 * time.Millisecond, func(r *run, n int) { r.op.Create(fmt.Sprint("Event/e", n)) }},
		"Events that are denied":     {50 * time.Millisecond, func(r *run, _ int) { r.op.Refused("create", "Event/e", http.StatusForbidden, "no") }},
		"an uptime": {200 * time.Millisecond, func(r *run, n int) {
			r.op.Update(db, fmt.Sprintf("status: {nodes: [{name: a, uptime: %d}]}", n))
		}},
		"a heartbeat": {500 * time.Millisecond, func(r *run, _ int) {
			r.op.Update(db, fmt.Sprintf("status: {lastHeartbeatTime: %q}", r.stamp(time.RFC3339Nano)))
		}},
		"a time of any name, each second": {900 * time.Millisecond, func(r *run, _ int) {
			r.op.Update(db, fmt.Sprintf("status: {checked: %q}", r.stamp(time.RFC3339Nano)))
		}},
		"a counter of any name, each second": {900 * time.Millisecond, func(r *run, n int) { r.op.Update(db, fmt.Sprintf("status: {polls: %d}", n)) }},
		"a Lease":                            {500 * time.Millisecond, func(r *run, _ int) { r.renew(r.op) }},
		"a ConfigMap lock": {500 * time.Millisecond, func(r *run, n int) {
			r.op.Update("ConfigMap/abc.example.com", fmt.Sprintf(`metadata: {annotations: {control-plane.alpha.kubernetes.io/leader: "%d"}}`, n))
		}},
		"a lock of its own design": {500 * time.Millisecond, func(r *run, n int) { r.op.Update("ConfigMap/op-lock", fmt.Sprintf(`data: {term: "%d"}`, n)) }},
		"leftovers that go on changing": {50 * time.Millisecond, func(r *run, n int) {
			r.op.Update("Database/old", fmt.Sprintf("spec: {size: %d}", n))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := healthy(nil)
			r.op.Create("Lease/op")
			r.op.Create("ConfigMap/abc.example.com", `metadata: {annotations: {control-plane.alpha.kubernetes.io/leader: "0"}}`)
			r.op.Create("ConfigMap/op-lock")
			r.Existed("Database/old", unreadyPod)
			do := func(n int) { habit.do(r, n) }
			assert.Less(t, r.settle(habit.period, do), 5*second)
			// It must not look like a loop after a long time either.
			r.Every(habit.period, timeout, do)
			assert.Less(t, r.settle(habit.period, func(n int) { do(1000 + n) }), 5*second)
			assert.Empty(t, r.found())
		})
	}
}

func TestLoopsAreNotRest(t *testing.T) {
	for name, loop := range map[string]struct {
		period time.Duration
		do     func(r *run, n int)
		want   string
	}{
		"a timestamp on every pass": {20 * time.Millisecond, func(r *run, _ int) {
			r.op.Update(db, fmt.Sprintf("status: {lastHeartbeatTime: %q}", r.stamp(time.RFC3339Nano)))
		}, "quiesces HotLoop Database/db"},
		"a timestamp on every poll": {300 * time.Millisecond, func(r *run, _ int) {
			r.op.Update(db, fmt.Sprintf("status: {reconciled: %q}", r.stamp(time.RFC3339Nano)))
		}, "quiesces HotLoop Database/db"},
		"a transition time in whole seconds": {400 * time.Millisecond, func(r *run, _ int) {
			r.op.Update(db, fmt.Sprintf(`status: {conditions: [{type: Ready, status: "True", lastTransitionTime: %q}]}`, r.stamp(time.RFC3339)))
		}, "quiesces HotLoop Database/db"},
		"a list in a new order": {100 * time.Millisecond, func(r *run, n int) {
			r.op.Update(db, []string{"status: {nodes: [{name: a}, {name: b}]}", "status: {nodes: [{name: b}, {name: a}]}"}[n%2])
		}, "quiesces HotLoop Database/db"},
		"a time in a pod template": {800 * time.Millisecond, func(r *run, _ int) {
			r.op.Update(set, fmt.Sprintf("spec: {template: {metadata: {annotations: {at: %q}}}}", r.stamp(time.RFC3339Nano)))
		}, "quiesces HotLoop StatefulSet/db"},
		"whole seconds in a child's annotation": {400 * time.Millisecond, func(r *run, _ int) {
			r.op.Update(set, fmt.Sprintf("metadata: {annotations: {synced: %q}}", r.stamp(time.RFC3339)))
		}, "quiesces HotLoop StatefulSet/db"},
		"deleting and making again": {200 * time.Millisecond, func(r *run, _ int) { r.op.Create("Service/db"); r.op.Delete("Service/db") }, "quiesces HotLoop Service/db"},
		"ever more objects":         {200 * time.Millisecond, func(r *run, n int) { r.op.Create(fmt.Sprint("Secret/s", n)) }, "quiesces NeverRests Secret"},
	} {
		for level, findings := range map[string][]string{"fail": {loop.want}, "warn": {loop.want}, "ignore": nil} {
			t.Run(name+"/"+level, func(t *testing.T) {
				r := healthy(checks{"quiesces": {Level: level}})
				r.op.Update(db, "status: {began: true}")
				loop.do(r, 0)
				took := r.settle(loop.period, func(n int) { loop.do(r, n) })
				assert.Equal(t, findings, r.found())
				assert.Equal(t, level == "fail", took == timeout)
			})
		}
	}
}

func TestLongRolloutIsNoLoop(t *testing.T) {
	r := healthy(checks{"quiesces": {Level: "warn"}})
	r.breakPod(unreadyPod)
	took := r.settle(500*time.Millisecond, func(n int) {
		if n <= 21 {
			r.Set("Pod/db-1", []string{unreadyPod, activitytest.RunningPod}[n%2])
			r.op.Update(set, fmt.Sprintf("{spec: {partition: %d}, status: {readyReplicas: %d}}", 21-n, 1+n/21))
		}
	})
	assert.InDelta(t, 11.5, took.Seconds(), 0.2)
	assert.Empty(t, r.found())
}

func TestExceptedFieldIsNoActivity(t *testing.T) {
	for path, findings := range map[string]int{"status.nodes.load": 0, "status.other": 1} {
		r := healthy(checks{"quiesces": {Except: []history.Exception{{Object: "Database", Field: path}}}})
		r.settle(20*time.Millisecond, func(n int) { r.op.Update(db, fmt.Sprintf("status: {nodes: [{name: a, load: %d}]}", n%7)) })
		assert.Len(t, r.found(), findings, path)
	}
}

func TestNoOperatorComesToRest(t *testing.T) {
	r := healthy(nil)
	r.op.Uninstall()
	r.Set(db, "spec: {size: 2}")
	assert.Less(t, r.settle(0, nil), 2*second)
	assert.Empty(t, r.found())
}

func TestSilenceIsNotSuccess(t *testing.T) {
	for want, silence := range map[string]func(r *run){
		"OperatorNotRunning": func(r *run) { r.op.Exit(137, true) },
		"NotWatching":        func(r *run) { r.op.Exit(137, true); r.op.Start(); r.op.Ask("list", "Database") },
		"NoLease": func(r *run) {
			r.op.Create("Lease/op")
			r.op.Exit(137, true)
			next := r.op.Copy("next")
			next.Start()
			next.Ask("watch", "Database")
			next.Ask("get", "Lease/op")
		},
		"OldPodRemains": func(r *run) {
			r.Add("Pod/op-old", "metadata: {labels: {seatrial.dev/operator: op}}")
			r.Terminate("Pod/op-old")
		},
	} {
		t.Run(want, func(t *testing.T) {
			r := healthy(nil)
			silence(r)
			r.settle(0, nil)
			assert.Equal(t, []string{"converges " + want + " Operator/op"}, r.found())
		})
	}
}

func TestRestWaitsForTheNewLeaderToWatch(t *testing.T) {
	r := healthy(nil)
	r.op.Create("Lease/op", "spec: {leaseDurationSeconds: 15}")
	r.op.Exit(137, true)
	next := r.op.Copy("next")
	next.Start()
	took := r.settle(2*second, func(n int) {
		if next.Ask("get", "Lease/op"); n >= 8 {
			r.renew(next)
		}
		if n == 10 {
			next.Ask("watch", "Database")
		}
	})
	assert.InDelta(t, 21, took.Seconds(), 0.2)
	assert.Empty(t, r.found())
}

func TestExitThatTrailsItsSuccessorsWatch(t *testing.T) {
	r := healthy(nil)
	r.op.Ask("watch", "Database")
	r.op.Exit(137, true)
	r.op.Start()
	assert.Less(t, r.settle(0, nil), timeout)
	assert.Empty(t, r.found())
}

func TestStandbyOfAnotherInstallNeedsNoWatch(t *testing.T) {
	r := healthy(nil)
	r.op.Create("Lease/op")
	standby := r.Install("second", "olm")
	standby.Ask("get", "Lease/op")
	assert.Less(t, r.settle(0, nil), 2*second)
}

func TestReleaseThatDropsLeaderElection(t *testing.T) {
	r := healthy(nil)
	r.op.Create("Lease/op")
	r.op.Exit(0, true)
	r.Record(history.Record{Operator: &history.Operator{Name: "op", Event: history.Installed}})
	r.op.Copy("new").Ask("watch", "Database")
	assert.Less(t, r.settle(0, nil), 2*second)
}

func TestPollerRestsOnlyAfterAPassThatChangesNothing(t *testing.T) {
	r := bare(nil)
	r.op.Ask("list", "Database")
	r.Add(db)
	took := r.settle(4*second, func(n int) {
		if r.op.Ask("list", "Database"); n <= 2 {
			r.op.Create(fmt.Sprint("ConfigMap/c", n), r.OwnedBy(db))
		}
	})
	assert.InDelta(t, 13, took.Seconds(), 0.2)
	assert.Empty(t, r.found())
}

func TestPollerThatHasStopped(t *testing.T) {
	r := bare(nil)
	r.Every(second, 3*second, func(int) { r.op.Ask("list", "Database") })
	r.Add(db)
	r.settle(0, nil)
	assert.Equal(t, []string{"converges NotWatching Operator/op"}, r.found())
}

func TestOneWriteForEachResyncIsNoLoop(t *testing.T) {
	r := healthy(nil)
	r.Every(second, 10*second, func(n int) {
		r.Mark(history.Resync)
		r.op.Update(set, fmt.Sprintf("metadata: {annotations: {revision: r%d}}", n%2))
	})
	r.Mark(history.Deadline)
	assert.NotContains(t, r.found(), "quiesces HotLoop StatefulSet/db")
}

func TestAnExceptedOperatorIsNotWaitedFor(t *testing.T) {
	for object, want := range map[string][]string{"Operator/op": nil, "*": only("converges OperatorNotRunning Operator/op")} {
		r := healthy(checks{"converges": {Except: []history.Exception{{Object: object}}}})
		r.op.Exit(137, true)
		r.settle(0, nil)
		assert.Equal(t, want, r.found(), object)
	}
}

func TestRestWaitsForASlowFirstReaction(t *testing.T) {
	r := healthy(nil)
	r.Set(db, "spec: {size: 2}", "status: null")
	r.Wait(3 * second)
	assert.Contains(t, r.why(), "has not reacted to Database/db")
	r.op.Update(db, activitytest.Ready)
	assert.Less(t, r.settle(0, nil), 2*second)
}

func TestRestWaitsForTheRetryOfARequestThatAFaultFailed(t *testing.T) {
	r := healthy(nil)
	r.op.Refused("update", set, http.StatusInternalServerError, "").Fault = "api"
	r.Wait(5 * second)
	assert.Contains(t, r.why(), "has not tried again to update StatefulSet/db")
	r.op.Ask("update", set)
	assert.Empty(t, r.why())

	r.op.Refused("create", "Pod/db-", http.StatusInternalServerError, "").Fault = "api"
	r.Wait(5 * second)
	r.op.Refused("create", "Pod/db-x7k2p", http.StatusConflict, "")
	assert.NotContains(t, r.why(), "has not tried again", "its name is generated")
}

func TestRestWaitsForWatchesAfterARestartOfTheAPIServer(t *testing.T) {
	r := healthy(nil)
	r.Fault("controlPlane", history.Firing)
	r.Fault("controlPlane", history.Healed)
	r.Wait(5 * second)
	assert.Contains(t, r.why(), "has not watched databases again")
	r.op.Ask("watch", "Database")
	r.Wait(second)
	assert.Empty(t, r.why())
}

func TestPausedOperatorIsNotAtRest(t *testing.T) {
	r := healthy(nil)
	r.Fault("pause", history.Fired)
	r.Wait(5 * second)
	assert.Contains(t, r.why(), "is paused")
}

func TestRestWaitsLongerOnASlowMachine(t *testing.T) {
	r := healthy(nil)
	for range 20 {
		r.Record(history.Record{Request: &history.Request{Operator: "op", Verb: "get", Resource: "pods", Code: http.StatusOK, Took: second / 4}})
	}
	r.op.Update(set, "metadata: {labels: {pass: first}}")
	r.Wait(2 * second)
	assert.Contains(t, r.why(), "may be slow")
	r.Wait(3 * second)
	assert.Empty(t, r.why())
}

func TestAConflictIsNoReaction(t *testing.T) {
	r := healthy(nil)
	r.Set(db, "spec: {size: 2}", "status: null")
	r.op.Refused("update", db, http.StatusConflict, "")
	r.Wait(2 * second)
	assert.Contains(t, r.why(), "has not reacted to Database/db")
}
