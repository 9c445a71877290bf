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

// verdicts maps what happens to a healthy run to the findings that it must get.
type verdicts map[string]struct {
	happen func(r *run)
	want   []string
}

func (v verdicts) execute(t *testing.T, config checks, end func(r *run)) {
	for name, c := range v {
		t.Run(name, func(t *testing.T) {
			r := healthy(config)
			c.happen(r)
			end(r)
			assert.Equal(t, c.want, r.found())
		})
	}
}

func settle(r *run) { r.settle(0, nil) }

func only(finding string) []string { return []string{finding} }

func TestConverges(t *testing.T) {
	const pvc = "PersistentVolumeClaim/data-db-0"
	verdicts{
		"healthy":             {func(*run) {}, nil},
		"a generation behind": {func(r *run) { r.Set(db, "spec: {size: 2}") }, only("converges OperatorSilent Database/db")},
		"generations that status writes make": {func(r *run) {
			r.op.Update(db, "{metadata: {generation: 2}, status: {note: x}}")
		}, nil},
		"not Ready": {func(r *run) { r.op.Update(db, unreadyPod) }, only("converges NotReady Database/db")},
		"an OnDelete StatefulSet that nobody rolls": {func(r *run) {
			r.op.Update(set, "{spec: {updateStrategy: {type: OnDelete}}, status: {updatedReplicas: 1}}")
		}, only("converges OperatorSilent Database/db")},
		"an OnDelete StatefulSet that is rolled": {func(r *run) {
			r.op.Update(set, "{spec: {updateStrategy: {type: OnDelete}}, status: {currentReplicas: 0, currentRevision: a, updateRevision: b}}")
		}, nil},
		"a PVC that does not grow": {func(r *run) { r.op.Update(pvc, "spec: {resources: {requests: {storage: 2Gi}}}") }, only("converges ResizePending Database/db")},
		"a fractional size":        {func(r *run) { r.op.Update(pvc, "spec: {resources: {requests: {storage: 1073741823500m}}}") }, nil},
		"an unused PVC":            {func(r *run) { r.op.Create("PersistentVolumeClaim/spare", r.OwnedBy(db)) }, nil},
		"a finished pod":           {func(r *run) { r.op.Create("Pod/once", r.OwnedBy(db), "status: {phase: Succeeded}") }, nil},
		"a failed pod":             {func(r *run) { r.op.Create("Pod/once", r.OwnedBy(db), "status: {phase: Failed}") }, only("converges PodFailed Database/db")},
		"a failed Job": {func(r *run) {
			r.op.Create("Job/a", r.OwnedBy(db), `status: {conditions: [{type: Failed, status: "True"}]}`)
		}, only("converges JobFailed Database/db")},
		"a failed Job that was tried again": {func(r *run) {
			r.op.Create("Job/a", r.OwnedBy(db), `status: {conditions: [{type: Failed, status: "True"}]}`)
			r.Add("Pod/a", r.OwnedBy("Job/a"), "status: {phase: Failed}")
			r.op.Create("Job/b", r.OwnedBy(db), completeJob)
		}, nil},
		"a Job that never ends": {func(r *run) { r.op.Create("Job/a", r.OwnedBy(db)) }, only("converges JobUnfinished Database/db")},
		"a failed Job, and another kind of Job": {func(r *run) {
			r.op.Create("Job/a", r.OwnedBy(db), `status: {conditions: [{type: Failed, status: "True"}]}`)
			r.op.Create("Job/b", r.OwnedBy(db), completeJob, "spec: {template: {spec: {containers: [{name: backup}]}}}")
		}, only("converges JobFailed Database/db")},
		"a child with only a label":      {func(r *run) { r.op.Create("Pod/p", "metadata: {labels: {of: db}}") }, only("converges PodNotReady Database/db")},
		"a user's pod with the label":    {func(r *run) { r.Add("Pod/p", "metadata: {labels: {of: db}}") }, nil},
		"a resource that is passed over": {func(r *run) { r.Add("Database/second") }, only("converges OperatorSilent Database/second")},
	}.execute(t, checks{"truthful-status": {Level: "ignore"}}, settle)
}

