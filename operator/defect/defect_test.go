package defect

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]Name{"": None, "none": None, "installs-once": InstallsOnce} {
		got, err := Parse(text)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	_, err := Parse("install-once")
	assert.ErrorContains(t, err, `unknown defect "install-once"`)
	assert.ErrorContains(t, err, "installs-once")
}

func TestEachDefectHasOnePlaceAScenarioAndDocs(t *testing.T) {
	code := read(t, "../*.go", "../*/*.go")
	scenarios := read(t, "../../scenarios/*/*.yaml")
	docs := read(t, "../../docs/operator.md")

	constants := regexp.MustCompile(`(\w+) Name = "(.+)"`).FindAllStringSubmatch(read(t, "defect.go"), -1)
	require.Len(t, constants, len(All)+1, "All lists every constant but None")
	for _, constant := range constants[1:] {
		identifier, name := constant[1], constant[2]
		assert.Equal(t, 1, strings.Count(code, "defect."+identifier), "places that test for %s", name)
		assert.True(t, strings.Contains(scenarios, "defect: "+name), "a scenario has a catches entry for %s", name)
		assert.True(t, strings.Contains(docs, "`"+name+"`"), "the docs list %s", name)
	}
}

// read joins the files that match, tests aside.
func read(t *testing.T, patterns ...string) string {
	t.Helper()
	var all strings.Builder
	for _, pattern := range patterns {
		paths, err := filepath.Glob(pattern)
		require.NoError(t, err)
		for _, path := range paths {
			if !strings.HasSuffix(path, "_test.go") {
				content, err := os.ReadFile(path)
				require.NoError(t, err)
				all.Write(content)
			}
		}
	}
	return all.String()
}
