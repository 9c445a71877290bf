package wire

import (
	"path"
	"slices"
	"strings"
)

// LaunchVariable is the environment variable that holds an image's Launch.
const LaunchVariable = "SEATRIAL_IMAGE"

// Launch says how to start the containers of an image that the harness made.
type Launch struct {
	// Entry replaces the program that a container's command names.
	Entry []string `json:"entry"`
	// Stub marks an image whose Entry is the agent, which answers any command.
	// Any other image borrows a shell, tools and libraries.
	Stub bool `json:"stub,omitempty"`
	// Command marks an Entry that is a program with its arguments.
	Command bool `json:"command,omitempty"`
	// Files are the paths of the image's own files and folders.
	Files []string `json:"files,omitempty"`
	// Trees are the folders of the harness's machine that it borrows, in place of the node's.
	Trees []string `json:"trees,omitempty"`
}

// Supplies reports whether a command's program is among the image's files.
func (l Launch) Supplies(program string) bool {
	return slices.ContainsFunc(l.Files, func(file string) bool {
		return Within(program, file) || program == path.Base(file)
	})
}

// Resolve returns what a Command image runs for a container's command. One that
// names the image's program, one of its files or a shell is run as it is written.
func (l Launch) Resolve(argv []string) []string {
	switch name := path.Base(argv[0]); {
	case name == path.Base(l.Entry[0]):
		return slices.Concat(l.Entry[:1], argv[1:])
	case name == "sh", name == "bash", l.Supplies(argv[0]):
		return argv
	}
	return slices.Concat(l.Entry, argv[1:])
}

// Within reports whether file is dir, or lies below it.
func Within(file, dir string) bool { return strings.HasPrefix(file+"/", dir+"/") }

// MergedDirs are links into /usr, in a made image as on today's Linux.
var MergedDirs = []string{"/bin", "/lib", "/lib64", "/sbin"}

// Merged returns where a path of a made image really is.
func Merged(file string) string {
	if slices.ContainsFunc(MergedDirs, func(dir string) bool { return Within(file, dir) }) {
		return "/usr" + file
	}
	return file
}

// SystemTrees hold what a machine's packages install.
var SystemTrees = []string{"/etc", "/opt", "/usr"}
