package image

import (
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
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

func TestAProgramOfAnotherSystemIsRefused(t *testing.T) {
	entries := map[string]scenario.Image{"op:1": {Binary: write(t, t.TempDir()+"/manager", "\xcf\xfa\xed\xfe\x0c", 0o755)}}
	_, err := BuildFor(t.Context(), "linux", entries, quiet)
	assert.ErrorContains(t, err, "manager is a program for darwin, and the nodes run linux")
	_, err = BuildFor(t.Context(), "darwin", entries, quiet)
	assert.NoError(t, err)
}

func TestACommandBringsWhereItIsInstalled(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/python/bin/python3", "#!/bin/sh\n", 0o755)
	write(t, dir+"/venv/bin/kopf", "#!"+dir+"/venv/bin/python\n", 0o755)
	require.NoError(t, os.Symlink("../../python/bin/python3", dir+"/venv/bin/python"))
	t.Setenv("PATH", dir+"/venv/bin")
	images, err := Build(t.Context(), map[string]scenario.Image{"op:1": {Command: []string{"kopf", "run", write(t, dir+"/src/op.py", "", 0o644), "/tmp"}}}, quiet)
	require.NoError(t, err)
	assert.Equal(t, dir+"/venv/bin/kopf", images[0].Binary)
	own := slices.DeleteFunc(images[0].Trees, func(tree string) bool { return slices.Contains(wire.SystemTrees, tree) })
	assert.Equal(t, []string{dir + "/python", dir + "/src", dir + "/venv"}, own)

	_, err = Build(t.Context(), map[string]scenario.Image{"op:1": {Command: []string{"absent"}}}, quiet)
	assert.ErrorContains(t, err, `image op:1: command: exec: "absent"`)
}

func TestAPrebuiltProgramNeverStandsForEditedSource(t *testing.T) {
	module := t.TempDir()
	write(t, module+"/go.mod", "module example.com/op\n", 0o644)
	write(t, module+"/cmd/op/main.go", "package main; func main() {}", 0o644)
	require.NoError(t, Prebuild(t.Context(), module+"/cmd/op", runtime.GOARCH, quiet))
	_, ok := target{module + "/cmd/op", "linux"}.prebuilt()
	assert.True(t, ok)
	write(t, module+"/controller/new.go", "package controller", 0o644)
	_, ok = target{module + "/cmd/op", "linux"}.prebuilt()
	assert.False(t, ok)
}
