package validate

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/scenario"
)

const cacheCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: caches.example.com}
spec:
  group: example.com
  names: {kind: Cache, plural: caches}
  versions:
    - name: v1
      served: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [replicas, policy]
              x-kubernetes-validations: [{rule: self.replicas % 2 == 1, message: a quorum is odd}]
              properties:
                replicas: {type: integer}
                policy: {type: string, enum: [lru, lfu], default: lru}
                password: {type: string, pattern: "^[a-z]+$"}
`

func cacheFiles(steps, spec string) map[string]string {
	return map[string]string{
		"crd.yaml": cacheCRD, "chart/crds/crd.yaml": cacheCRD, "chart/Chart.yaml": "{apiVersion: v2, name: op, version: 1.0.0}",
		"webhook.yaml": `{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: a},
  webhooks: [{name: a, rules: [{apiGroups: [example.com], resources: [caches]}]}]}`,
		"cache.yaml": "apiVersion: example.com/v1\nkind: Cache\nmetadata: {name: a}\nspec:\n  " + spec,
		"s.yaml":     "seatrial: v1\nname: s\nsteps: [" + steps + ", {apply: cache.yaml}]",
	}
}

func TestCustomResourcesAreCheckedAgainstTheirCRDs(t *testing.T) {
	for _, install := range []string{"{apply: crd.yaml}", "{install: {name: op, helm: {chart: chart}}}"} {
		require.NoError(t, load(t, scenario.Setting{}, cacheFiles(install, "replicas: 3")))
		for spec, want := range map[string]string{
			"{replicas: 1, polcy: lru}":       `cache.yaml:5:17: unknown field "spec.polcy" in Cache/a; did you mean "policy"?`,
			"policy: lfu":                     `cache.yaml:4:1: Cache/a lacks spec.replicas, which its CRD requires`,
			"replicas: three":                 `cache.yaml:5:3: spec.replicas in Cache/a must be of type integer`,
			"replicas: 2":                     `cache.yaml:4:1: spec in Cache/a is refused by its CRD: a quorum is odd`,
			"{replicas: 1, policy: x}":        `cache.yaml:5:17: spec.policy in Cache/a is refused by its CRD: supported values: "lru", "lfu"`,
			"{replicas: 1, password: S3cret}": `cache.yaml:5:17: spec.password in Cache/a should match '^[a-z]+$'`,
		} {
			assert.EqualError(t, load(t, scenario.Setting{}, cacheFiles(install, spec)), want)
		}
	}
	for slip, want := range map[[2]string]string{{"/v1", "/v2"}: "does not serve v2; it serves v1", {"Cache", "Cahce"}: `did you mean "Cache"?`} {
		files := cacheFiles("{apply: crd.yaml}", "replicas: 1")
		files["cache.yaml"] = strings.Replace(files["cache.yaml"], slip[0], slip[1], 1)
		assert.ErrorContains(t, load(t, scenario.Setting{}, files), want)
	}
}

func TestWhatTheClusterMayStillAcceptIsValid(t *testing.T) {
	const mutated = "{install: {name: op, manifests: [crd.yaml, webhook.yaml]}}"
	assert.NoError(t, load(t, scenario.Setting{}, cacheFiles(mutated, "policy: lfu")))
	assert.ErrorContains(t, load(t, scenario.Setting{}, cacheFiles(mutated, "polcy: lfu")), "unknown field")
	assert.NoError(t, load(t, scenario.Setting{}, cacheFiles("{apply: crd.yaml}, {apply: cache.yaml, with: {merge: {spec: {replicas: 1}}}}", "policy: lfu")))
	assert.NoError(t, load(t, scenario.Setting{}, cacheFiles("{apply: crd.yaml}, {exec: [make, install]}", "newer: 1")))
	assert.NoError(t, load(t, scenario.Setting{}, cacheFiles("{apply: crd.yaml}, {patch: {object: crd/caches.example.com, merge: {a: b}}}", "newer: 1")))
}

func TestAMissingSubchartIsAnErrorUnlessItIsSwitchedOff(t *testing.T) {
	for values, valid := range map[string]bool{"{db: {enabled: true}}": false, "{db: {enabled: false}}": true} {
		files := cacheFiles("{install: {name: op, helm: {chart: chart, values: "+values+"}}}", "replicas: 1")
		files["chart/Chart.yaml"] = "{apiVersion: v2, name: op, version: 1.0.0, dependencies: [{name: db, version: 1.0.0, condition: db.enabled}]}"
		assert.Equal(t, valid, load(t, scenario.Setting{}, files) == nil, values)
	}
}
