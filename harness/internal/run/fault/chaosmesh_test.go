package fault

import (
	"fmt"
	"time"

	"github.com/chaos-mesh/chaos-mesh/api/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
)

const podChaosCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: podchaos.chaos-mesh.org}
spec:
  group: chaos-mesh.org
  scope: Namespaced
  names: {kind: PodChaos, plural: podchaos}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

// mockChaosMesh reports on experiments as Chaos Mesh does, and touches no pod.
// For the selector "app: none" it finds nothing.
func (r *rig) mockChaosMesh(experiments dynamic.ResourceInterface) {
	events, err := experiments.Watch(r.Context(), metav1.ListOptions{})
	require.NoError(r, err)
	go func() {
		for event := range events.ResultChan() {
			object, ok := event.Object.(*unstructured.Unstructured)
			if !ok {
				return
			}
			app, _, _ := unstructured.NestedString(object.Object, "spec", "selector", "labelSelectors", "app")
			paused := object.GetAnnotations()[v1alpha1.PauseAnnotationKey] == "true"
			finalizers := `["chaos-mesh/records"]`
			if object.GetDeletionTimestamp() != nil {
				finalizers = "null"
			}
			is := map[bool]metav1.ConditionStatus{true: metav1.ConditionTrue, false: metav1.ConditionFalse}
			patch := fmt.Appendf(nil, `{"metadata": {"finalizers": %s}, "status": {"conditions": [
				{"type": "Selected", "status": %q}, {"type": "AllInjected", "status": %q}, {"type": "AllRecovered", "status": %q}]}}`,
				finalizers, is[app != "none"], is[!paused], is[paused])
			_, _ = experiments.Patch(r.Context(), object.GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
		}
	}()
}

func chaosIsHandedOver(r *rig) {
	crd := &unstructured.Unstructured{}
	r.parse(podChaosCRD, &crd.Object)
	_, err := r.env.Kube.Apply(r.Context(), crd)
	require.NoError(r, err)
	experiments := r.env.Kube.Dynamic.Resource(v1alpha1.SchemeGroupVersion.WithResource("podchaos")).Namespace(r.namespace())
	r.mockChaosMesh(experiments)
	r.runPods("db", "db-0")
	left := func() int {
		list, err := experiments.List(r.Context(), metav1.ListOptions{})
		require.NoError(r, err)
		return len(list.Items)
	}

	r.start(r.experiment("PodChaos", "action: pod-failure, mode: all, selector: {labelSelectors: {app: db}}"))
	assert.Equal(r, 1, left())
	assert.Equal(r, []string{
		"Chaos Mesh reports AllInjected on PodChaos/x",
		"Chaos Mesh reported AllRecovered, and PodChaos/x is deleted",
	}, r.heal(true).Proof)
	assert.Zero(r, left())

	r.start(r.experiment("PodChaos", "action: pod-kill, mode: all, selector: {labelSelectors: {app: db}}"))
	r.eventually(func() bool { return r.latest().Healed }, "a kill ends by itself")
	assert.True(r, runs(r.pod("db-0")), "the harness does nothing in Chaos Mesh's place")
	assert.Empty(r, r.Emulated())

	r.env.Timeout = 500 * time.Millisecond
	r.start(r.experiment("PodChaos", "action: pod-failure, mode: all, selector: {labelSelectors: {app: none}}"))
	r.heal(false)
	assert.Zero(r, left())

	elsewhere := r.experiment("PodChaos", "action: pod-failure, mode: all, selector: {}")
	elsewhere.Chaos.Inline["metadata"] = map[string]any{"namespace": "not-there-yet"}
	r.start(elsewhere)
	r.heal(false) // the mock does not look there
}
