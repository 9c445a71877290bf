package campaign

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFolderStaysInsideOutAndApartFromOthers(t *testing.T) {
	seen := map[string]bool{}
	for _, id := range []string{"../../etc", "/etc", "a[x=../..]", "a[x=/]", "a[x=\\]", "A", "a", "größe", "日本", strings.Repeat("long", 200)} {
		for repeat := range 2 {
			folder := Folder(id, repeat)
			assert.Equal(t, "runs", filepath.Dir(folder), id)
			assert.Less(t, len(folder), 255)
			assert.False(t, seen[strings.ToLower(folder)], "%s shares a folder", id)
			seen[strings.ToLower(folder)] = true
		}
	}
}

func TestAReplayKeepsUsersTextAsText(t *testing.T) {
	const value = `note=it's $(date) "here"; *`
	session := &Session{Settings: Settings{Backend: "kind"}}
	command := session.Replay("my cases/a.yaml", 7, "--var", value)

	words, err := exec.Command("sh", "-c", `seatrial() { printf '%s\n' "$@"; }; `+command).Output()
	require.NoError(t, err)
	assert.Equal(t, []string{"run", "my cases/a.yaml", "--backend", "kind", "--var", value, "--seed", "7"},
		strings.Split(strings.TrimSpace(string(words)), "\n"))
}
