package sim

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	folderPrefix = "seatrial-sim-"
	// marker is in a cluster's folder from the moment that it is locked.
	marker = ".seatrial-cluster"
)

// newFolder returns a cluster's folder, open and locked. The lock lasts for as
// long as any process has the file.
func newFolder() (*os.File, error) {
	temp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	path, err := os.MkdirTemp(temp, folderPrefix)
	if err != nil {
		return nil, err
	}
	folder, err := os.Open(path)
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	err = errors.Join(syscall.Flock(int(folder.Fd()), syscall.LOCK_EX), os.WriteFile(filepath.Join(path, marker), nil, 0o600))
	if err != nil {
		return nil, errors.Join(err, folder.Close(), os.RemoveAll(path))
	}
	return folder, nil
}

// Clean removes the folders of this user's clusters whose processes are dead.
// Running and kept clusters stay.
func Clean(_ context.Context, log *slog.Logger) error {
	entries, err := os.ReadDir(os.TempDir())
	if err != nil {
		return err
	}
	var errs []error
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), folderPrefix) {
			errs = append(errs, removeIfDead(filepath.Join(os.TempDir(), entry.Name()), log))
		}
	}
	return errors.Join(errs...)
}

func removeIfDead(path string, log *slog.Logger) error {
	info, err := os.Lstat(filepath.Join(path, marker))
	if err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return nil // not a cluster's, or not ours
	}
	folder, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer folder.Close()
	if syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return nil
	}
	log.Debug("removing a dead cluster's folder", "path", path, "started", info.ModTime().Format(time.DateTime))
	return os.RemoveAll(path)
}
