package scenario

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const frozen = "testdata/v1/every-key.yaml"

func TestFormatV1IsFrozen(t *testing.T) {
	const golden = "testdata/v1/every-key.golden"
	got, err := bindFile(t, frozen, nil).Marshal("testdata/v1")
	require.NoError(t, err)
	if *update {
		require.NoError(t, os.WriteFile(golden, got, 0o644))
	}
	want, err := os.ReadFile(golden)
	require.NoError(t, err)
	assert.Equal(t, string(want), string(got))
}

func TestFrozenSampleHasEveryKey(t *testing.T) {
	text, err := os.ReadFile(frozen)
	require.NoError(t, err)
	shared, err := os.ReadFile("testdata/v1/shared/leave.yaml")
	require.NoError(t, err)
	var visit func(reflect.Type)
	visit = func(typ reflect.Type) {
		switch typ.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			visit(typ.Elem())
		case reflect.Struct:
			for _, f := range fieldsOf(typ) {
				assert.Regexp(t, `\b`+f.key+":", string(text)+string(shared), "%s.%s", typ.Name(), f.key)
				visit(f.typ)
			}
		}
	}
	visit(reflect.TypeFor[Scenario]())
}

func TestMarshalRunsFromAnotherFolderInAnotherNamespace(t *testing.T) {
	dir := t.TempDir()
	first, err := bindFile(t, frozen, nil).Marshal(dir)
	require.NoError(t, err)
	assert.NotContains(t, string(first), setting.Namespace)
	path := filepath.Join(dir, "found.yaml")
	require.NoError(t, os.WriteFile(path, first, 0o644))

	again := bindFile(t, path, nil)
	chart, err := filepath.Abs("testdata/v1/chart")
	require.NoError(t, err)
	assert.Equal(t, chart, again.Steps[0].Install.Helm.Chart)
	second, err := again.Marshal(dir)
	require.NoError(t, err)
	assert.Equal(t, string(first), string(second))
}

func compiledSchema(t *testing.T) *jsonschema.Schema {
	text, err := Schema()
	require.NoError(t, err)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("scenario.json", document))
	schema, err := compiler.Compile("scenario.json")
	require.NoError(t, err)
	return schema
}

func TestSchemaAcceptsTheBundledScenarios(t *testing.T) {
	schema := compiledSchema(t)
	files, err := Load([]string{frozen, "../../../scenarios"})
	require.NoError(t, err)
	require.Greater(t, len(files), 1)
	for _, file := range files {
		assert.NoError(t, schema.Validate(file.root.Value(yamltree.Core)), file.Path)
	}
}

func TestSchemaRefusesMistakes(t *testing.T) {
	schema := compiledSchema(t)
	judge := func(rest string) error {
		trees, err := yamltree.Parse("s.yaml", []byte(head+rest))
		require.NoError(t, err)
		return schema.Validate(trees[0].Value(yamltree.Core))
	}
	require.NoError(t, judge("steps: [{settle: {}}]"))
	for _, rest := range []string{
		"",
		"steps: [{settle: {withn: 1s}}]",
		"steps: [{settle: {for: 30}}]",
		"steps: [{settle: {}, heal: x}]",
		"steps: [{fault: {watch: {action: lagg}}}]",
		"steps: [{expect: {objects: Pod, count: many}}]",
	} {
		assert.Error(t, judge(rest), rest)
	}
}
