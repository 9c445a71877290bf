package existing

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"
)

func TestFinalizersAreReadFromEveryKindOfWrite(t *testing.T) {
	binary, err := runtime.Encode(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme),
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Finalizers: []string{"a"}}, Data: map[string]string{"b": "c"}})
	require.NoError(t, err)
	for _, body := range []string{
		string(binary),
		`{"metadata": {"finalizers": ["a"]}, "spec": {"finalizers": ["b"]}}`,
		"metadata:\n  finalizers: [a]",
		`[{"op": "add", "path": "/metadata/finalizers/-", "value": "a"}, {"op": "add", "path": "/spec/x", "value": "b"}]`,
		`[{"op": "replace", "path": "/metadata/finalizers", "value": ["a"]}]`,
	} {
		assert.Equal(t, []string{"a"}, finalizersIn([]byte(body)), body)
	}
}

func TestOnlyTheControllerOfAKindLosesItsFinalizers(t *testing.T) {
	live := parse(t, `{apiVersion: example.com/v1, kind: Widget, metadata: {
		finalizers: [cleanUp, example.com/early, example.com/by-hand, backup.example.com/snapshot, unowned, foregroundDeletion],
		managedFields: [
			{manager: operator, subresource: status, fieldsV1: {"f:status": {}}},
			{manager: operator, fieldsV1: {"f:metadata": {"f:finalizers": {'v:"cleanUp"': {}, 'v:"foregroundDeletion"': {}}}}},
			{manager: webhook, fieldsV1: {"f:metadata": {"f:finalizers": {'v:"example.com/early"': {}}}}},
			{manager: kubectl-patch, fieldsV1: {"f:metadata": {"f:finalizers": {'v:"example.com/by-hand"': {}}}}},
			{manager: backup, fieldsV1: {"f:metadata": {"f:finalizers": {'v:"backup.example.com/snapshot"': {}}}}}]}}`)
	assert.Equal(t, []string{"cleanUp", "example.com/early"}, controllersFinalizers(live))
}
