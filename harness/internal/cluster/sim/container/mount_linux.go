package container

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// Replace shows content at path to this mount namespace. It does nothing if the
// host has no such file. The content is kept in the file scratch.
func Replace(path, content, scratch string) error {
	if err := os.WriteFile(scratch, []byte(content), 0o644); err != nil {
		return err
	}
	if err := mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return err
	}
	if err := bindSealed(scratch, path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func mount(source, target, kind string, flags uintptr, options string) error {
	if err := unix.Mount(source, target, kind, flags, options); err != nil {
		return &fs.PathError{Op: "mount", Path: target, Err: err}
	}
	return nil
}

func bind(source, target string) error {
	return mount(source, target, "", unix.MS_BIND|unix.MS_REC, "")
}

func bindSealed(source, target string) error {
	if err := bind(source, target); err != nil {
		return err
	}
	return seal(target, unix.AT_RECURSIVE)
}

// seal makes a mount read-only. It needs Linux 5.12.
func seal(target string, flags uint) error {
	if err := unix.MountSetattr(unix.AT_FDCWD, target, flags, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
		return &fs.PathError{Op: "mount_setattr", Path: target, Err: err}
	}
	return nil
}
