package field_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
)

func TestDiff(t *testing.T) {
	for _, c := range []struct {
		before, after string
		want          []string
	}{
		{"a: {b: 1}", "a: {b: 1}", nil},
		{"a: {b: 1, c: 1}", "a: {b: 2, d: {e: 1}}", []string{"a.b", "a.c", "a.d.e"}},
		{"a: [{type: X, v: 1}, {type: Z, v: 1}]", "a: [{type: Z, v: 2}, {type: X, v: 1}]", []string{"a[Z].v"}},
		{"a: [{name: x}, {name: z}]", "a: [{name: z}, {name: x}]", []string{"a"}},
		{"a: [p, q]", "a: [p, r]", []string{"a[1]"}},
		{"a: {b: 1}", "a: [1]", []string{"a"}},
	} {
		var before, after map[string]any
		require.NoError(t, yaml.Unmarshal([]byte(c.before), &before))
		require.NoError(t, yaml.Unmarshal([]byte(c.after), &after))
		var paths []string
		for _, change := range field.Diff(before, after) {
			paths = append(paths, change.Path)
		}
		assert.Equal(t, c.want, paths, "%s to %s", c.before, c.after)
	}
}

func TestExceptions(t *testing.T) {
	ref, path := history.Ref{Kind: "StatefulSet", Name: "db-a"}, "status.conditions[Ready].reason"
	for object, hidden := range map[string]bool{"": true, "statefulsets.apps": true, "sts/db-*": true, "*/db-a": true, "Pod": false, "StatefulSet/db": false} {
		assert.Equal(t, hidden, field.Exceptions{{Object: object}}.Hide(ref, path), object)
	}
	for parent, hidden := range map[string]bool{
		"status": true, ".status.conditions.reason": true, "status.conditions[*].reason": true, "status.conditions[Ready]": true,
		"status.conditions[Other]": false, "status.cond": false,
	} {
		assert.Equal(t, hidden, field.Exceptions{{Field: parent}}.Hide(ref, path), parent)
	}
	assert.False(t, field.Exceptions{{Field: "status"}}.Hide(ref, ""), "a field does not hide its object")
}
