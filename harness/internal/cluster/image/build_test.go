package image

import (
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/scenario"
)

var quiet = slog.New(slog.DiscardHandler)

func write(t *testing.T, path, content string, mode os.FileMode) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), mode))
	return path
}

func TestBuildFollowsTheSourceBetweenInvocations(t *testing.T) {
	t.Setenv("SEATRIAL_CACHE", t.TempDir())
	module := t.TempDir()
	write(t, module+"/go.mod", "module example.com/op\n", 0o644)
	build := func(word string) string {
		write(t, module+"/cmd/manager/main.go", `package main; func main() { print("`+word+`") }`, 0o644)
		images, err := Build(t.Context(), map[string]scenario.Image{"op:1": {Go: module + "/cmd/manager"}}, quiet)
		require.NoError(t, err)
		return images[0].Binary
	}
	says := func(binary string) string {
		output, err := exec.Command(binary).CombinedOutput()
		require.NoError(t, err)
		return string(output)
	}

	first := build("one")
	assert.Equal(t, "manager", filepath.Base(first))
	assert.Equal(t, "one", says(build("edited")), "one invocation tests one program")
	compiled.Clear()
	assert.Equal(t, first, build("one"), "an unchanged program is not linked again")
	compiled.Clear()
	assert.Equal(t, "two", says(build("two")))
	assert.Equal(t, "one", says(first), "an invocation that still runs keeps its program")

	second := build("two")
	info, err := os.Stat(second)
	require.NoError(t, err)
	require.NoError(t, os.Truncate(second, info.Size()/2))
	compiled.Clear()
	assert.Equal(t, "two", says(build("two")), "a damaged program is linked again")
}

func TestBuildRefusesBadEntries(t *testing.T) {
	t.Setenv("SEATRIAL_CACHE", t.TempDir())
	dir := t.TempDir()
	write(t, dir+"/go.mod", "module example.com/op\n", 0o644)
	write(t, dir+"/lib/lib.go", "package lib", 0o644)
	write(t, dir+"/bad/main.go", "package main; func main() { oops }", 0o644)
	for want, entry := range map[string]scenario.Image{
		"not a main package":    {Go: dir + "/lib"},
		"undefined: oops":       {Go: dir + "/bad"},
		"nowhere: no such file": {Go: dir + "/nowhere"},
		"missing: no such file": {Binary: dir + "/missing"},
		"is not a file":         {Binary: dir},
		"is not executable":     {Binary: dir + "/go.mod"},
	} {
		_, err := Build(t.Context(), map[string]scenario.Image{"op:1": entry}, quiet)
		assert.ErrorContains(t, err, "image op:1: ")
		assert.ErrorContains(t, err, want)
	}
}

func TestBuildFindsTheModuleBehindALink(t *testing.T) {
	t.Setenv("SEATRIAL_CACHE", t.TempDir())
	module, link := t.TempDir(), filepath.Join(t.TempDir(), "cmd")
	write(t, module+"/go.mod", "module example.com/op\n", 0o644)
	write(t, module+"/cmd/manager/main.go", "package main; func main() {}", 0o644)
	require.NoError(t, os.Symlink(module+"/cmd", link))

	images, err := Build(t.Context(), map[string]scenario.Image{"op:1": {Go: link + "/manager"}}, quiet)
	require.NoError(t, err)
	assert.FileExists(t, images[0].Binary)
}