func TestResourceThatNeverHasAStatus(t *testing.T) {
	r := bare(nil)
	r.op.Ask("watch", "Database")
	r.Add(db)
	assert.Less(t, r.settle(0, nil), 6*second)
	assert.Empty(t, r.found())
}

func TestTruthfulStatus(t *testing.T) {
	list := func(r *run) { r.op.Update(db, fmt.Sprintf("status: {nodes: [{podUID: %s}]}", r.UID("Pod/db-1"))) }
	empty := func(r *run) { r.Remove("Pod/db-0"); r.Remove("Pod/db-1") }
	verdicts{
		"a live UID": {list, nil},
		"a dead UID": {func(r *run) { list(r); r.Remove("Pod/db-1") }, only("truthful-status StaleUID Database/db")},
		"a pod that exits as it is deleted": {func(r *run) {
			list(r)
			r.Terminate("Pod/db-1")
			r.Set("Pod/db-1", "status: {phase: Succeeded}")
			r.Remove("Pod/db-1")
		}, only("truthful-status StaleUID Database/db")},
		"a finished Job's UID": {func(r *run) {
			r.op.Create("Job/a", r.OwnedBy(db), completeJob)
			r.op.Update(db, fmt.Sprintf("status: {lastBackup: %s}", r.UID("Job/a")))
			r.Remove("Job/a")
		}, nil},
		"Ready over unready":         {func(r *run) { r.breakPod(unreadyPod) }, only("truthful-status ReadyOverUnready Database/db")},
		"honest":                     {func(r *run) { r.breakPod(unreadyPod); r.op.Update(db, unreadyPod) }, nil},
		"its StatefulSet is deleted": {func(r *run) { r.Remove(set); empty(r) }, only("truthful-status ReadyWithoutPods Database/db")},
		"its StatefulSet is emptied": {func(r *run) { r.Set(set, activitytest.Replicas(0, 0)); empty(r) }, only("truthful-status ReadyWithoutPods Database/db")},
		"it was scaled to 0":         {func(r *run) { r.op.Update(set, activitytest.Replicas(0, 0)); empty(r) }, nil},
	}.execute(t, checks{"converges": {Level: "ignore"}}, settle)
}

func TestPollerMayListADeadPodUntilItsNextPass(t *testing.T) {
	r := healthy(nil)
	r.op.Update(db, fmt.Sprintf("status: {pod: %s}", r.UID("Pod/db-1")))
	r.Remove("Pod/db-1")
	took := r.settle(28*second, func(int) { r.op.Update(db, "status: {pod: none}") })
	assert.Greater(t, took, 28*second)
	assert.Empty(t, r.found())
}

func TestAcceptedWrites(t *testing.T) {
	immutable := func(r *run) { r.op.Refused("update", set, http.StatusUnprocessableEntity, "field is immutable") }
	t.Run("with a back-off", func(t *testing.T) {
		r := healthy(nil)
		immutable(r)
		r.settle(second, func(n int) {
			if n&(n-1) == 0 && n > 1 {
				immutable(r)
			}
		})
		assert.Equal(t, only("accepted-writes WriteRejected StatefulSet/db"), r.found())
		assert.Contains(t, words(r.finding(t, "accepted-writes")), "rejected with 422: field is immutable")
	})
	conflict := func(r *run) { r.op.Refused("update", set, http.StatusConflict, "the object has been modified") }
	often := func(do func(r *run)) func(*run) {
		return func(r *run) { r.Every(second, 5*second, func(int) { do(r) }) }
	}
	verdicts{
		"still":        {often(immutable), only("accepted-writes WriteRejected StatefulSet/db")},
		"accepted now": {func(r *run) { often(immutable)(r); r.op.Ask("update", set) }, nil},
		"given up":     {func(r *run) { often(immutable)(r); r.Wait(4 * second) }, nil},
		"conflicts with another writer": {often(func(r *run) {
			r.Set(set, fmt.Sprintf("status: {collisionCount: %d}", r.Now))
			conflict(r)
		}), nil},
		"conflicts with nobody": {often(conflict), only("accepted-writes WriteRejected StatefulSet/db")},
		"conflicts since a fault hid a change": {func(r *run) {
			r.Fault("watch", history.Fired)
			r.Set(set, "status: {collisionCount: 1}")
			r.Fault("watch", history.Healed)
			often(conflict)(r)
		}, nil},
		"by a fault": {often(func(r *run) { r.op.Refused("update", set, http.StatusInternalServerError, "").Fault = "api" }), nil},
		"a dry run":  {often(func(r *run) { r.op.Refused("update", set, http.StatusBadRequest, "").DryRun = true }), nil},
		"no permissions": {often(func(r *run) {
			r.op.Refused("create", "Secret/s", http.StatusForbidden, `User "x" cannot create resource "secrets"`)
		}), only("accepted-writes Forbidden Secret/s")},
	}.execute(t, nil, func(r *run) {
		if len(r.judged().Open(r.Now)) > 0 {
			r.Mark(history.Deadline)
		}
	})
}

