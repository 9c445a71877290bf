// Package image turns a scenario's images entries into programs, and programs
// into container images.
package image

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
	"github.com/seatrial/seatrial/harness/internal/plumbing/stopwatch"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// Build compiles the go entries for this machine and checks the binary entries.
// A package is compiled once in the life of the process, so that all its runs
// test the same program. Build is safe for concurrent use.
func Build(ctx context.Context, entries map[string]scenario.Image, log *slog.Logger) (cluster.Images, error) {
	return BuildFor(ctx, runtime.GOOS, entries, log)
}

// BuildFor is Build for nodes that run another system than this machine.
func BuildFor(ctx context.Context, goos string, entries map[string]scenario.Image, log *slog.Logger) (cluster.Images, error) {
	defer stopwatch.Pause(ctx)()
	var images cluster.Images
	for _, pattern := range slices.Sorted(maps.Keys(entries)) {
		image, err := buildEntry(ctx, goos, pattern, entries[pattern], log)
		if err != nil {
			return nil, fmt.Errorf("image %s: %w", pattern, err)
		}
		images = append(images, image)
	}
	return images, nil
}

func buildEntry(ctx context.Context, goos, pattern string, entry scenario.Image, log *slog.Logger) (image cluster.Image, err error) {
	image = cluster.Image{Pattern: pattern, Binary: entry.Binary, WorkingDir: entry.WorkingDir, Stub: entry.Stub, Archive: entry.Archive, Env: entry.Env}
	if image.Files, err = findFiles(entry.Files); err != nil {
		return image, err
	}
	switch {
	case entry.Go != "":
		image.Binary, err = compileOnce(ctx, target{entry.Go, goos}, log)
	case entry.Binary != "":
		err = checkExecutable(entry.Binary, goos)
		// A script that is given an image's files is there to start this machine's programs.
		if len(entry.Files) > 0 && interpreter(entry.Binary) != "" && goos == runtime.GOOS {
			image.Trees = treesOf(interpreter(entry.Binary), nil)
		}
	case len(entry.Command) > 0:
		err = findCommand(&image, entry.Command, goos)
	case entry.Archive != "":
		_, err = readArchive(entry.Archive, nil)
	}
	return image, err
}

// target is a main package, as its folder or its one file, and the system to build it for.
type target struct{ path, goos string }

var (
	// compiled maps each target to its binary.
	compiled sync.Map
	// compiling is held for one build, which uses every processor.
	compiling = make(chan struct{}, 1)
)

func compileOnce(ctx context.Context, t target, log *slog.Logger) (string, error) {
	if binary, ok := compiled.Load(t); ok {
		return binary.(string), nil
	}
	if binary, ok := t.prebuilt(); ok {
		compiled.Store(t, binary)
		return binary, nil
	}
	// The lock below would tell the user that this process waits for another.
	select {
	case compiling <- struct{}{}:
		defer func() { <-compiling }()
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	if binary, ok := compiled.Load(t); ok {
		return binary.(string), nil
	}
	cache, err := binaries.CacheDir()
	if err != nil {
		return "", err
	}
	key := sha256.Sum256([]byte(t.path + "\x00" + t.goos))
	dir := filepath.Join(cache, "go", fmt.Sprintf("%s-%x", filepath.Base(t.path), key[:8]))
	unlock, err := binaries.Lock(ctx, dir, log)
	if err != nil {
		return "", err
	}
	defer unlock()
	binary, err := t.compile(ctx, dir, log)
	if err != nil {
		return "", fmt.Errorf("%s: %w", t.path, err)
	}
	compiled.Store(t, binary)
	return binary, nil
}
