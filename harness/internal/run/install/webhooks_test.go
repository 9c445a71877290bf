package install

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestAConversionWebhookIsAwaitedOnlyIfThereIsSomethingToConvert(t *testing.T) {
	for versions, want := range map[string]bool{"[{name: v1}]": false, "[{name: v1}, {name: v2}]": true} {
		crd := &unstructured.Unstructured{}
		require.NoError(t, yaml.Unmarshal([]byte(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  conversion: {webhook: {clientConfig: {service: {name: hook}}}}
  versions: `+versions), crd))
		assert.Equal(t, want, isCalled(crd), versions)
	}
}