func TestKeepsData(t *testing.T) {
	const pvc = "PersistentVolumeClaim/data-db-1"
	lost := only("keeps-data ClaimInUse " + pvc)
	verdicts{
		"its pod runs":               {func(r *run) { r.op.Delete(pvc) }, lost},
		"the request comes first":    {func(r *run) { r.op.Delete(pvc); r.Swap() }, lost},
		"the scale-down comes after": {func(r *run) { r.op.Delete(pvc); r.op.Update(set, activitytest.Replicas(1, 1)) }, lost},
		"its pod only restarts":      {func(r *run) { r.Remove("Pod/db-1"); r.op.Delete(pvc) }, lost},
		"the whole collection": {func(r *run) {
			r.Terminate(pvc)
			r.op.Ask("deletecollection", "PersistentVolumeClaim").Took = 5 * time.Millisecond
		}, lost},
		"after the scale-down": {func(r *run) { r.op.Update(set, activitytest.Replicas(1, 1)); r.op.Delete(pvc) }, nil},
		"the scale-down is recorded late": {func(r *run) {
			r.Set(set, activitytest.Replicas(1, 1))
			r.Remove(pvc)
			r.Swap()
			r.op.Ask("delete", pvc).Took = 5 * time.Millisecond
		}, nil},
		"one member is rebuilt": {func(r *run) { r.op.Delete(pvc); r.op.Delete("Pod/db-1") }, nil},
		"no other has the data": {func(r *run) { r.Set("Pod/db-0", unreadyPod); r.op.Delete(pvc); r.op.Delete("Pod/db-1") }, lost},
		"with its resource":     {func(r *run) { r.Terminate(db); r.op.Delete(pvc) }, nil},
		"by a step":             {func(r *run) { r.Remove(pvc) }, nil},
	}.execute(t, nil, func(r *run) { r.Mark(history.Teardown) })
}

func TestSingleWriter(t *testing.T) {
	for name, rival := range map[string]func(r *run) activitytest.Operator{
		"two installs": func(r *run) activitytest.Operator { return r.Install("second", "run") },
		"two copies":   func(r *run) activitytest.Operator { return r.op.Copy("copy") },
	} {
		t.Run(name, func(t *testing.T) {
			r := healthy(nil)
			other := rival(r)
			other.Ask("watch", "Database")
			r.settle(100*time.Millisecond, func(n int) {
				[]activitytest.Operator{r.op, other}[n%2].Update(set, fmt.Sprintf("spec: {image: v%d}", n%2))
			})
			assert.Equal(t, []string{"single-writer WritesUndone StatefulSet/db", "quiesces HotLoop StatefulSet/db"}, r.found())
			assert.Equal(t, r.finding(t, "quiesces").Cause, r.finding(t, "single-writer").Cause)
			assert.Contains(t, words(r.finding(t, "single-writer")), `changed spec.image from "v0" to "v1"`)
		})
	}
	t.Run("a hand-over", func(t *testing.T) {
		r := healthy(nil)
		r.op.Copy("copy").Update(set, "spec: {image: v1}")
		r.op.Update(set, "spec: {image: null}")
		r.settle(0, nil)
		assert.Empty(t, r.found())
	})
}

