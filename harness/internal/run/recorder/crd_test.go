package recorder

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestASchemaKeepsWhatChecksRead(t *testing.T) {
	crd := func(schema string) *unstructured.Unstructured {
		obj := &unstructured.Unstructured{}
		require.NoError(t, yaml.Unmarshal([]byte(`{kind: CustomResourceDefinition, spec: {versions: [{schema: {openAPIV3Schema: `+schema+`}}]}}`), obj))
		return obj
	}
	full := crd(`{type: object, description: prose, properties: {
		status: {x-kubernetes-preserve-unknown-fields: true, properties: {phase: {type: string}}},
		spec: {properties: {groups: {additionalProperties: {properties: {
			image: {type: string},
			ports: {x-kubernetes-list-map-keys: [number], items: {properties: {number: {type: integer}}}}}}}}}}}`)
	trimSchemas(full)
	assert.Equal(t, crd(`{properties: {
		status: {x-kubernetes-preserve-unknown-fields: true, properties: {phase: {}}},
		spec: {properties: {groups: {additionalProperties: {properties: {
			ports: {x-kubernetes-list-map-keys: [number], items: {properties: {}}}}}}}}}}`), full)
}
