package cluster

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// Image is an images entry, built. With no Binary, Stub or Archive it comes
// from its registry.
type Image struct {
	// Pattern is a reference in which * stands for any text.
	Pattern string
	// Binary is the program's absolute path. It is the image's entry point, and
	// also stands in for the program that a container's command names.
	Binary string
	// IsCommand means that Binary is a path in the container, which sees this
	// machine's Trees there. Args follow it.
	IsCommand   bool
	Args, Trees []string
	// Files are files and folders of this machine, by their paths in the container.
	Files map[string]string
	// WorkingDir is for a container that names none. Empty means the root.
	WorkingDir string
	Stub       *scenario.Stub
	// Archive is the path of a whole image, as docker save writes it.
	Archive string
	// Unpacked is set for an Archive, by a backend that has no container runtime.
	Unpacked *Unpacked
	Env      map[string]string
}

// Unpacked is an image as a folder.
type Unpacked struct {
	Root, WorkingDir string
	Entrypoint, Cmd  []string
}

// HasProgram reports whether the image's containers are real processes.
func (i Image) HasProgram() bool { return i.Binary != "" || i.Archive != "" }

// Launch says how a container's command leads to Binary.
func (i Image) Launch() wire.Launch {
	return wire.Launch{
		Entry: append([]string{i.Binary}, i.Args...), Command: i.IsCommand,
		Files: slices.Sorted(maps.Keys(i.Files)), Trees: i.Trees,
	}
}

// Content differs between entries whose images would.
func (i Image) Content() string {
	return fmt.Sprintf("%q %q %q %q %t %q %q", i.Binary, i.Args, i.Files, i.WorkingDir, i.Stub != nil, i.Archive, i.Env)
}

// Images are the entries of one scenario.
type Images []Image

// Find returns the entry whose pattern matches ref with the most literal text.
// It reports false for an image that must come from its registry.
func (images Images) Find(ref string) (Image, bool) {
	var best Image
	for _, image := range images {
		if image.matches(ref) && (best.Pattern == "" || image.specificity() > best.specificity()) {
			best = image
		}
	}
	return best, best.HasProgram() || best.Stub != nil
}

func (i Image) matches(ref string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(i.Pattern), `\*`, ".*")
	return regexp.MustCompile("^" + pattern + "$").MatchString(ref)
}

// specificity ranks by literal text, and an exact name above a pattern of the same text.
func (i Image) specificity() int {
	stars := strings.Count(i.Pattern, "*")
	return 2*(len(i.Pattern)-stars) - min(stars, 1)
}