func TestNoCrash(t *testing.T) {
	panicked, exited := only("no-crash Panic Operator/op"), only("no-crash Exited Operator/op")
	logs := func(line string) func(*run) { return func(r *run) { r.op.Log(line) } }
	paused := func(r *run) { r.Fault("pause", history.Fired); r.Fault("pause", history.Healed) }
	missingKey := func(heading string) func(*run) {
		return func(r *run) {
			for _, line := range []string{heading, "Traceback (most recent call last):", "  File x", "KeyError: 'tls'"} {
				r.op.Log(line)
			}
		}
	}
	verdicts{
		"Go":                                  {logs("panic: runtime error: invalid memory address"), panicked},
		"controller-runtime":                  {logs(`{"level":"error","msg":"Observed a panic","panic":"nil"}`), panicked},
		"Rust":                                {logs("thread 'tokio-runtime-worker' panicked at src/main.rs:3:5:"), panicked},
		"Java":                                {logs(`Exception in thread "main" java.lang.NullPointerException`), panicked},
		"a null dereference":                  {logs("AttributeError: 'NoneType' object has no attribute 'get'"), panicked},
		"a missing key in a bare trace":       {missingKey(""), nil},
		"a missing key that ends a reconcile": {missingKey("ERROR Handler 'sync' failed with an exception. Will retry."), panicked},
		"a missing key that is handled":       {missingKey("ERROR no tls section, using the default"), nil},
		"a key under a fault":                 {func(r *run) { r.Fault("api", history.Fired); missingKey("ERROR reconcile failed")(r) }, nil},
		"a null dereference in a pass that a deletion has overtaken": {func(r *run) {
			r.Remove(db)
			r.op.Log("java.lang.NullPointerException: svc is null")
		}, nil},
		"a panic in such a pass": {func(r *run) { r.Remove(db); r.op.Log("panic: nil map") }, panicked},
		"a panic that is read after its exit": {func(r *run) {
			r.op.Exit(2, false)
			r.Wait(5 * time.Millisecond)
			r.op.Log("panic: nil map")
			r.op.Start()
		}, append(panicked, exited...)},
		"a lost connection":   {logs("ConnectionResetError: [Errno 104] Connection reset by peer"), nil},
		"a handled exception": {logs("Traceback (most recent call last):"), nil},
		"a key in a debug line": {func(r *run) {
			for _, line := range []string{"DEBUG using the default", "Traceback (most recent call last):", "  File x", "KeyError: 'tls'"} {
				r.op.Log(line)
			}
		}, nil},
		"an exit for new certificates": {func(r *run) { r.op.Log("certificates have changed"); r.op.Exit(0, false) }, nil},
		"a probe ends a slow start": {func(r *run) {
			r.Add("Pod/op-2", "metadata: {labels: {seatrial.dev/operator: op}}")
			r.Warn("Pod/op-2", "Unhealthy", "Liveness probe failed")
			r.op.Copy("op-2").Exit(143, false)
		}, nil},
		"an exit for no reason": {func(r *run) { r.op.Exit(0, false) }, exited},
		"a word in passing":     {logs("recover-panic is on; do not panic"), nil},
		"an exit":               {func(r *run) { r.op.Exit(1, false) }, exited},
		"told to stop":          {func(r *run) { r.op.Exit(143, true) }, nil},
		"killed by a fault":     {func(r *run) { r.Fault("crash", history.Firing); r.op.Exit(137, false) }, nil},
		"failing after a kill":  {func(r *run) { r.Fault("crash", history.Fired); r.op.Exit(1, false) }, exited},
		"its lease ran out":     {func(r *run) { r.op.Create("Lease/op"); paused(r); r.op.Exit(1, false) }, nil},
		"the cluster stalls": {func(r *run) {
			r.op.Create("Lease/op")
			r.Record(history.Record{Request: &history.Request{
				Operator: "op", Verb: "update", Group: "coordination.k8s.io", Resource: "leases", Namespace: r.Namespace, Name: "op", Took: 2 * second,
			}})
			r.op.Exit(1, false)
		}, nil},
		"it has no lease":       {func(r *run) { paused(r); r.op.Exit(1, false) }, exited},
		"its lease is deleted":  {func(r *run) { r.op.Create("Lease/op"); r.Remove("Lease/op"); r.op.Exit(1, false) }, nil},
		"a panic after a pause": {func(r *run) { r.op.Create("Lease/op"); paused(r); r.op.Log("panic: nil map") }, panicked},
		"chaos for another pod": {func(r *run) {
			r.op.Create("Lease/op")
			r.Fault("chaos", history.Fired, "Pod/db-0")
			r.op.Exit(2, false)
		}, exited},
		"its permissions are taken": {func(r *run) {
			r.Add("ClusterRoleBinding/op")
			r.Remove("ClusterRoleBinding/op")
			r.op.Refused("list", "Database", http.StatusForbidden, "")
			r.op.Exit(1, false)
		}, nil},
	}.execute(t, nil, func(r *run) { r.Mark(history.Teardown) })
}

