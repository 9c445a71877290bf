package image

import (
	"archive/tar"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/cluster"
)

func TestRegistryMakesImagesOnDemand(t *testing.T) {
	images := cluster.Images{{Pattern: "example.com/op*", Binary: write(t, t.TempDir()+"/manager", "#!/bin/sh\n", 0o755), WorkingDir: "/srv", Env: map[string]string{"A": "b"}}}
	planted := map[string]string{}
	registry := &Registry{
		Find: func(_ context.Context, ref string) (cluster.Image, bool, error) {
			entry, found := images.Find(ref)
			return entry, found, nil
		},
		Plant: func(_ context.Context, digest v1.Hash, manifest []byte) error {
			planted[digest.String()] = string(manifest)
			return nil
		},
	}
	get := func(path string) *httptest.ResponseRecorder {
		w := httptest.NewRecorder()
		registry.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/v2/"+path+"?ns=example.com", nil))
		return w
	}

	first := get("op/manifests/made-up")
	manifest, err := v1.ParseManifest(first.Body)
	require.NoError(t, err)
	config, err := v1.ParseConfigFile(get("op/blobs/" + manifest.Config.Digest.String()).Body)
	require.NoError(t, err)
	assert.Equal(t, NonRoot, config.Config.User)
	assert.Equal(t, "/srv", config.Config.WorkingDir)
	assert.Contains(t, config.Config.Env, "A=b")
	layer := tar.NewReader(get("op/blobs/" + manifest.Layers[1].Digest.String()).Body)
	header, err := layer.Next()
	require.NoError(t, err)
	assert.Equal(t, config.Config.Entrypoint, []string{"/" + header.Name})
	content, err := io.ReadAll(layer)
	require.NoError(t, err)
	assert.Equal(t, "#!/bin/sh\n", string(content))

	const digestHeader = "Docker-Content-Digest"
	assert.NotEqual(t, first.Header().Get(digestHeader), get("op/manifests/other").Header().Get(digestHeader))
	assert.Equal(t, http.StatusNotFound, get("db/manifests/1").Code)

	digest := "sha256:" + strings.Repeat("0", 64)
	pinned := get("op/manifests/" + digest)
	assert.Equal(t, digest, pinned.Header().Get(digestHeader))
	assert.Equal(t, map[string]string{digest: pinned.Body.String()}, planted)
}

func TestSame(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("0", 64)
	assert.True(t, Same("redis", "docker.io/library/redis:latest"))
	assert.True(t, Same("quay.io/a/b:1"+digest, "quay.io/a/b"+digest))
	assert.True(t, Same("localhost/op:1", "localhost/op:1"))
	assert.False(t, Same("redis:7", "docker.io/library/redis:8"))
}
