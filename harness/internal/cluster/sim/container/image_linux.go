package container

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// kernelDirs are the same whatever the image.
var kernelDirs = []string{"dev", "proc", "sys"}

// showImage fills the new root.
func (s Spec) showImage() error {
	entries, err := os.ReadDir(hostRoot + s.Image)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case slices.Contains(kernelDirs, name):
		case name == "run" && s.Image == "": // the host's sockets are not the pod's
			err = os.Mkdir("/run", 0o755)
		default:
			err = show(filepath.Join(hostRoot, s.Image, name), "/"+name, entry)
		}
		if err != nil {
			return err
		}
	}
	if err := showKernel(); err != nil {
		return err
	}
	for _, layer := range s.Layers {
		if err := addLayer(hostRoot+layer.Source, layer.Target); err != nil {
			return err
		}
	}
	return nil
}

// show puts an entry of the image's root into the new one.
func show(source, path string, entry fs.DirEntry) error {
	if err := placeholder(source, path, entry); err != nil || entry.Type() == fs.ModeSymlink {
		return err
	}
	// The kernel refuses an overlay on a folder that has mounts below it.
	if entry.IsDir() && overlay(source, path) == nil {
		return nil
	}
	if err := bindSealed(source, path); err != nil || path != "/tmp" {
		return err
	}
	return shadow(path, "")
}

func showKernel() error {
	for _, name := range kernelDirs {
		if err := os.Mkdir("/"+name, 0o755); err != nil {
			return err
		}
	}
	if mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "") != nil {
		// So it is inside a container that masks parts of it.
		if err := bind(hostRoot+"/proc", "/proc"); err != nil {
			return err
		}
	}
	return cmp.Or(bindSealed(hostRoot+"/sys", "/sys"), bindSealed(hostRoot+"/dev", "/dev"), mount("tmpfs", "/dev/shm", "tmpfs", 0, ""))
}

// addLayer merges a folder with one that the image has, as a copy would.
func addLayer(source, target string) error {
	info, err := os.Lstat(source)
	if err != nil {
		return err
	}
	if info.Mode().Type() == fs.ModeSymlink {
		_ = os.Remove(target) // the next line tells if this mattered
		return placeholder(source, target, fs.FileInfoToDirEntry(info))
	}
	if there, _ := os.ReadDir(target); !info.IsDir() || len(there) == 0 {
		if err := makeRoom(target, info.IsDir()); err != nil || info.IsDir() && overlay(source, target) == nil {
			return err
		}
		return bindSealed(source, target)
	}
	entries, err := os.ReadDir(source)
	for _, entry := range entries {
		err = cmp.Or(err, addLayer(filepath.Join(source, entry.Name()), filepath.Join(target, entry.Name())))
	}
	return err
}
