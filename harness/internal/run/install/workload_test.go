package install

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/harness/internal/cluster"
)

func TestOnlyTheScenariosImagesArePulledDespiteNever(t *testing.T) {
	var deployment unstructured.Unstructured
	require.NoError(t, yaml.Unmarshal([]byte(`{apiVersion: apps/v1, kind: Deployment, spec: {template: {spec: {containers: [
		{image: "op:dev", imagePullPolicy: Never}, {image: "other:dev", imagePullPolicy: Never}]}}}}`), &deployment))
	r := release{operator: &operator{set: &Set{env: Env{Images: cluster.Images{{Pattern: "op:*", Binary: "/op"}}}}}, installer: installer{origin: cluster.FromPods}}
	require.NoError(t, r.instrument(&deployment))
	containers := mapsAt(podTemplate(&deployment), "spec", "containers")
	assert.Equal(t, "IfNotPresent", containers[0]["imagePullPolicy"])
	assert.Equal(t, "Never", containers[1]["imagePullPolicy"])
}
