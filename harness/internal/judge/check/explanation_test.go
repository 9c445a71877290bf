package check_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity/activitytest"
	"github.com/seatrial/seatrial/reports"
)

func words(f reports.Finding) string { return f.Message + "\n" + strings.Join(f.Explanation, "\n") }

const (
	newPVC     = "PersistentVolumeClaim/data-db-2"
	pendingPod = `{spec: {nodeName: null}, status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", message: 0/2 nodes are available}]}}`
)

// grow begins a scale-up, up to the new pod's PVC.
func (r *run) grow() {
	r.Set(db, "spec: {size: 3}")
	r.op.Create(newPVC, "{spec: {storageClassName: late}, status: {phase: Pending}}")
}

// collide installs two copies over each other, and leaves a pod waiting for their class.
func (r *run) collide() (helm, olm activitytest.Operator) {
	r.Add("StorageClass/certs", "provisioner: example.com/certs")
	r.Add("ClusterRoleBinding/op", "subjects: [{namespace: a, name: op}]")
	helm = r.Install("a", "helm", "StorageClass/certs", "ClusterRoleBinding/op")
	r.Set("ClusterRoleBinding/op", "subjects: [{namespace: b, name: op}]")
	olm = r.Install("b", "olm", "StorageClass/certs", "ClusterRoleBinding/op")
	helm.Ask("watch", "Database")
	olm.Ask("watch", "Database")
	r.breakPod(pendingPod, "spec: {volumes: [{name: tls, ephemeral: {}}]}")
	r.Add("PersistentVolumeClaim/db-1-tls", r.OwnedBy("Pod/db-1"), "spec: {storageClassName: certs}")
	return helm, olm
}

