package scenario

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func boundFrom(t *testing.T, text string) *Scenario {
	t.Helper()
	files, err := Parse("a.yaml", []byte(head+text))
	require.NoError(t, err)
	s, err := Case{File: files[0]}.Bind(Setting{Namespace: "run"})
	require.NoError(t, err)
	return s
}

func TestAStepKeepsItsKeyThroughEdits(t *testing.T) {
	before := boundFrom(t, `vars: {a: "false", b: "false"}
steps:
  - exec: ["${a}"]
  - exec: ["${b}"]
  - expect: Pod/web
  - expect: {object: Pod/db}
  - expect: {object: Pod/db}
`)
	keys := map[string]bool{}
	for i := range before.Steps {
		keys[before.StepKey(i)] = true
	}
	assert.Len(t, keys, len(before.Steps))

	after := boundFrom(t, `vars: {a: "true", b: "true"}
steps:
  - exec: [date]
  # a remark
  - exec: ['${b}']
  - expect:
      within: 5m
      object: Pod/db
`)
	assert.Equal(t, before.StepKey(1), after.StepKey(1))
	assert.Equal(t, before.StepKey(3), after.StepKey(2))
}

func TestAnIncludeThatDisturbsPassesThatOn(t *testing.T) {
	enter(t, map[string]string{"harm.yaml": "[{delete: Pod/a}, {delete: Pod/b}]"})
	s := boundFrom(t, "steps: [{include: harm.yaml, disturbs: true}, {settle: {}}]")
	assert.Equal(t, []bool{true, true, false}, []bool{s.Steps[0].Disturbs, s.Steps[1].Disturbs, s.Steps[2].Disturbs})
}
