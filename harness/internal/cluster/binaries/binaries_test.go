package binaries

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var quiet = slog.New(slog.DiscardHandler)

func hello(body string) Program {
	return Program{
		Name: "hello", Title: "hello", Aliases: []string{"hi"}, Stamps: []string{"main.version=v7"}, OS: runtime.GOOS, Arch: runtime.GOARCH,
		Source: fstest.MapFS{
			"go.mod.txt":        {Data: []byte("module example.com/hello\n")},
			"hello/main.go.txt": {Data: []byte("package main\nvar version string\nfunc main() { " + body + " }\n")},
		},
	}
}

func TestBuildIgnoresTheUsersGoSettings(t *testing.T) {
	t.Setenv("SEATRIAL_CACHE", filepath.Join(t.TempDir(), "my cache"))
	t.Setenv("GOFLAGS", "-mod=vendor -no-such-flag")
	t.Setenv("GOWORK", "/nowhere/go.work")
	t.Setenv("GOOS", "plan9")

	dir, err := hello("print(version)").Build(t.Context(), quiet)
	require.NoError(t, err)
	output, err := exec.Command(filepath.Join(dir, "hi")).CombinedOutput()
	require.NoError(t, err)
	assert.Equal(t, "v7", string(output))

	t.Setenv("PATH", "")
	again, err := hello("print(version)").Build(t.Context(), quiet)
	require.NoError(t, err, "a cached program needs no Go")
	assert.Equal(t, dir, again)
	_, err = hello("println(version)").Build(t.Context(), quiet)
	assert.ErrorContains(t, err, "needs Go", "another source is another program")
}

func TestBuildReportsTheCompiler(t *testing.T) {
	t.Setenv("SEATRIAL_CACHE", t.TempDir())
	_, err := hello("nothing()").Build(t.Context(), quiet)
	assert.ErrorContains(t, err, "undefined: nothing")
}

func TestCachedIsFilledOnceAndWhole(t *testing.T) {
	t.Setenv("SEATRIAL_CACHE", t.TempDir())
	cut := errors.New("cut short")
	_, err := Cached(t.Context(), "thing", quiet, func(dir, _ string) error {
		return errors.Join(os.WriteFile(filepath.Join(dir, "half"), nil, 0o644), cut)
	})
	require.ErrorIs(t, err, cut)

	var fills atomic.Int32
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			dir, err := Cached(t.Context(), "thing", quiet, func(dir, _ string) error {
				fills.Add(1)
				return os.WriteFile(filepath.Join(dir, "whole"), nil, 0o644)
			})
			assert.NoError(t, err)
			assert.FileExists(t, filepath.Join(dir, "whole"))
			assert.NoFileExists(t, filepath.Join(dir, "half"))
		})
	}
	group.Wait()
	assert.EqualValues(t, 1, fills.Load())
}

func TestADamagedCacheIsFilledAgain(t *testing.T) {
	for name, damage := range map[string]func(program string) error{
		"cut short":      func(program string) error { return os.Truncate(program, 3) },
		"changed":        func(program string) error { return os.WriteFile(program, []byte("wh0le"), 0o755) },
		"not executable": func(program string) error { return os.Chmod(program, 0o644) },
		"gone":           os.Remove,
		"alias gone":     func(program string) error { return os.Remove(program + "-alias") },
		"never sealed":   func(program string) error { return os.Remove(filepath.Dir(program) + sealSuffix) },
	} {
		t.Setenv("SEATRIAL_CACHE", t.TempDir())
		fills := 0
		start := func() string {
			checked.Clear()
			dir, err := Cached(t.Context(), "thing", quiet, func(dir, _ string) error {
				fills++
				return errors.Join(os.WriteFile(dir+"/program", []byte("whole"), 0o755), os.Symlink("program", dir+"/program-alias"))
			})
			require.NoError(t, err)
			return dir + "/program"
		}
		require.NoError(t, damage(start()))
		start()
		content, err := os.ReadFile(start() + "-alias")
		require.NoError(t, err, name)
		assert.Equal(t, "whole", string(content), name)
		assert.Equal(t, 2, fills, name)
	}
}

func TestLockGivesUpWithItsContext(t *testing.T) {
	path := filepath.Join(t.TempDir(), "thing")
	unlock, err := Lock(t.Context(), path, quiet)
	require.NoError(t, err)
	defer unlock()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = Lock(ctx, path, quiet)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestStampsNameThePinnedVersions(t *testing.T) {
	for name, pin := range map[string]string{
		"kubernetes": "k8s.io/kubernetes " + KubernetesVersion + "\n",
		"runtime":    "github.com/containerd/containerd/v2 " + containerdVersion + "\n",
	} {
		mod, err := fs.ReadFile(module(name), "go.mod.txt")
		require.NoError(t, err)
		assert.Contains(t, string(mod), pin)
	}
	mod, err := fs.ReadFile(module("kubernetes"), "go.mod.txt")
	require.NoError(t, err)
	assert.Contains(t, string(mod), "go.etcd.io/etcd/server/v3 "+etcdVersion+"\n")
}
