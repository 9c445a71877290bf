package explore

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/harness/internal/campaign/explore/mutate"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/endstate"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/reports"
)

// webResource has the changes that a spec with these properties gives.
func webResource(t *testing.T, properties string) *resource {
	var schema mutate.Schema
	require.NoError(t, yaml.Unmarshal([]byte("{type: object, properties: {spec: {type: object, properties: {"+properties+"}}}}"), &schema))
	sample := &unstructured.Unstructured{Object: map[string]any{"metadata": map[string]any{}, "spec": map[string]any{}}}
	changes := slices.DeleteFunc(mutate.Of(schema, sample), func(c mutate.Change) bool { return strings.HasPrefix(c.Field(), "metadata") })
	return &resource{opening: &opening{}, object: &graph.Object{Ref: history.Ref{Kind: "Web", Name: "w"}}, survey: survey{changes: changes}}
}

// fourChanges is a plan in a form, and an explorer that has only that.
func fourChanges(t *testing.T, f form) (*explorer, trial) {
	r := webResource(t, "enableIngress: {type: boolean}, pdb: {type: boolean}, serviceType: {type: string}, tolerations: {type: array}")
	p, _ := f.plan(r, batches(r.changes)[0].changes)
	whole := trial{&subject{}, r.own(Spec, p)}
	file, err := os.Create(filepath.Join(t.TempDir(), journalName))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, file.Close()) })
	return &explorer{
		Options: Options{Progress: func(Progress) {}}, budgeted: t.Context(), journal: &journal{file: file}, trials: []trial{whole},
		done: map[string]entry{}, causes: map[string]*cause{}, troubled: map[string]string{}, erring: map[string]string{},
	}, whole
}

func fieldsOf(plans ...plan) string {
	var parts []string
	for _, p := range plans {
		var names []string
		for _, c := range p.changes {
			names = append(names, c.Name())
		}
		parts = append(parts, strings.Join(names, " "))
	}
	return strings.Join(parts, " | ")
}

func TestAFailureNamesTheChangesToTryAlone(t *testing.T) {
	_, whole := fourChanges(t, forms[0])
	for want, f := range map[string]reports.Finding{
		"enableIngress | pdb serviceType tolerations": {Reason: "ObjectExtra", Object: "Ingress/w"},
		"pdb | enableIngress serviceType tolerations": {Reason: "ObjectMissing", Object: "PodDisruptionBudget/w"},
		"serviceType | tolerations | enableIngress pdb": {Check: endstate.SameEndState, Explanation: []string{
			`spec.type: expected "ClusterIP", found "NodePort"`, "spec.tolerations[0].key: expected nothing", "it last wrote pdb",
		}},
		"enableIngress pdb | serviceType tolerations": {Message: "it is not ready"},
	} {
		assert.Equal(t, want, fieldsOf(whole.parts(whole.dividedAfter(outcome{Run: reports.Run{Findings: []reports.Finding{f}}}))...))
	}
}

func TestAChangeThatHasFailedComesLastAndKeepsItsBug(t *testing.T) {
	_, first := fourChanges(t, forms[0])
	e, next := fourChanges(t, forms[3])
	ingress := trial{first.subject, first.parts(division{{0}})[0]}
	e.record(ingress, entry{Run: reports.Run{Verdict: reports.Fail}, Bug: &reports.Bug{Cause: "kept"}})

	now, later := e.putOff(next)
	require.Len(t, later, 1)
	assert.Equal(t, "pdb serviceType tolerations | enableIngress", fieldsOf(now.plan, later[0].plan))
	assert.Len(t, e.trials, 2, "both count")
	assert.Equal(t, "kept", e.causeOf(later[0], diagnosis{symptom: "missing"}).key)
	assert.Equal(t, "Panic", e.causeOf(later[0], diagnosis{symptom: "Panic", grave: true}).key)
}

func TestPlansThatEndInOneErrorHaveOneCause(t *testing.T) {
	e, whole := fourChanges(t, forms[0])
	kept := e.causeOf(whole, diagnosis{symptom: "kept", erring: "the selector is invalid"})
	assert.Same(t, kept, e.causeOf(whole, diagnosis{symptom: "missing", erring: "the selector is invalid"}))
	assert.NotSame(t, kept, e.causeOf(whole, diagnosis{symptom: "missing", erring: "the port is taken"}))
}

func TestALabelThatStaysInATemplateGoesWithOthersThatStay(t *testing.T) {
	e, whole := fourChanges(t, forms[0])
	inTemplate := diagnosis{symptom: "kept in Deployment", merges: true}
	assert.Same(t, e.causeOf(whole, diagnosis{symptom: "kept in Deployment"}), e.causeOf(whole, inTemplate))
	assert.Same(t, e.causeOf(whole, diagnosis{symptom: keepsMetadata, merges: true}), e.causeOf(whole, inTemplate))
}

func TestOnlyOnePlanWaitsOutACause(t *testing.T) {
	e, whole := fourChanges(t, forms[0])
	waiting, stuck := newVigil(), diagnosis{symptom: "kept"}
	first, second := e.knows(whole, waiting), e.knows(whole, newVigil())
	assert.False(t, first(stuck))
	assert.True(t, second(stuck))
	assert.False(t, first(stuck), "it goes on waiting")
	assert.False(t, second(diagnosis{symptom: "other"}))
	waiting.end()
	assert.False(t, second(stuck), "the first has recovered")
}

func TestSecondValuesShareTheLastPlans(t *testing.T) {
	r := webResource(t, "a: {type: boolean}, b: {type: string, enum: [p, q]}, c: {type: boolean}")
	var repeats []bool
	for _, b := range batches(r.changes) {
		assert.Len(t, b.changes, 3)
		repeats = append(repeats, b.repeats)
	}
	assert.Equal(t, []bool{false, true}, repeats)
}