func TestEachCauseHasItsOwnReasonAndWords(t *testing.T) {
	for reason, c := range map[string]struct {
		happen, keep func(r *run)
		want         []string
	}{
		"OperatorSilent": {
			happen: func(r *run) { r.grow(); r.op.Ask("get", "PersistentVolumeClaim/data-db-0") },
			keep:   func(r *run) { r.op.Log("reconciliation of db is in progress") },
			want:   []string{"has not caught up with generation 2", "silent about Database/db for 30s", "to get PersistentVolumeClaim/data-db-0, which is Bound and asks for 1Gi"},
		},
		"ClaimPending": {
			happen: (*run).grow,
			keep:   func(r *run) { r.op.Ask("get", newPVC) },
			want:   []string{`StorageClass "late" binds when a pod uses the PVC`, "StatefulSet/db still has replicas: 2", "cycle", "has read " + newPVC + " 30 times"},
		},
		"NoAddress": {
			happen: func(r *run) {
				r.Fault("loadBalancer", history.Fired)
				r.grow()
				r.op.Create("Service/db-2", r.OwnedBy(db), "spec: {type: LoadBalancer}")
			},
			keep: func(r *run) { r.op.Ask("get", newPVC); r.op.Ask("get", "Service/db-2") },
			want: []string{"Service/db-2 is a load balancer with no address", "fault loadBalancer (loadBalancer) has been active"},
		},
		"GateClosed": {
			happen: func(r *run) {
				r.Add("Pod/old", r.OwnedBy(db), activitytest.RunningPod)
				r.op.Update(db, fmt.Sprintf("status: {nodes: [{podUID: %s}]}", r.UID("Pod/old")))
				r.Remove("Pod/old")
				r.Set(db, "spec: {size: 3}")
				r.breakPod(`{spec: {readinessGates: [{conditionType: example.com/serving}]}, status: {conditions: [{type: ContainersReady, status: "True"}]}}`)
			},
			want: []string{"readiness gate example.com/serving is closed", "still lists what is gone: Pod/old"},
		},
		"ClassMissing": {
			happen: func(r *run) {
				helm, _ := r.collide()
				r.Step("uninstall", "remove the chart")
				helm.Uninstall()
				r.Remove("StorageClass/certs")
			},
			want: []string{`its StorageClass "certs" does not exist`, `during step "remove the chart"`, `helm (as "a", uninstalled at`, `olm (as "b")`},
		},
		"Forbidden": {
			happen: func(r *run) {
				helm, olm := r.collide()
				olm.Uninstall()
				helm.Refused("list", "PersistentVolumeClaim", http.StatusForbidden, `User "system:serviceaccount:a:op" cannot list`)
			},
			want: []string{"has made no volume", "operator a was denied", "ClusterRoleBinding/op binds b/op, and not a/op", `helm (as "a") and olm (as "b"`},
		},
		"Unschedulable": {happen: func(r *run) { r.breakPod(pendingPod) }, want: []string{"StatefulSet/db has 1 of 2 pods ready", "0/2 nodes are available"}},
		"ClaimMissing": {
			happen: func(r *run) { r.breakPod(pendingPod); r.Remove("PersistentVolumeClaim/data-db-1") },
			want:   []string{"PersistentVolumeClaim/data-db-1 was deleted at"},
		},
		"SecretMissing": {
			happen: func(r *run) {
				r.breakPod("{spec: {volumes: [{name: s, secret: {secretName: tls}}]}, status: {phase: Pending}}")
			},
			want: []string{"cannot start without Secret/tls", "Secret/tls has never existed"},
		},
		"CrashLoop": {
			happen: func(r *run) {
				r.breakPod(unreadyPod, "status: {containerStatuses: [{name: c, restartCount: 4, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 3}}}]}")
			},
			want: []string{"container c keeps exiting: 4 restarts, last with code 3"},
		},
		"ImagePull": {
			happen: func(r *run) {
				r.breakPod(unreadyPod, "status: {containerStatuses: [{name: c, image: nope, state: {waiting: {reason: ErrImagePull}}}]}")
			},
			want: []string{"cannot get the image nope"},
		},
		"NodeNotReady": {happen: func(r *run) { r.Existed("Node/node", unreadyPod); r.breakPod(unreadyPod) }, want: []string{"Node/node, is not ready"}},
		"PodsMissing": {
			happen: func(r *run) {
				r.Remove("Pod/db-1")
				r.Set(set, "status: {readyReplicas: 1}")
				r.Warn(set, "FailedCreate", "exceeded quota")
				r.Set("PersistentVolumeClaim/data-db-1", "{spec: {storageClassName: late}, status: {phase: Pending}}")
			},
			keep: func(r *run) { r.op.Ask("get", "PersistentVolumeClaim/data-db-1") },
			want: []string{"FailedCreate: exceeded quota"},
		},
		"WriteRejected": {
			happen: func(r *run) { r.Set(db, "spec: {size: 3}") },
			keep: func(r *run) {
				r.op.Refused("create", "Service/db-new", http.StatusUnprocessableEntity, "port is invalid")
			},
			want: []string{"to create Service/db-new, and is rejected with 422: port is invalid"},
		},
		"WebhookFailed": {
			happen: func(r *run) {
				r.Add("ValidatingWebhookConfiguration/v", "webhooks: [{name: v.example.com, clientConfig: {service: {namespace: ns, name: hook}}}]")
				r.Add("Service/hook", "spec: {selector: {app: hook}}")
				r.Set(db, "spec: {size: 3}")
			},
			keep: func(r *run) {
				r.op.Refused("update", set, http.StatusInternalServerError, `failed calling webhook "v.example.com": no endpoints`)
			},
			want: []string{"is served by Service/hook", "selects app=hook, and no pod has those labels"},
		},
		"ReconcileFailing": {
			happen: func(r *run) { r.Set(db, "spec: {size: 3}") },
			keep:   func(r *run) { r.op.Log("ERROR ns/db: division by zero"); r.op.Log("ERROR ns/dbx: something else") },
			want:   []string{"ERROR ns/db: division by zero"},
		},
		"OperatorNotRunning": {happen: func(r *run) { r.Set(db, "spec: {size: 3}"); r.op.Exit(137, true) }, want: []string{"operator op is not running", "with code 137"}},
	} {
		t.Run(reason, func(t *testing.T) {
			r := healthy(nil)
			c.happen(r)
			r.Every(second, timeout, func(int) {
				if c.keep != nil {
					c.keep(r)
				}
			})
			r.Fail("expect", "it grows", set)
			r.Mark(history.Deadline)
			step, converges := r.finding(t, "expect"), r.finding(t, "converges")
			assert.Equal(t, converges.Cause, step.Cause)
			for _, finding := range []reports.Finding{step, converges} {
				assert.Equal(t, reason, finding.Reason, words(finding))
				for _, want := range c.want {
					assert.Contains(t, words(finding), want)
				}
				assert.Equal(t, reason == "ClaimPending", strings.Contains(words(finding), "cycle"))
			}
		})
	}
}

