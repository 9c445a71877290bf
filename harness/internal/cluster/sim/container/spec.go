// Package container runs a program as if it were in a container: with its own
// process IDs, host name and mounts. The image is a folder, or the host's whole
// file system, which the program can read but not change.
//
// Like package guard, it re-executes the running program and keeps its imports few.
package container

import "io"

// Spec is a container.
type Spec struct {
	Hostname string
	// Image is the folder of the host that the container sees as its root. It is
	// empty for the host's own.
	Image string
	// Layers are files and folders of the host, added to the image as if copied there.
	Layers []Mount
	// Mounts are made in order.
	Mounts []Mount
	// Files are written into the container, in place of any that the host has.
	Files map[string]string
	// Links are symbolic links to make, with their targets.
	Links map[string]string
	// Scratch is an empty folder of the host to build the root on.
	Scratch string
	Command Command
}

// Mount shows a file or folder of the host at Target.
type Mount struct {
	Source, Target string
	ReadOnly       bool
}

// Command is a program in a container. A Path without a slash is looked up in
// the PATH of Env.
type Command struct {
	Path      string
	Argv, Env []string
	Dir       string
}

// Streams are those of a command. Any may be nil.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}
