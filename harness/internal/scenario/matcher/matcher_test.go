package matcher

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

func parse(t *testing.T, text string) scenario.Object {
	trees, err := yamltree.Parse("", []byte(text))
	require.NoError(t, err)
	return trees[0].Value(yamltree.Core).(scenario.Object)
}

func object(t *testing.T, kind, name, rest string) *unstructured.Unstructured {
	u := &unstructured.Unstructured{Object: parse(t, rest)}
	u.SetAPIVersion("v1")
	u.SetKind(kind)
	u.SetName(name)
	return u
}

func eval(t *testing.T, spec scenario.Condition, selected ...*unstructured.Unstructured) *Mismatch {
	spec.Objects = "Pod"
	c, err := Compile(spec, scenario.Vars{"least": int64(2)})
	require.NoError(t, err)
	pods, err := FetchSchema(t.Context(), nil, schema.GroupVersionKind{Version: "v1", Kind: "Pod"})
	require.NoError(t, err)
	return c.Eval(selected, pods)
}

const pod = `
metadata: {labels: {size: 1Gi, version: "1.0"}}
spec:
  priority: 3
  containers:
    - {name: a, image: x, args: [p, q], resources: {requests: {memory: 1Gi, cpu: 500m}, limits: {cpu: "2"}}}
    - {name: b, image: x}
status: {conditions: [{type: Initialized, status: "True"}, {type: Ready, status: "False"}]}
`

func TestMatch(t *testing.T) {
	for want, holds := range map[string]bool{
		`{}`:                                                              true,
		`spec: {priority: 3.0}`:                                           true,
		`spec: {priority: "3"}`:                                           false,
		`spec: {priority: 0}`:                                             false,
		`spec: {priority: null}`:                                          false,
		`spec: {priority: {}}`:                                            false,
		`spec: {containers: 1}`:                                           false,
		`spec: {containers: []}`:                                          false,
		`spec: {volumes: []}`:                                             true,
		`spec: {volumes: [{}]}`:                                           false,
		`spec: {nodeName: null}`:                                          true,
		`spec: {os: {name: ""}}`:                                          true,
		`spec: {os: {name: a}}`:                                           false,
		`spec: {hostPID: false}`:                                          true,
		`spec: {hostPID: true}`:                                           false,
		`spec: {overhead: {a: 0}}`:                                        true,
		`spec: {overhead: {a: 0Gi}}`:                                      true,
		`spec: {containers: [{name: b}, {name: a}]}`:                      true,
		`spec: {containers: [{image: x}, {name: a}]}`:                     true,
		`spec: {containers: [{name: a}, {name: a}]}`:                      false,
		`spec: {containers: [{args: [q]}]}`:                               true,
		`spec: {containers: [{name: b, args: []}]}`:                       true,
		`spec: {containers: [{resources: {limits: {cpu: 2}}}]}`:           true,
		`spec: {containers: [{resources: {requests: {cpu: 0.5}}}]}`:       true,
		`spec: {containers: [{resources: {requests: {memory: 1G}}}]}`:     false,
		`spec: {containers: [{resources: {requests: {cpu: 1e9999}}}]}`:    false,
		`spec: {containers: [{resources: {requests: {memory: 1024Mi}}}]}`: true,
		`metadata: {labels: {size: 1024Mi}}`:                              false,
		`metadata: {labels: {version: "1"}}`:                              false,
		`status: {conditions: [{type: Ready, status: "True"}]}`:           false,
	} {
		m := eval(t, scenario.Condition{Match: parse(t, want)}, object(t, "Pod", "p", pod))
		assert.Equal(t, holds, m == nil, "%s: %+v", want, m)
	}
}

func TestDetailsShowExpectedBesideFound(t *testing.T) {
	m := eval(t, scenario.Condition{Match: parse(t, `
spec: {priority: 4, nodename: n, containers: [{name: a, args: [z]}]}
status: {conditions: [{type: Ready, status: "True"}]}`)}, object(t, "Pod", "p", pod))
	require.NotNil(t, m)
	assert.Equal(t, []string{
		`Pod/p: spec.containers[name=a].args: expected an item "z", found ["p","q"]`,
		`Pod/p: spec.nodename: expected "n", found nothing (there is no field "nodename"; did you mean "nodeName"?)`,
		`Pod/p: spec.priority: expected 4, found 3`,
		`Pod/p: status.conditions[type=Ready].status: expected "True", found "False"`,
	}, m.Details)
}