func TestAnObjectThatWentWithItsOwner(t *testing.T) {
	const role, class = "ClusterRole/op", "StorageClass/certs"
	for _, ownerGoes := range []bool{true, false} {
		r := healthy(nil)
		r.Add(role)
		r.Add(class, r.OwnedBy(role))
		if ownerGoes {
			r.Remove(role)
			r.Add(role)
		}
		r.Remove(class)
		r.Fail("expect", "it stays", class)
		said := words(r.finding(t, "expect"))
		assert.Equal(t, ownerGoes, strings.Contains(said, "its owner "+role+" was deleted at"), said)
		assert.Equal(t, ownerGoes, strings.Contains(said, "has another UID"), said)
	}
}

func TestAPVCThatItsStatefulSetHasOutgrown(t *testing.T) {
	const pvc = "PersistentVolumeClaim/data-db-0"
	for size, reason := range map[string]string{"2Gi": "ClaimNotResized", "1024Mi": "Mismatch"} {
		r := healthy(nil)
		r.op.Delete(set)
		r.op.Create(set, r.OwnedBy(db), activitytest.Replicas(2, 2),
			fmt.Sprintf("spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: %s}}}}]}", size))
		r.Wait(timeout)
		r.Fail("expect", "it grows", pvc)
		finding := r.finding(t, "expect")
		assert.Equal(t, reason, finding.Reason, words(finding))
		for _, want := range []string{"still asks for 1Gi, but its template in StatefulSet/db for 2Gi", "StatefulSet/db was deleted at", "no operator has ever changed"} {
			assert.Equal(t, size == "2Gi", strings.Contains(words(finding), want), want)
		}
	}
}

func TestHangAfterAPassThatCameByTheObject(t *testing.T) {
	const thrown = "java.lang.IllegalArgumentException: bad unit"
	throw := func(r *run, heading string) {
		r.op.Log(heading)
		r.op.Log(thrown)
		r.op.Log("\tat a.B.parse(B.java:9)")
	}
	for name, c := range map[string]struct {
		then         func(r *run)
		reason, want string
	}{
		"an exception":      {func(r *run) { throw(r, "WARN a task raised an exception") }, "OperatorSilent", " it logged " + thrown},
		"a later exception": {func(r *run) { r.Wait(5 * second); throw(r, "WARN a task raised an exception") }, "Mismatch", ""},
		"another's":         {func(r *run) { throw(r, "WARN cannot reach other") }, "Mismatch", ""},
		"still at it":       {func(r *run) { r.Wait(10 * second); r.op.Log("INFO db: reconciliation is in progress") }, "OperatorSilent", "it still logged: INFO db"},
		"at another":        {func(r *run) { r.Wait(10 * second); r.op.Log("INFO other: reconciliation is in progress") }, "Mismatch", ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := healthy(nil)
			r.op.Database("other", 1)
			r.Wait(second)
			r.op.Ask("get", set)
			r.Wait(second)
			r.op.Ask("get", "PersistentVolumeClaim/data-db-0")
			c.then(r)
			r.Wait(timeout)
			r.Fail("expect", "it rolls", "Pod/db-0")
			finding := r.finding(t, "expect")
			assert.Equal(t, c.reason, finding.Reason, words(finding))
			assert.Contains(t, words(finding), c.want)
			assert.Equal(t, name == "an exception", strings.Contains(words(finding), thrown))
		})
	}
}

