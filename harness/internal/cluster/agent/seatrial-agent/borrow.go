package main

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
)

// nodeTrees give a made image a shell, libraries, CA roots and time zones.
var nodeTrees = []string{
	"/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/etc/alternatives",
	"/etc/ssl/certs", "/usr/share/ca-certificates", "/usr/share/zoneinfo",
}

// borrower lays folders under a container's own files and volumes, read-only.
type borrower struct {
	rootfs string
	// volumes are the destinations of the container's own mounts.
	volumes []string
	mounts  []object
}

// borrow returns the mounts that follow a container's own.
func borrow(launch wire.Launch, rootfs string, own []object) ([]object, error) {
	b := borrower{rootfs: rootfs, mounts: []object{readOnly(wire.Agent, agentInside)}}
	for _, mount := range own {
		b.volumes = append(b.volumes, wire.Merged(path.Clean(field[string](mount, "destination"))))
	}
	from, trees := wire.Machine, launch.Trees
	if len(trees) == 0 {
		from, trees = "", nodeTrees
	}
	var errs []error
	for _, tree := range trees {
		switch covered := slices.ContainsFunc(b.volumes, func(volume string) bool { return wire.Within(tree, volume) }); {
		case !covered:
			errs = append(errs, b.merge(from+tree, tree))
		case from != "" && !slices.Contains(wire.SystemTrees, tree):
			// The program is there, as in /tmp, so it goes on top of the volume.
			b.mounts = append(b.mounts, readOnly(from+tree, tree))
		}
	}
	return b.mounts, errors.Join(errs...)
}

// merge mounts source whole where the container has nothing, and else goes on
// with its entries.
func (b *borrower) merge(source, target string) error {
	info, err := os.Lstat(source)
	if err != nil || slices.Contains(b.volumes, target) {
		return nil
	}
	inside := filepath.Join(b.rootfs, target)
	own, err := os.Lstat(inside)
	switch inImage := err == nil; {
	case inImage && (!own.IsDir() || !info.IsDir()):
		return nil
	case info.Mode()&os.ModeSymlink != 0:
		link, err := os.Readlink(source)
		return errors.Join(err, os.MkdirAll(filepath.Dir(inside), 0o755), os.Symlink(link, inside))
	case !inImage && !slices.ContainsFunc(b.volumes, func(volume string) bool { return wire.Within(volume, target) }):
		b.mounts = append(b.mounts, readOnly(source, target))
		return nil
	}
	entries, _ := os.ReadDir(source) // what the node may not read, the program may not either
	var errs []error
	for _, entry := range entries {
		errs = append(errs, b.merge(path.Join(source, entry.Name()), path.Join(target, entry.Name())))
	}
	return errors.Join(errs...)
}

func readOnly(source, destination string) object {
	mount := object{}
	set(mount, "type", "bind")
	set(mount, "source", source)
	set(mount, "destination", destination)
	set(mount, "options", []string{"rbind", "ro", "rprivate"})
	return mount
}
