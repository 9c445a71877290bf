package binaries

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/seatrial/seatrial/harness/internal/plumbing/stopwatch"
)

// CacheDir is where seatrial keeps what it builds: $SEATRIAL_CACHE, or else
// seatrial in the user's cache folder. The path is absolute.
func CacheDir() (string, error) {
	if dir := os.Getenv("SEATRIAL_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache folder (set SEATRIAL_CACHE): %w", err)
	}
	return filepath.Join(dir, "seatrial"), nil
}

// checked holds the folders that this process has found intact, or has filled.
var checked sync.Map

// Cached returns the cache's folder of that name, and has fill write it first
// if it is missing or damaged. Of all processes only one fills it, and the folder
// appears whole or not at all. scratch is a folder that is thrown away.
func Cached(ctx context.Context, name string, log *slog.Logger, fill func(dir, scratch string) error) (string, error) {
	root, err := CacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, name)
	if _, known := checked.Load(dir); known && exists(dir) {
		return dir, nil
	}
	if !Intact(dir) {
		if err := refill(ctx, dir, log, fill); err != nil {
			return "", err
		}
	}
	checked.Store(dir, true)
	return dir, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func refill(ctx context.Context, dir string, log *slog.Logger, fill func(dir, scratch string) error) error {
	defer stopwatch.Pause(ctx)()
	unlock, err := Lock(ctx, dir, log)
	if err != nil {
		return err
	}
	defer unlock()
	if Intact(dir) {
		return nil
	}
	if exists(dir) {
		log.Warn(dir + " does not match its checksums, so it is made again")
	}

	work := dir + ".partial"
	if err := errors.Join(os.RemoveAll(dir), os.RemoveAll(work)); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	out, scratch := filepath.Join(work, "out"), filepath.Join(work, "scratch")
	for _, path := range []string{out, scratch} {
		if err := os.MkdirAll(path, 0o755); err != nil {
			return err
		}
	}
	if err := fill(out, scratch); err != nil {
		return err
	}
	if err := sealAs(dir, out); err != nil {
		return err
	}
	return os.Rename(out, dir)
}

// Lock waits until no other caller, in any process, holds the lock of a path in
// the cache.
func Lock(ctx context.Context, path string, log *slog.Logger) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, fmt.Errorf("cache folder (SEATRIAL_CACHE names another): %w", err)
	}
	notice := time.AfterFunc(2*time.Second, func() { log.Info("waiting for another build of " + filepath.Base(path)) })
	defer notice.Stop()
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return func() { _ = lock.Unlock() }, nil
}
