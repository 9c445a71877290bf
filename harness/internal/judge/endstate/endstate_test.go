package endstate_test

import (
	"fmt"
	"iter"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity/activitytest"
	"github.com/seatrial/seatrial/harness/internal/judge/endstate"
	"github.com/seatrial/seatrial/reports"
)

type happening func(s *activitytest.Script, op activitytest.Operator)

// execute is the nth run of one scenario, with all that differs between clean runs.
func execute(t *testing.T, n int, happen happening) *endstate.State {
	t.Helper()
	s := activitytest.New(fmt.Sprintf("run-%0*d", n+1, n), nil)
	op := s.Install("op", "run")
	op.Database("db", 2)
	owned := s.OwnedBy("Database/db")
	ports := []string{"[{name: a, port: 1}, {name: b, port: 2}]", "[{name: b, port: 2}, {name: a, port: 1}]"}[n%2]
	op.Create("Service/db", owned, fmt.Sprintf("spec: {clusterIP: 10.0.0.%d, ports: %s}", n, ports))
	op.Create("Secret/db", owned, fmt.Sprintf("data: {key: digest-%d}", n))
	op.Create("ConfigMap/db", owned, fmt.Sprintf("data: {peers: db-0.db.%s.svc, mode: fast}", s.Namespace))
	op.Create("Deployment/proxy", owned, activitytest.Replicas(1, 1), "spec: {image: v2}")
	hash := fmt.Sprint("7d9f8b6c", n+4)
	set, pod := "proxy-"+hash, fmt.Sprintf("proxy-%s-x%dzzz", hash, n)
	s.Add("ReplicaSet/"+set, s.OwnedBy("Deployment/proxy"), "metadata: {labels: {pod-template-hash: "+hash+"}}")
	s.Add("Pod/"+pod, s.OwnedBy("ReplicaSet/"+set), activitytest.RunningPod, fmt.Sprintf("status: {podIP: 10.1.0.%d}", n),
		fmt.Sprintf("{metadata: {generateName: %s-, labels: {pod-template-hash: %s}}, spec: {nodeName: worker%d, volumes: [{name: kube-api-access-abcd%[3]d}]}}", set, hash, n))
	op.Update("Database/db", fmt.Sprintf(`status: {since: "2026-01-01T00:00:0%dZ", members: [{name: %s, uid: %s, ip: 10.1.0.%[1]d}]}`, n, pod, s.UID("Pod/"+pod)))
	if happen != nil {
		happen(s, op)
	}
	s.Mark(history.Teardown)
	s.Remove("Database/db")
	state, err := endstate.Of(s.All())
	require.NoError(t, err)
	return state
}

func found(findings []reports.Finding) (list []string) {
	for _, f := range findings {
		list = append(list, f.Reason+" "+f.Object)
	}
	return list
}

