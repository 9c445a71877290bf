package manifest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/scenario"
)

func TestACacheGivesEachRunItsOwnCopy(t *testing.T) {
	path := filepath.Join(t.TempDir(), "map.yaml")
	require.NoError(t, os.WriteFile(path, []byte(`{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {peer: "db.${namespace}.svc"}, size: 3}`), 0o600))
	first, second := Reader{Vars: scenario.Vars{"namespace": "seatrial-first"}}, Reader{Vars: scenario.Vars{"namespace": "seatrial-other"}}
	want, err := second.Read(path)
	require.NoError(t, err)

	var cache Cache
	documents, err := cache.Read(first, path)
	require.NoError(t, err)
	documents[0].Object.SetName("changed")
	require.NoError(t, os.Remove(path))
	documents, err = cache.Read(second, path)
	require.NoError(t, err)
	assert.Equal(t, want[0].Object, documents[0].Object)
	assert.Equal(t, want[0].Pos, documents[0].Pos)
}