func TestSelections(t *testing.T) {
	one, two := object(t, "Pod", "a", "spec: {priority: 1}"), object(t, "Pod", "b", "spec: {priority: 2}")
	both := []*unstructured.Unstructured{two, one}
	for _, c := range []struct {
		spec     scenario.Condition
		selected []*unstructured.Unstructured
		reason   string
	}{
		{scenario.Condition{}, both, ""},
		{scenario.Condition{}, nil, NotFound},
		{scenario.Condition{Match: scenario.Object{}}, nil, NotFound},
		{scenario.Condition{CEL: "true"}, nil, NotFound},
		{scenario.Condition{CEL: "self.spec.priority > 0"}, nil, NotFound},
		{scenario.Condition{CEL: "self in items"}, nil, NotFound},
		{scenario.Condition{CEL: "items.all(p, false)"}, nil, ""},
		{scenario.Condition{CEL: "size(items) >= vars.least"}, nil, CELFalse},
		{scenario.Condition{CEL: "size(items) >= vars.least && items[0].metadata.name == 'a'"}, both, ""},
		{scenario.Condition{CEL: "self.spec.priority < size(items)"}, both, CELFalse},
		{scenario.Condition{CEL: "self.spec"}, both, CELError},
		{scenario.Condition{Count: new(0), CEL: "self.spec.priority > 0"}, nil, ""},
		{scenario.Condition{Count: new(0)}, both, CountDiffers},
		{scenario.Condition{Count: new(1), Match: parse(t, "spec: {priority: 1}")}, both, CountDiffers},
		{scenario.Condition{Count: new(2), Match: parse(t, "spec: {priority: 1}")}, both, FieldsDiffer},
		{scenario.Condition{Absent: true}, nil, ""},
		{scenario.Condition{Absent: true}, both, StillPresent},
	} {
		reason := ""
		if m := eval(t, c.spec, c.selected...); m != nil {
			reason = m.Reason
		}
		assert.Equal(t, c.reason, reason, "%+v with %d", c.spec, len(c.selected))
	}
}

func TestAMissingKeyIsAMismatchThatSaysSo(t *testing.T) {
	m := eval(t, scenario.Condition{CEL: "self.status.ready == self.spec.priority"}, object(t, "Pod", "p", pod))
	require.NotNil(t, m)
	assert.Equal(t, "Pod/p: self.status.ready == self.spec.priority cannot be evaluated: no such key: ready", m.Message)
	assert.Equal(t, []string{"Pod/p: status.ready: found nothing", "Pod/p: spec.priority: found 3"}, m.Details)
}

func TestASecretsValuesAreNeverShown(t *testing.T) {
	secret := object(t, "Secret", "s", "{data: {key: hunter2}, metadata: {annotations: {copy: hunter2}}}")
	for _, spec := range []scenario.Condition{
		{Match: parse(t, "data: {key: hunter3}")},
		{Match: parse(t, "data: []")},
		{Match: parse(t, "metadata: 1")},
		{CEL: "self.data.key == 'hunter3'"},
		{CEL: "size(self.data) == 2"},
		{CEL: "self.data[self.data.key] == ''"},
		{CEL: "items.all(s, timestamp(s.data.key) == null)"},
	} {
		m := eval(t, spec, secret)
		require.NotNil(t, m)
		assert.NotContains(t, fmt.Sprint(*m), "hunter")
	}
}