func TestCompare(t *testing.T) {
	remake := func(s *activitytest.Script, op activitytest.Operator) {
		op.Create("Secret/db", s.OwnedBy("Database/db"), "data: {key: other}")
	}
	const pvc = "PersistentVolumeClaim/data-db-0"
	for name, c := range map[string]struct {
		happen       happening
		fault, fresh string
	}{
		"nothing": {},
		"a word that only this run hid": {happen: func(_ *activitytest.Script, op activitytest.Operator) {
			op.Update("Deployment/proxy", `spec: {image: "[redacted]"}`)
		}},
		"a field": {
			func(_ *activitytest.Script, op activitytest.Operator) {
				op.Update("Deployment/proxy", "spec: {image: v1}")
			},
			"FieldDiffers Deployment/proxy", "FieldDiffers Deployment/proxy",
		},
		"a PVC's size": {
			func(s *activitytest.Script, _ activitytest.Operator) {
				s.Set(pvc, "spec: {resources: {requests: {storage: 2Gi}}}")
			},
			"FieldDiffers " + pvc, "FieldDiffers " + pvc,
		},
		"a child that never returns": {
			func(s *activitytest.Script, _ activitytest.Operator) { s.Remove("Service/db") },
			"ObjectMissing Service/db", "ObjectMissing Service/db",
		},
		"a child of the old release": {
			func(s *activitytest.Script, op activitytest.Operator) {
				op.Create("Service/old", s.OwnedBy("Database/db"))
			},
			"ObjectExtra Service/old", "ObjectExtra Service/old",
		},
		"a PVC that is kept": {
			happen: func(s *activitytest.Script, _ activitytest.Operator) { s.Add("PersistentVolumeClaim/data-db-2") },
			fault:  "ObjectExtra PersistentVolumeClaim/data-db-2",
		},
		"a child that the operator replaced": {
			happen: func(s *activitytest.Script, op activitytest.Operator) { op.Delete("Secret/db"); remake(s, op) },
			fault:  "CountDiffers Secret/db",
		},
		"a stale checksum": {
			happen: func(_ *activitytest.Script, op activitytest.Operator) {
				op.Update("Deployment/proxy", "spec: {template: {metadata: {annotations: {checksum: 0a1b2c3d4e}}}}")
			},
			fault: "FieldDiffers Deployment/proxy",
		},
		"the release that it came from": {
			happen: func(_ *activitytest.Script, op activitytest.Operator) {
				op.Update("Database/db", "status: {upgradedFrom: v1}")
			},
			fault: "FieldDiffers Database/db",
		},
		"a child that a fault took": {happen: func(s *activitytest.Script, op activitytest.Operator) { s.Remove("Secret/db"); remake(s, op) }},
		"a child that is replaced after an edit": {happen: func(s *activitytest.Script, op activitytest.Operator) {
			s.Record(history.Record{Step: &history.Step{Traits: history.Traits{history.Edits}, Phase: history.Passed, Objects: []history.Ref{s.Ref("Secret/db")}}})
			op.Delete("Secret/db")
			remake(s, op)
		}},
		"a PVC that another made is tidied up": {happen: func(s *activitytest.Script, op activitytest.Operator) {
			s.Add("PersistentVolumeClaim/data-db-2")
			op.Delete("PersistentVolumeClaim/data-db-2")
		}},
		"a PVC's old label": {
			happen: func(s *activitytest.Script, _ activitytest.Operator) { s.Set(pvc, "metadata: {labels: {version: v1}}") },
			fault:  "FieldDiffers " + pvc,
		},
		"generations and old conditions": {happen: func(s *activitytest.Script, op activitytest.Operator) {
			op.Update("Database/db", `status: {observedGeneration: 7, conditions: [{type: Ready, status: "True", reason: Recovered}, {type: Upgrading, status: "False"}]}`)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			clean, got := []*endstate.State{execute(t, 0, nil), execute(t, 1, nil)}, execute(t, 3, c.happen)
			for check, want := range map[string]string{endstate.SameEndState: c.fault, endstate.UpgradeEqualsFresh: c.fresh} {
				baseline := clean
				if check == endstate.UpgradeEqualsFresh {
					baseline = clean[:1]
				}
				findings := endstate.Compare(baseline, got, endstate.Options{Check: check})
				if want == "" {
					assert.Empty(t, findings, check)
				} else {
					assert.Equal(t, []string{want}, found(findings), check)
				}
			}
		})
	}
}

func TestNoiseIsLearntFromCleanRuns(t *testing.T) {
	leader := func(name string) happening {
		return func(_ *activitytest.Script, op activitytest.Operator) {
			op.Update("Database/db", "status: {leader: "+name+"}")
		}
	}
	got, options := execute(t, 2, leader("c")), endstate.Options{Check: endstate.SameEndState}
	assert.Empty(t, endstate.Compare([]*endstate.State{execute(t, 0, leader("a")), execute(t, 1, leader("b"))}, got, options))

	steady := []*endstate.State{execute(t, 0, leader("a")), execute(t, 1, leader("a"))}
	findings := endstate.Compare(steady, got, options)
	require.Len(t, findings, 1)
	assert.Equal(t, reports.SeverityFail, findings[0].Severity)
	assert.Equal(t, `status.leader: expected "a", found "c"`, findings[0].Explanation[0])

	options.Config = history.CheckConfig{Level: "warn"}
	assert.Equal(t, reports.SeverityWarn, endstate.Compare(steady, got, options)[0].Severity)
	options.Config = history.CheckConfig{Except: []history.Exception{{Object: "Database", Field: "status.leader"}}}
	assert.Empty(t, endstate.Compare(steady, got, options))
}

