package expression

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLibraries(t *testing.T) {
	self := map[string]any{"n": int64(2), "size": "1536Mi", "namespace": "a-b", "list": []any{"b", "a"}}
	for _, source := range []string{
		"self.n < 2.5",
		"self.namespace.split('-').join('.') == 'a.b'",
		"self.list.sort() == ['a', 'b'] && sets.contains(self.list, ['a'])",
		"math.greatest(self.n, 1) == 2",
		"string(base64.decode('aGk=')) == 'hi'",
		"cel.bind(x, self.n, x * x == 4)",
		"self.?missing.orValue(0) == 0",
		"quantity(self.size).isGreaterThan(quantity('1Gi'))",
		"self.list.all(i, v, i < 2)",
	} {
		program, err := CompileBool(source, "self")
		require.NoError(t, err, source)
		holds, err := program.Holds(map[string]any{"self": self})
		require.NoError(t, err, source)
		assert.True(t, holds, source)
	}
}

func TestEvalGivesJSON(t *testing.T) {
	program, err := Compile("{'names': pods.map(p, p.name), 'none': null}", "pods")
	require.NoError(t, err)
	got, err := program.Eval(map[string]any{"pods": []any{map[string]any{"name": "a"}}})
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"names": []any{"a"}, "none": nil}, got)
}

func TestWhatAnExpressionReads(t *testing.T) {
	program, err := Compile("has(self.spec.x) && self.status.phase == 'a' && [1].all(items, items > 0)", "self", "items")
	require.NoError(t, err)
	assert.Equal(t, [][]string{{"spec"}, {"status", "phase"}}, program.Fields("self"))
	assert.False(t, program.Uses("items"))
}

func TestCostLimit(t *testing.T) {
	_, err := Compile(strings.Repeat("[0,1,2,3,4,5,6,7,8,9].all(x, ", 9) + "x >= 0" + strings.Repeat(")", 9))
	require.ErrorIs(t, err, ErrCost, "known before it runs")

	program, err := Compile("items.all(a, items.all(b, items.all(c, c == null)))", "items")
	require.NoError(t, err)
	holds, err := program.Holds(map[string]any{"items": make([]any, 10)})
	require.NoError(t, err)
	assert.True(t, holds)
	_, err = program.Holds(map[string]any{"items": make([]any, 100)})
	require.ErrorIs(t, err, ErrCost)
}
