package cluster

import (
	"regexp"
	"strings"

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
	Stub   *scenario.Stub
	// Archive is the path of a whole image, as docker save writes it.
	Archive string
	Env     map[string]string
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
	return best, best.Binary != "" || best.Stub != nil || best.Archive != ""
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