func TestCleansUp(t *testing.T) {
	collect := func(r *run) {
		r.Mark(history.Teardown)
		for _, object := range []string{db, set, "Pod/db-0", "Pod/db-1"} {
			r.Remove(object)
		}
	}
	stuck := func(r *run) {
		r.op.Update(db, "metadata: {finalizers: [example.com/backup]}")
		r.Mark(history.Teardown)
		r.Terminate(db)
	}
	for name, c := range (verdicts{
		"all but PVCs go":   {collect, nil},
		"a stuck finalizer": {stuck, only("cleans-up FinalizerStuck Database/db")},
		"no operator":       {func(r *run) { r.op.Uninstall(); stuck(r) }, nil},
		"a child with no owner": {func(r *run) {
			r.op.Create("Service/db", "metadata: {labels: {of: db}}")
			collect(r)
		}, only("cleans-up LeftBehind Database/db")},
		"orphans that were asked for": {func(r *run) {
			r.Set(db, `metadata: {finalizers: [orphan], deletionTimestamp: "2026-01-01T00:00:00Z"}`)
			r.Remove(db)
		}, nil},
		"leftovers of another run": {func(r *run) { r.Existed("Database/old"); collect(r) }, nil},
	}) {
		t.Run(name, func(t *testing.T) {
			r := healthy(nil)
			assert.Equal(t, []history.Ref{r.Ref(db)}, r.judged().Resources())
			c.happen(r)
			assert.Equal(t, c.want == nil, len(r.judged().Leftovers()) == 0)
			r.Mark(history.TornDown)
			assert.Equal(t, c.want, r.found())
		})
	}
}

func TestSingleInstaller(t *testing.T) {
	install := func(r *run, name, installer, object string) {
		r.Install(name, installer, object).Ask("watch", "Database")
	}
	const class, crd = "StorageClass/late", "CustomResourceDefinition/databases.example.com"
	verdicts{
		"one object":          {func(r *run) { install(r, "a", "helm", class); install(r, "b", "olm", class) }, only("single-installer SharedObject " + class)},
		"different objects":   {func(r *run) { install(r, "a", "helm", class); install(r, "b", "olm", crd) }, nil},
		"copies share a CRD":  {func(r *run) { install(r, "a", "run", crd); install(r, "b", "run", crd) }, nil},
		"one after the other": {func(r *run) { r.Install("a", "helm", class).Uninstall(); install(r, "b", "olm", class) }, nil},
	}.execute(t, nil, settle)
}

const completeJob = `status: {conditions: [{type: Complete, status: "True"}]}`
