package mutate

import (
	"encoding/json"
	"slices"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

const cacheSchema = `
type: object
properties:
  spec:
    type: object
    required: [image]
    properties:
      image: {type: string}
      replicas: {type: integer, minimum: 0, maximum: 5, default: 2}
      engine: {type: string, enum: [fast, safe], default: fast}
      metrics: {type: boolean}
      paused: {type: boolean}
      password: {type: string}
      ports: {type: object, properties: {http: {type: integer}}}
      tls: {type: object, properties: {enabled: {type: boolean}, secretName: {type: string}}}
      flags: {type: object, additionalProperties: {type: string}}
      legacy: {type: boolean, description: "Deprecated: use engine."}
      nodeSelector: {type: object, additionalProperties: {type: string}}
      env: {type: array, items: {type: object, properties: {name: {type: string}, value: {type: string}}}}
      ingress: {type: object, required: [host], properties: {enabled: {type: boolean}, host: {type: string}, tls: {type: boolean}}}
      storage: {type: object, properties: {size: {type: string}, storageClassName: {type: string}, shared: {type: boolean}}}
      pools: {type: array, items: {type: object, required: [name], properties: {name: {type: string}, replicas: {type: integer}}}}
`

const cache = `{apiVersion: example.com/v1, kind: Cache, metadata: {name: c}, spec: {
  image: "cache:7.1-slim", password: hunter2, flags: {}, storage: {size: 1Gi}, env: [{name: TOKEN, value: hunter2}], pools: [{name: a, replicas: 1}]}}`

func changesOfCache(t *testing.T) (*unstructured.Unstructured, []Change, map[string]Change) {
	var schema Schema
	require.NoError(t, yaml.Unmarshal([]byte(cacheSchema), &schema))
	resource := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(cache), resource))
	changes, byTitle := Of(schema, resource), map[string]Change{}
	for _, c := range changes {
		require.NotContains(t, byTitle, c.String())
		byTitle[c.String()] = c
	}
	return resource, changes, byTitle
}

func patched(t *testing.T, resource *unstructured.Unstructured, changes ...Change) (patch, result string) {
	operations, err := json.Marshal(Patch(resource.Object, changes...))
	require.NoError(t, err)
	decoded, err := jsonpatch.DecodePatch(operations)
	require.NoError(t, err)
	text, err := resource.MarshalJSON()
	require.NoError(t, err)
	text, err = decoded.Apply(text)
	require.NoError(t, err, "%s", operations)
	return string(operations), string(text)
}

func TestEachKindOfFieldIsChanged(t *testing.T) {
	_, _, byTitle := changesOfCache(t)
	for title, nature := range map[string]Nature{
		"metadata.annotations.seatrial.dev/explored-5e80=one": Plain,
		"spec.ports.http=31007":                               Doubtful,
		"spec.tls.enabled=true":                               Doubtful,
		"spec.flags.seatrial=1":                               OneWay,
		"spec.replicas=3":                                     Plain,
		"spec.replicas=0":                                     Doubtful,
		"spec.replicas=5":                                     Plain,
		"spec.engine=safe":                                    Plain,
		"spec.metrics=true":                                   Plain,
		"spec.metrics=false":                                  Plain,
		"spec.paused=true":                                    Unworkable,
		"spec.env extended":                                   Plain,
		"spec.env removed":                                    Plain,
		"spec.pools extended":                                 Doubtful,
		"spec.pools[0].replicas=2":                            Plain,
		"spec.ingress.tls=true":                               Doubtful,
		"spec.storage.size=2Gi":                               OneWay,
		"spec.image=cache:7.2-slim":                           OneWay,
		"spec.nodeSelector.kubernetes.io/os=linux":            Plain,
		"spec.nodeSelector.seatrial.dev/no-such-node=true":    Unworkable,
	} {
		if assert.Contains(t, byTitle, title) {
			assert.Equal(t, nature, byTitle[title].Nature, title)
		}
	}
	for title := range byTitle {
		assert.NotRegexp(t, `legacy|storageClassName|shared|image removed|storage removed|password=|\.name`, title)
	}
}

func TestEveryChangeAppliesAndCopiesNoCredential(t *testing.T) {
	resource, changes, _ := changesOfCache(t)
	var together []Change
	for _, c := range changes {
		patch, _ := patched(t, resource, c)
		assert.NotContains(t, patch, "hunter2")
		if !slices.ContainsFunc(together, c.Overlaps) {
			together = append(together, c)
		}
	}
	assert.Greater(t, len(together), 10)
	patched(t, resource, together...)
}

func TestAFieldComesWithWhatItNeedsToCount(t *testing.T) {
	resource, _, byTitle := changesOfCache(t)
	_, result := patched(t, resource, byTitle["spec.ingress.tls=true"])
	assert.Contains(t, result, `"ingress":{"enabled":true,"host":"one.seatrial.invalid","tls":true}`)
}

func TestANewKindOfFieldComesBeforeASecondValue(t *testing.T) {
	_, changes, _ := changesOfCache(t)
	place := func(title string) int {
		return slices.IndexFunc(changes, func(c Change) bool { return c.String() == title })
	}
	assert.Less(t, place("spec.env extended"), place("spec.replicas=5"))
}
