package run

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
)

func TestWithPatchesTheObjectsThatItNames(t *testing.T) {
	var documents []manifest.Document
	for _, kind := range []string{"Secret", "Site"} {
		documents = append(documents, manifest.Document{Object: &unstructured.Unstructured{Object: scenario.Object{
			"apiVersion": "v1", "kind": kind, "metadata": scenario.Object{"name": "shop"},
		}}})
	}
	require.NoError(t, overlay(&scenario.Overlay{Merge: scenario.Object{"metadata": scenario.Object{"namespace": "other"}}}, documents))
	require.NoError(t, overlay(&scenario.Overlay{Object: "site/shop", JSON: []scenario.Object{{"op": "add", "path": "/replicas", "value": 3}}}, documents))
	assert.Equal(t, "other", documents[0].Object.GetNamespace())
	assert.NotContains(t, documents[0].Object.Object, "replicas")
	assert.Equal(t, int64(3), documents[1].Object.Object["replicas"])

	assert.ErrorContains(t, overlay(&scenario.Overlay{Object: "Site/blog", Merge: scenario.Object{}}, documents), "applies no Site/blog")
	assert.ErrorContains(t, overlay(&scenario.Overlay{JSON: []scenario.Object{{"op": "remove", "path": "/absent"}}}, documents), "Secret/shop")
}
