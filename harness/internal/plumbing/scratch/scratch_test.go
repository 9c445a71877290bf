package scratch

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSweepRemovesOnlyWhatTheDeadLeft(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	const kind Kind = "test"
	live, err := kind.New()
	require.NoError(t, err)
	defer live.Close()
	dead, err := kind.New()
	require.NoError(t, err)
	require.NoError(t, dead.Close())
	namesake := filepath.Join(os.TempDir(), kind.prefix()+"notes")
	require.NoError(t, os.Mkdir(namesake, 0o700))

	require.NoError(t, kind.Sweep(slog.Default()))
	assert.DirExists(t, live.Name())
	assert.DirExists(t, namesake)
	assert.NoDirExists(t, dead.Name())
}
