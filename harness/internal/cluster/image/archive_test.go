package image

import (
	"context"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/cluster"
)

func TestRegistryServesAnArchive(t *testing.T) {
	saved, err := random.Image(1024, 2)
	require.NoError(t, err)
	entry := cluster.Image{Archive: filepath.Join(t.TempDir(), "image.tar"), Env: map[string]string{"A": "b"}}
	require.NoError(t, tarball.WriteToFile(entry.Archive, name.MustParseReference("example.com/saved:1"), saved))
	registry := &Registry{Find: func(context.Context, string) (cluster.Image, bool, error) { return entry, true, nil }}
	get := func(path string) *httptest.ResponseRecorder {
		w := httptest.NewRecorder()
		registry.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/v2/op/"+path+"?ns=example.com", nil))
		require.Equal(t, http.StatusOK, w.Code, w.Body.String())
		return w
	}

	answer := get("manifests/1")
	manifest, err := v1.ParseManifest(answer.Body)
	require.NoError(t, err)
	assert.EqualValues(t, answer.Header().Get("Content-Type"), manifest.MediaType, "a node refuses a manifest of another type")
	require.Len(t, manifest.Layers, 2)
	for _, blob := range append(manifest.Layers, manifest.Config) {
		digest, size, err := v1.SHA256(get("blobs/" + blob.Digest.String()).Body)
		require.NoError(t, err)
		assert.Equal(t, blob.Digest, digest)
		assert.Equal(t, blob.Size, size)
	}
	assert.Contains(t, get("blobs/"+manifest.Config.Digest.String()).Body.String(), `"A=b"`)

	_, err = readArchive("archive_test.go", nil)
	assert.ErrorContains(t, err, "archive_test.go is not an archive of one image")
}
