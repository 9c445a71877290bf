package kind

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/cluster/kind/engine"
)

// fakeDocker has a node for each cluster that has a file beside it, and notes removals.
const fakeDocker = `#!/bin/sh
case "$*" in
*status=paused*) ;;
ps*) name=${4##*=}; [ ! -e "${0%/*}/$name" ] || echo "$name-worker" ;;
rm*) echo "$4" >>"${0%/*}/removed" ;;
esac
`

func TestCleanRemovesOnlyWhatNobodyOwns(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("SEATRIAL_CACHE", t.TempDir())
	t.Setenv("PATH", bin)
	require.NoError(t, os.WriteFile(filepath.Join(bin, "docker"), []byte(fakeDocker), 0o755))
	made := func(alive, kept, hasNodes bool) *reservation {
		c, err := newReservation(engine.Docker)
		require.NoError(t, err)
		t.Cleanup(func() { _ = c.lock.Unlock() })
		if !alive {
			require.NoError(t, c.lock.Unlock())
		}
		if kept {
			require.NoError(t, os.WriteFile(filepath.Join(c.dir, keptFile), nil, 0o600))
		}
		if hasNodes {
			require.NoError(t, os.WriteFile(filepath.Join(bin, c.name), nil, 0o600))
		}
		return c
	}
	live, killed := made(true, false, true), made(false, false, true)
	kept, deleted := made(false, true, true), made(false, true, false)

	require.NoError(t, Clean(t.Context(), slog.New(slog.DiscardHandler)))
	removed, err := os.ReadFile(filepath.Join(bin, "removed"))
	require.NoError(t, err)
	assert.Equal(t, killed.name+"-worker\n", string(removed))
	assert.DirExists(t, live.dir)
	assert.DirExists(t, kept.dir)
	assert.NoDirExists(t, killed.dir)
	assert.NoDirExists(t, deleted.dir)
}
