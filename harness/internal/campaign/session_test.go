package campaign

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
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