func TestWhatOnlyLooksLikeNoiseIsCompared(t *testing.T) {
	update := func(object, fields string) func(string) happening {
		return func(value string) happening {
			return func(s *activitytest.Script, op activitytest.Operator) {
				s.Records[0].Header.DigestKey = "one"
				op.Update(object, strings.ReplaceAll(fields, "VALUE", value))
			}
		}
	}
	roles := func(leader string) happening {
		return func(s *activitytest.Script, op activitytest.Operator) {
			op.Update("Database/db", "status: {leader: "+leader+"}")
			for _, pod := range []string{"db-0", "db-1"} {
				op.Update("Pod/"+pod, fmt.Sprintf(`metadata: {labels: {leads: "%t"}}`, pod == leader))
			}
		}
	}
	workers := func(removed string) happening {
		return func(s *activitytest.Script, op activitytest.Operator) {
			for _, n := range []string{"a", "b"} {
				op.Create("Pod/worker-"+n, s.OwnedBy("Database/db"), "metadata: {generateName: worker-, labels: {slot: "+n+"}}")
			}
			op.Delete("Pod/worker-" + removed)
		}
	}
	conditions := update("Database/db", `status: {conditions: [{type: Ready, status: "True"}VALUE]}`)
	for name, c := range map[string]struct {
		happen     func(string) happening
		clean, got string
		differs    bool
	}{
		"an image with a date":      {update("Deployment/proxy", `spec: {image: "db:VALUE"}`), "16-20240101", "16-20250301", true},
		"a version of four numbers": {update("Database/db", `status: {version: "VALUE"}`), "23.8.2.7", "23.8.9.1", true},
		"a Secret's value":          {update("Secret/db", "data: {key: VALUE}"), "digest-a", "digest-b", true},
		"a new bad condition":       {conditions, "", `, {type: SplitBrain, status: "True"}`, true},
		"a new harmless condition":  {conditions, "", `, {type: Degraded, status: "False"}`, false},
		"another leader":            {roles, "db-0", "db-1", false},
		"another worker is removed": {workers, "a", "b", false},
	} {
		t.Run(name, func(t *testing.T) {
			clean := []*endstate.State{execute(t, 0, c.happen(c.clean)), execute(t, 1, c.happen(c.clean))}
			findings := endstate.Compare(clean, execute(t, 2, c.happen(c.got)), endstate.Options{Check: endstate.SameEndState})
			assert.Equal(t, c.differs, len(findings) > 0, findings)
			assert.NotContains(t, fmt.Sprint(findings), "digest-")
		})
	}
}

func TestAStageThatARestartBringsForward(t *testing.T) {
	stage := func(s *activitytest.Script, op activitytest.Operator) {
		op.Create("Service/late", s.OwnedBy("Database/db"))
	}
	var clean []*endstate.State
	var records iter.Seq2[history.Record, error]
	clean = append(clean, execute(t, 0, func(s *activitytest.Script, op activitytest.Operator) {
		s.Mark(history.Restart)
		stage(s, op)
		records = s.All()
	}))
	got, options := execute(t, 1, stage), endstate.Options{Check: endstate.SameEndState}
	require.NotEmpty(t, endstate.Compare(clean, got, options))
	later, err := endstate.AtTeardown(records)
	require.NoError(t, err)
	assert.Empty(t, endstate.Compare(append(clean, later), got, options))
}

func TestASuitesRandomNamespacesHideNothing(t *testing.T) {
	test := func(namespace, mode string) happening {
		return func(s *activitytest.Script, op activitytest.Operator) {
			s.Step("suite", "tests")
			s.Add("Namespace/" + namespace)
			s.Namespace = namespace
			op.Create("ConfigMap/tested", fmt.Sprintf("data: {mode: %s, peer: db.%s.svc}", mode, namespace))
		}
	}
	clean := []*endstate.State{execute(t, 0, test("kuttl-test-calm-owl", "fast")), execute(t, 1, test("kuttl-test-shy-fox", "fast"))}
	options := endstate.Options{Check: endstate.SameEndState}
	assert.Empty(t, endstate.Compare(clean, execute(t, 2, test("kuttl-test-big-ant", "fast")), options))
	assert.Equal(t, []string{"FieldDiffers ConfigMap/tested"}, found(endstate.Compare(clean, execute(t, 2, test("kuttl-test-big-ant", "slow")), options)))
}
