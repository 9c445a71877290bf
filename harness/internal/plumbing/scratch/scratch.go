// Package scratch makes private temporary folders that can be told from those
// of a killed process, so that the next one removes what was left.
package scratch

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// marker is in a folder from the moment that it is locked.
const marker = ".seatrial-scratch"

// Kind is what folders are for. It is part of their names.
type Kind string

func (k Kind) prefix() string { return "seatrial-" + string(k) + "-" }

// New returns a folder, open and locked. The lock lasts for as long as any
// process has the file.
func (k Kind) New() (*os.File, error) {
	temp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	path, err := os.MkdirTemp(temp, k.prefix())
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

// Sweep removes this user's folders that no process has locked.
func (k Kind) Sweep(log *slog.Logger) error {
	entries, err := os.ReadDir(os.TempDir())
	if err != nil {
		return err
	}
	var errs []error
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), k.prefix()) {
			errs = append(errs, removeIfDead(filepath.Join(os.TempDir(), entry.Name()), log))
		}
	}
	return errors.Join(errs...)
}

func removeIfDead(path string, log *slog.Logger) error {
	info, err := os.Lstat(filepath.Join(path, marker))
	if err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return nil // not made by New, or not ours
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
	log.Info("removing what a killed run left", "path", path)
	return os.RemoveAll(path)
}
