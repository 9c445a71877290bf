package container

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Folders of the new root.
const (
	// hostRoot shows the host's root, until the new one is complete.
	hostRoot = "/.seatrial/host"
	layers   = "/.seatrial/layers"
)

// buildRoot moves this process into a root that lives in memory. At no time
// after the move can a write reach the host, other than through a Mount.
func (s Spec) buildRoot() error {
	if err := pivot(s.Scratch); err != nil {
		return err
	}
	if err := s.showImage(); err != nil {
		return err
	}
	for path, content := range s.Files {
		if err := writeFile(path, content); err != nil {
			return err
		}
	}
	// Volumes come last: nothing but their mount points may be made inside them.
	for link, target := range s.Links {
		if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink(target, link)); err != nil {
			return err
		}
	}
	for _, mount := range s.Mounts {
		if err := mountAt(hostRoot+mount.Source, mount.Target); err != nil {
			return err
		}
	}
	for _, mount := range s.Mounts {
		if mount.ReadOnly {
			if err := seal(mount.Target, 0); err != nil {
				return err
			}
		}
	}
	if _, err := os.Stat(s.Command.Dir); err != nil {
		if err := makeRoom(s.Command.Dir, true); err != nil {
			return err
		}
	}
	return os.NewSyscallError("umount", unix.Unmount(hostRoot, unix.MNT_DETACH))
}

func pivot(scratch string) error {
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := mount("tmpfs", scratch, "tmpfs", 0, "mode=755"); err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(scratch+hostRoot, 0o755), os.Mkdir(scratch+layers, 0o755)); err != nil {
		return err
	}
	if err := unix.PivotRoot(scratch, scratch+hostRoot); err != nil {
		return os.NewSyscallError("pivot_root", err)
	}
	return os.Chdir("/")
}

func overlay(source, target string) error {
	layer, err := os.MkdirTemp(layers, "")
	if err != nil {
		return err
	}
	if err := errors.Join(os.Mkdir(layer+"/upper", 0o755), os.Mkdir(layer+"/work", 0o755)); err != nil {
		return err
	}
	return mount("overlay", target, "overlay", 0, fmt.Sprintf("lowerdir=%s,upperdir=%s/upper,workdir=%[2]s/work,userxattr", source, layer))
}

func writeFile(path, content string) error {
	layer, err := os.MkdirTemp(layers, "")
	if err != nil {
		return err
	}
	if err := os.WriteFile(layer+"/file", []byte(content), 0o644); err != nil {
		return err
	}
	return mountAt(layer+"/file", path)
}

func mountAt(source, target string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if err := makeRoom(target, info.IsDir()); err != nil {
		return err
	}
	return bind(source, target)
}

// makeRoom makes sure that path is a folder, or a file, whatever the host has
// there and whoever owns it.
func makeRoom(path string, dir bool) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() == dir {
		return nil
	}
	parent, name := filepath.Split(filepath.Clean(path))
	if err := makeRoom(parent, true); err != nil {
		return err
	}
	if create(path, dir) == nil {
		return nil
	}
	if parent == "/" {
		_ = unix.Unmount(path, unix.MNT_DETACH) // the next line tells if this mattered
		return cmp.Or(os.Remove(path), create(path, dir))
	}
	return cmp.Or(shadow(parent, name), create(path, dir))
}

// shadow covers dir with a writable folder that has the same entries but one.
func shadow(dir, except string) error {
	cover, err := os.MkdirTemp(layers, "")
	if err != nil {
		return err
	}
	entries, _ := os.ReadDir(dir) // what we may not read, the program may not either
	for _, entry := range entries {
		source, target := filepath.Join(dir, entry.Name()), filepath.Join(cover, entry.Name())
		if entry.Name() != except && placeholder(source, target, entry) == nil && entry.Type() != fs.ModeSymlink {
			_ = bind(source, target) // the host may have removed it since
		}
	}
	return cmp.Or(os.Chmod(cover, 0o755), bind(cover, dir))
}

// placeholder copies a symbolic link, and makes a mount point for anything else.
func placeholder(source, target string, entry fs.DirEntry) error {
	if entry.Type() != fs.ModeSymlink {
		return create(target, entry.IsDir())
	}
	link, err := os.Readlink(source)
	if err != nil {
		return err
	}
	return os.Symlink(link, target)
}

func create(path string, dir bool) error {
	if dir {
		return os.Mkdir(path, 0o755)
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	return file.Close()
}