func TestHangBehindAStatusThatLooksWell(t *testing.T) {
	for reason, pass := range map[string][]string{
		"OperatorSilent": {"PersistentVolumeClaim/data-db-0"},
		"Mismatch":       {set, "PersistentVolumeClaim/data-db-0"},
	} {
		r := healthy(nil)
		r.op.Exit(0, true)
		next := r.op.Copy("new")
		next.Start()
		next.Ask("watch", "Database")
		for _, object := range pass {
			next.Ask("get", object)
		}
		r.Wait(timeout)
		r.Fail("expect", "new image", "Pod/db-0")
		assert.Equal(t, only("expect "+reason+" Pod/db-0"), r.found())
	}
}

func TestFailedStepNamesTheObjectThatIsNotReady(t *testing.T) {
	r := healthy(nil)
	r.breakPod(pendingPod)
	r.Fail("expect", "all pods", "Pod/db-0", "Pod/db-1")
	assert.Equal(t, only("expect Unschedulable Pod/db-1"), r.found())
}

func TestLoopAndPanicAreTheCauseOfWhatTheyHoldUp(t *testing.T) {
	for name, keep := range map[string]func(r *run, n int){
		"quiesces": func(r *run, n int) { r.op.Update(set, fmt.Sprintf("spec: {image: v%d}", n%2)) },
		"no-crash": func(r *run, _ int) { r.op.Log(`level=ERROR msg="Observed a panic" name=db panic="nil map"`) },
	} {
		r := healthy(nil)
		r.breakPod(unreadyPod)
		r.settle(second/2, func(n int) { keep(r, n) })
		assert.Equal(t, r.finding(t, name).Cause, r.finding(t, "converges").Cause, name)
	}
}

func TestFinalizerThatNeedsASecret(t *testing.T) {
	r := healthy(nil)
	r.Add("Secret/admin")
	r.op.Update(db, "metadata: {finalizers: [example.com/backup]}")
	r.Step("delete", "drop the secret")
	r.Remove("Secret/admin")
	r.Mark(history.Teardown)
	r.Terminate(db)
	r.Every(second, timeout, func(int) { r.op.Refused("get", "Secret/admin", http.StatusNotFound, "") })
	r.Mark(history.TornDown)

	finding := r.finding(t, "cleans-up")
	assert.Equal(t, "teardown", finding.Step)
	for _, want := range []string{"finalizer example.com/backup", "has read Secret/admin 30 times", `during step "drop the secret"`} {
		assert.Contains(t, words(finding), want)
	}
}

func TestResourcesWithOneCauseShareIt(t *testing.T) {
	r := healthy(checks{"truthful-status": {Level: "ignore"}})
	r.op.Database("second", 1)
	r.Remove("StorageClass/late")
	for _, name := range []string{"db", "second"} {
		r.Set("Pod/"+name+"-0", pendingPod)
		r.Set("PersistentVolumeClaim/data-"+name+"-0", "status: {phase: Pending}")
	}
	r.settle(0, nil)
	if findings := r.judged().Findings(); assert.Len(t, findings, 2) {
		assert.Equal(t, "ClassMissing StorageClass/late", findings[0].Cause)
		assert.Equal(t, findings[0].Cause, findings[1].Cause)
	}
}

// The terminal shows four facts, and the last words must be among them.
func TestAnExitIsExplainedByItsOwnPodsLastWords(t *testing.T) {
	r := healthy(nil)
	next := r.op.Copy("op-2")
	for _, line := range []string{"starting", "reading flags", "connecting", "no such file"} {
		r.op.Log("reconciled")
		next.Log(line)
	}
	next.Exit(127, false)
	r.Mark(history.Teardown)
	findings := r.judged().Findings()
	require.Len(t, findings, 1)
	assert.Equal(t, []string{"log: reading flags", "log: connecting", "log: no such file"}, findings[0].Facts[1:])
}
