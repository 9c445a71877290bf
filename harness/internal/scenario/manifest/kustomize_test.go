package manifest

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/scenario"
)

func TestKustomizeFetchesNothingOffline(t *testing.T) {
	var fetched atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fetched.Add(1)
		_, _ = w.Write([]byte(service))
	}))
	defer server.Close()
	url := server.URL + "/web.yaml"
	offline := Reader{Vars: scenario.Vars{"url": url}, Offline: true}
	const plugin = "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: 'URL'}"
	for _, text := range []string{
		"resources: ['URL']", "Resources: ['URL']", "resources: ['${url}']", "crds: ['URL']", "openapi: {path: 'URL'}",
		"patches: [{path: 'URL'}]", "patches: ['URL']", "patchesStrategicMerge: ['URL']", "replacements: [{path: 'URL'}]",
		"configMapGenerator: [{name: c, files: ['key=URL']}]", "secretGenerator: [{name: s, envs: ['URL']}]",
		"transformers: [plugin.conf]", `transformers: ["` + plugin + `"]`,
	} {
		t.Run(text, func(t *testing.T) {
			enter(t, map[string]string{
				"kustomization.yaml":      "resources: [base]",
				"base/kustomization.yaml": strings.ReplaceAll(text, "URL", url),
				"base/plugin.conf":        "---\n" + strings.ReplaceAll(plugin, "URL", url),
			})
			_, err := offline.Read(".")
			assert.ErrorContains(t, err, url+" is remote")
			assert.Zero(t, fetched.Swap(0))
		})
	}

	enter(t, map[string]string{
		"online/kustomization.yaml": "resources: ['" + url + "']",
		"local/kustomization.yaml": "resources: [op@v1/op.yaml]\ncommonAnnotations: {path: '" + url + "'}\n" +
			"configMapGenerator: [{name: c, literals: ['a=" + url + "']}]",
		"local/op@v1/op.yaml": deployment,
	})
	_, err := offline.Read("local")
	require.NoError(t, err)
	assert.Len(t, read(t, "online"), 1)
}

func TestRepositoriesAreRemote(t *testing.T) {
	for entry, want := range map[string]bool{
		"github.com/example/op/config?ref=v1": true, "git@example.com:op.git": true, "git::https://example.com/a/b": true,
		"ssh://example.com/a/b//config": true, "file:///srv/op": false, "../github.com/op": false,
	} {
		found := remotes(filepath.Join(t.TempDir(), "kustomization.yaml"), []byte("components: ['"+entry+"']"))
		assert.Equal(t, want, len(found) == 1, entry)
	}
}
