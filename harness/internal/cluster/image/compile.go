package image

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"go/build"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
)

// keepBuilds is how long after its last use an older build stays in the cache.
const keepBuilds = 24 * time.Hour

// compile builds the target in its own module, with dir as its part of the cache.
func (t target) compile(ctx context.Context, dir string, log *slog.Logger) (string, error) {
	info, err := os.Stat(t.path)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	source, pkg := t.path, "."
	if !info.IsDir() {
		// A file stands for its package, unless a build constraint keeps it out of it.
		source = filepath.Dir(t.path)
		if member, _ := build.Default.MatchFile(source, info.Name()); !member {
			pkg = info.Name()
		}
	}
	name := filepath.Base(source)
	// The go command looks for the module above the path that it is given.
	if source, err = filepath.EvalSymlinks(source); err != nil {
		return "", err
	}
	// go build leaves an output that is up to date as it is, without linking.
	latest := filepath.Join(dir, "latest")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	// It goes by the output's first bytes, so it would leave a damaged one too.
	if !binaries.Intact(latest) {
		if err := os.RemoveAll(latest); err != nil {
			return "", err
		}
	}
	command := binaries.GoBuild{
		Title: name, Dir: source, OS: t.goos, Arch: runtime.GOARCH,
		Args: []string{"-buildvcs=false", "-ldflags=-s -w", "-o", latest, pkg},
	}
	if err := command.Run(ctx, log); err != nil {
		return "", err
	}
	if _, err := buildinfo.ReadFile(latest); err != nil {
		return "", errors.New("not a main package")
	}
	if err := binaries.Seal(latest); err != nil {
		return "", err
	}
	return pin(latest, name)
}

// pin gives a build a path that a later build, by another seatrial, leaves alone.
func pin(latest, name string) (string, error) {
	info, err := os.Stat(latest)
	if err != nil {
		return "", err
	}
	builds, err := os.ReadDir(filepath.Dir(latest))
	if err != nil {
		return "", err
	}
	now := time.Now()
	dir := filepath.Join(filepath.Dir(latest), fmt.Sprintf("build-%d", now.UnixNano()))
	for _, entry := range builds {
		if !strings.HasPrefix(entry.Name(), "build-") {
			continue
		}
		old := filepath.Join(filepath.Dir(latest), entry.Name())
		if binary, err := os.Stat(filepath.Join(old, name)); err == nil && os.SameFile(info, binary) {
			return filepath.Join(old, name), os.Chtimes(old, now, now)
		}
		if used, err := entry.Info(); err == nil && now.Sub(used.ModTime()) > keepBuilds {
			_ = os.RemoveAll(old)
		}
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return "", err
	}
	return filepath.Join(dir, name), os.Link(latest, filepath.Join(dir, name))
}
