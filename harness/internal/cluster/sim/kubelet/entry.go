package kubelet

import (
	"cmp"
	"errors"
	"path"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/container"
)

// Folders in every container.
const (
	// binDir is first in PATH, and has the program under each of its names.
	binDir = "/.seatrial/bin"
	// imageDir shows the program's folder, in case a volume covers its real path.
	imageDir = "/.seatrial/image"
)

// entry says what a command runs in one container.
type entry func(argv []string) (program string, _ []string)

func asWritten(argv []string) (string, []string) { return argv[0], argv }

// enter gives spec the image's files, and completes its command, which is the pod's.
func enter(spec *container.Spec, image cluster.Image, c *corev1.Container) (_ entry, err error) {
	command, launch := &spec.Command, image.Launch()
	if image.Unpacked != nil {
		return asWritten, enterUnpacked(spec, image.Unpacked, c)
	}
	if len(c.Command) == 0 {
		command.Argv = slices.Concat(launch.Entry, command.Argv)
	}
	for _, target := range launch.Files {
		spec.Layers = append(spec.Layers, container.Mount{Source: image.Files[target], Target: target})
	}
	var lead entry
	if image.IsCommand {
		lead = enterCommand(spec, launch)
	} else if lead, err = enterBinary(spec, launch); err != nil {
		return nil, err
	}
	names := []string{path.Base(image.Binary), path.Base(command.Argv[0])}
	command.Path, command.Argv = lead(command.Argv)
	// Any path that ends in one of the program's names stands for it.
	return func(argv []string) (string, []string) {
		if slices.Contains(names, path.Base(argv[0])) {
			return lead(argv)
		}
		return asWritten(argv)
	}, nil
}

// enterUnpacked follows the rules of a container runtime.
func enterUnpacked(spec *container.Spec, image *cluster.Unpacked, c *corev1.Container) error {
	command := &spec.Command
	if len(c.Command) == 0 && len(c.Args) == 0 {
		command.Argv = image.Cmd
	}
	if len(c.Command) == 0 {
		command.Argv = slices.Concat(image.Entrypoint, command.Argv)
	}
	if len(command.Argv) == 0 {
		return errors.New("no command specified")
	}
	spec.Image, command.Path, command.Dir = image.Root, command.Argv[0], path.Join("/", cmp.Or(c.WorkingDir, image.WorkingDir))
	return nil
}

// enterCommand leaves the program where it is installed, by which it finds the rest.
func enterCommand(spec *container.Spec, launch wire.Launch) entry {
	for _, tree := range launch.Trees {
		if isCovered(tree, spec.Mounts) && !slices.Contains(wire.SystemTrees, tree) {
			spec.Mounts = append(spec.Mounts, container.Mount{Source: tree, Target: tree, ReadOnly: true})
		}
	}
	return func(argv []string) (string, []string) { return asWritten(launch.Resolve(argv)) }
}

func enterBinary(spec *container.Spec, launch wire.Launch) (entry, error) {
	binary, err := filepath.EvalSymlinks(launch.Entry[0])
	if err != nil {
		return nil, err
	}
	if isCovered(binary, spec.Mounts) {
		spec.Mounts = append(spec.Mounts, container.Mount{Source: filepath.Dir(binary), Target: imageDir, ReadOnly: true})
		binary = path.Join(imageDir, filepath.Base(binary))
	}
	for _, name := range []string{launch.Entry[0], spec.Command.Argv[0]} {
		if !launch.Supplies(name) {
			spec.Links[path.Join(binDir, path.Base(name))] = binary
		}
	}
	return func(argv []string) (string, []string) {
		if launch.Supplies(argv[0]) {
			return asWritten(argv)
		}
		return binary, argv
	}, nil
}

func isCovered(file string, mounts []container.Mount) bool {
	under := func(dir string) bool { return wire.Within(file, dir) }
	return under("/run") || under("/dev") || slices.ContainsFunc(mounts, func(m container.Mount) bool { return under(m.Target) })
}
