package validate

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/judge/check"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

var (
	yamlBlock     = regexp.MustCompile("(?ms)^ *```ya?ml\n(.*?)^ *```")
	wholeScenario = regexp.MustCompile(`(?m)^ *seatrial: v\d`)
)

// The files that a page's scenarios name are the reader's, so only they may be missing.
func TestScenariosInTheDocsAreValid(t *testing.T) {
	pages, err := filepath.Glob("../../../../docs/*.md")
	require.NoError(t, err)
	shown := 0
	for _, page := range append(pages, "../../../../README.md") {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, span := range yamlBlock.FindAllSubmatchIndex(text, -1) {
			block := text[span[2]:span[3]]
			if !wholeScenario.Match(block) {
				continue
			}
			shown++
			// The same name and the same line numbers, so that an error points into the page.
			path := filepath.Join(t.TempDir(), filepath.Base(page))
			padding := strings.Repeat("\n", strings.Count(string(text[:span[2]]), "\n"))
			require.NoError(t, os.WriteFile(path, append([]byte(padding), block...), 0o644))
			_, err := Load([]string{path}, nil, check.Names(), scenario.Setting{})
			errs, _ := errors.AsType[yamltree.Errors](err)
			for _, err := range errs {
				assert.ErrorIs(t, err, fs.ErrNotExist)
			}
		}
	}
	assert.Positive(t, shown)
}

func TestBundledScenariosAreValid(t *testing.T) {
	for _, backend := range []string{"sim", "kind"} {
		_, err := Load([]string{"../../../../scenarios"}, nil, check.Names(), scenario.Setting{Backend: backend, Offline: true})
		assert.NoError(t, err, backend)
	}
}