func TestQuantitiesOfACustomResource(t *testing.T) {
	replies := map[string]string{
		"/apis/example.com/v1": `{"resources": [{"name": "dbs/status", "kind": "DB"}, {"name": "dbs", "kind": "DB"}]}`,
		"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/dbs.example.com": `{"spec": {"versions": [{"name": "v1", "schema": {"openAPIV3Schema": {"properties": {
			"port": {"x-kubernetes-int-or-string": true},
			"disks": {"items": {"additionalProperties": {"x-kubernetes-int-or-string": true, "pattern": "^[0-9]+(([KMGTPE]i)|[numkMGTPE])?$"}}}}}}}]}}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(replies[r.URL.Path]))
	}))
	defer server.Close()
	client, err := discovery.NewDiscoveryClientForConfig(&rest.Config{Host: server.URL})
	require.NoError(t, err)
	s, err := FetchSchema(t.Context(), client, schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "DB"})
	require.NoError(t, err)

	got := parse(t, "{port: 1000, disks: [{size: 2048Mi}]}")
	assert.True(t, matches(parse(t, "disks: [{size: 2Gi}]"), got, s))
	assert.False(t, matches(parse(t, "disks: [{size: 2Gi}]"), got, nil))
	assert.False(t, matches(parse(t, "port: 1k"), got, s))
}

func randomValue(r *rand.Rand, depth int) any {
	switch kind := r.IntN(3); {
	case depth > 0 && kind == 0:
		list := []any{}
		for range r.IntN(5) {
			list = append(list, randomValue(r, depth-1))
		}
		return list
	case depth > 0 && kind == 1:
		object := map[string]any{}
		for range r.IntN(4) {
			object[[]string{"name", "type", "a"}[r.IntN(3)]] = randomValue(r, depth-1)
		}
		return object
	default:
		return []any{"", "x", int64(0), int64(1), true, false}[r.IntN(6)]
	}
}

// loosen drops fields and items, and shuffles lists.
func loosen(r *rand.Rand, value any) any {
	switch v := value.(type) {
	case map[string]any:
		out := map[string]any{}
		for _, key := range []string{"name", "type", "a"} {
			if child, ok := v[key]; ok && r.IntN(3) > 0 {
				out[key] = loosen(r, child)
			}
		}
		return out
	case []any:
		out := []any{}
		for _, i := range r.Perm(len(v)) {
			if len(out) == 0 || r.IntN(4) > 0 {
				out = append(out, loosen(r, v[i]))
			}
		}
		return out
	}
	return value
}

func TestAnySubsetInAnyOrderMatches(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		got := randomValue(r, 4)
		want := loosen(r, got)
		require.True(t, matches(want, got, nil), "%v in %v", want, got)
	}
}

func TestEveryMismatchHasADetail(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 20_000 {
		want, got := randomValue(r, 3), randomValue(r, 3)
		require.Equal(t, matches(want, got, nil), len(differ{}.between(want, got, nil, "")) == 0, "%v in %v", want, got)
	}
}

func TestPairingAgreesWithTryingEveryOrder(t *testing.T) {
	var exhaustive func(want, got []any) bool
	exhaustive = func(want, got []any) bool {
		for j := range got {
			if len(want) > 0 && matches(want[0], got[j], nil) && exhaustive(want[1:], slices.Delete(slices.Clone(got), j, j+1)) {
				return true
			}
		}
		return len(want) == 0
	}
	r := rand.New(rand.NewPCG(3, 3))
	flags := func(chance int) (list []any) {
		for range 6 {
			item := map[string]any{}
			for _, key := range []string{"a", "b", "c", "d"} {
				if r.IntN(100) < chance {
					item[key] = true
				}
			}
			list = append(list, item)
		}
		return list
	}
	outcomes := map[bool]int{}
	for range 3000 {
		want, got := flags(30), flags(60)
		outcomes[matches(want, got, nil)]++
		require.Equal(t, exhaustive(want, got), matches(want, got, nil), "%v in %v", want, got)
	}
	assert.Greater(t, min(outcomes[true], outcomes[false]), 500)
}

// Trying every order would take 299! steps to refuse this.
func TestPairingRefusesALongListOfLikeItems(t *testing.T) {
	want := slices.Repeat([]any{"x"}, 300)
	assert.False(t, matches(want, append(slices.Clone(want[1:]), "y"), nil))
}

func TestAComparisonShowsBothSides(t *testing.T) {
	m := eval(t, scenario.Condition{CEL: "items.filter(p, p.metadata.name == 'p').size() >= 1 + 1"}, object(t, "Pod", "p", pod))
	require.NotNil(t, m)
	assert.Equal(t, []string{"expected a value >= 2, found 1", "found Pod/p"}, m.Details)
}

func TestAMisspeltFieldIsNotAnOmittedOne(t *testing.T) {
	schema := &Schema{builtIn: reflect.TypeFor[appsv1.Deployment]()}
	eval := func(key string, want any) *Mismatch {
		condition, err := Compile(scenario.Condition{Match: scenario.Object{"status": scenario.Object{key: want}}}, nil)
		require.NoError(t, err)
		return condition.Eval([]*unstructured.Unstructured{{Object: scenario.Object{"kind": "Deployment"}}}, schema)
	}
	assert.Nil(t, eval("unavailableReplicas", int64(0)))
	assert.Nil(t, eval("unavailableReplica", nil))
	mismatch := eval("unavailableReplica", int64(0))
	require.NotNil(t, mismatch)
	assert.Contains(t, mismatch.Message, `did you mean "unavailableReplicas"?`)
}
