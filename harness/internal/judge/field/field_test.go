package field_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"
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
		for _, change := range field.Diff(field.Schema{}, before, after) {
			paths = append(paths, change.Path.String())
		}
		assert.Equal(t, c.want, paths, "%s to %s", c.before, c.after)
	}
}

func TestExceptions(t *testing.T) {
	ref, path := history.Ref{Kind: "StatefulSet", Name: "db-a"}, field.Of("status", "conditions").Item("Ready").Field("reason")
	for object, hidden := range map[string]bool{"": true, "statefulsets.apps": true, "sts/db-*": true, "*/db-a": true, "Pod": false, "StatefulSet/db": false} {
		assert.Equal(t, hidden, field.Exceptions{{Object: object}}.Hide(ref, path), object)
	}
	for parent, hidden := range map[string]bool{
		"status": true, ".status.conditions.reason": true, "status.conditions[*].reason": true, "status.conditions[Ready]": true,
		"status.conditions[Other]": false, "status.cond": false,
	} {
		assert.Equal(t, hidden, field.Exceptions{{Field: parent}}.Hide(ref, path), parent)
	}
	assert.False(t, field.Exceptions{{Field: "status"}}.Hide(ref, nil), "a field does not hide its object")
}

func TestListKeysComeFromTheSchema(t *testing.T) {
	parse := func(text string) (object map[string]any) {
		require.NoError(t, yaml.Unmarshal([]byte(text), &object))
		return object
	}
	crd := field.OpenAPI(parse("properties: {users: {x-kubernetes-list-map-keys: [db, login], items: {}}}"))
	changes := field.Diff(crd, parse("users: [{db: a, login: x}, {db: b, login: x}]"), parse("users: [{db: b, login: x, admin: true}, {db: a, login: x}]"))
	require.Len(t, changes, 1)
	assert.Equal(t, "users[b,x].admin", changes[0].Path.String())

	service := field.BuiltIn(schema.GroupVersionKind{Version: "v1", Kind: "Service"})
	changes = field.Diff(service, parse("spec: {ports: [{name: web, port: 80}]}"), parse("spec: {ports: [{name: http, port: 80}]}"))
	require.Len(t, changes, 1)
	assert.Equal(t, "spec.ports[80].name", changes[0].Path.String())
	assert.True(t, changes[0].Path.Within("spec.ports[http]"), "a scenario may pick an item by name")
}

func TestKeysMayHaveDots(t *testing.T) {
	path := field.Of("metadata", "annotations", "example.com/last-seen")
	assert.True(t, path.Within("metadata.annotations.example.com/last-seen"))
	assert.False(t, path.Within("metadata.annotations.example.com/last"))
	assert.False(t, path.Under("metadata", "annotations", "example"))
	assert.Equal(t, "last-seen", path.Leaf())
}
