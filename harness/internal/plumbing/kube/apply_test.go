package kube_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/simtest"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

func TestApply(t *testing.T) {
	c := simtest.Start(t)
	client, err := kube.New(c.Config(), "run")
	require.NoError(t, err)
	parse := func(document string) *unstructured.Unstructured {
		obj := &unstructured.Unstructured{}
		require.NoError(t, yaml.Unmarshal([]byte(document), obj))
		return obj
	}
	apply := func(document string) *unstructured.Unstructured {
		stored, err := client.Apply(t.Context(), parse(document))
		require.NoError(t, err)
		return stored
	}
	const configMap = "apiVersion: v1\nkind: ConfigMap\n"

	assert.Equal(t, "run", apply(configMap+"metadata: {name: a}\ndata: {x: one, z: two}").GetNamespace())
	assert.Equal(t, map[string]any{"x": "three"}, apply(configMap + "metadata: {name: a}\ndata: {x: three, w: null}").Object["data"])
	assert.Equal(t, "other", apply(configMap+"metadata: {generateName: a-, namespace: other}").GetNamespace())

	for _, name := range []string{"a", "new"} {
		_, err = client.Apply(t.Context(), parse(configMap+"metadata: {name: "+name+"}\ndta: {}"))
		assert.ErrorContains(t, err, "ConfigMap/"+name)
		assert.ErrorContains(t, err, `unknown field "dta"`)
	}

	twice := `{apiVersion: v1, kind: PodTemplate, metadata: {name: p}, template: {spec: {containers: [
  {name: c, image: i, env: [{name: A, value: one}, {name: A, value: two}]}]}}}`
	assert.Equal(t, apply(twice).GetUID(), apply(twice).GetUID(), "kubectl accepts a variable that is listed twice")

	_, err = client.Replace(t.Context(), parse(configMap+"metadata: {name: a}\ndta: {}"), "controller")
	assert.NoError(t, err, "a controller's write drops an unknown field")

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	_, err = client.Apply(ctx, parse(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: as.example.com}, spec: {
  group: example.com, scope: Cluster, names: {kind: A, plural: as},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}],
  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {caBundle: Cg==, service: {namespace: run, name: hook}}}}}}`))
	assert.NoError(t, err, "what fills in the CA bundle is applied later")

	restart, err := c.(cluster.Machines).StopAPIServer(t.Context())
	require.NoError(t, err)
	restarted := make(chan error)
	go func() { restarted <- restart(t.Context()) }()
	apply(configMap + "metadata: {name: during-a-restart}")
	require.NoError(t, <-restarted)
}

func TestRetry(t *testing.T) {
	lasting := apierrors.NewInternalError(errors.New("field not declared in schema"))
	passing := apierrors.NewInternalError(errors.New(`failed calling webhook "w": connection refused`))
	replies := []error{passing, apierrors.NewTooManyRequests("busy", 1), lasting, nil}
	assert.Equal(t, lasting, kube.Retry(t.Context(), func() (err error) {
		err, replies = replies[0], replies[1:]
		return err
	}))

	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
	defer cancel()
	err := kube.Retry(ctx, func() error { return passing })
	assert.ErrorIs(t, err, passing)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}
