package kind

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"sigs.k8s.io/kind/pkg/apis/config/defaults"

	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
	"github.com/seatrial/seatrial/harness/internal/cluster/kind/nodeimage"
)

// officialPatches are, by minor version, a late patch that kind has published an image of.
var officialPatches = map[int]int{
	21: 14, 22: 17, 23: 17, 24: 17, 25: 16, 26: 15, 27: 16, 28: 15,
	29: 14, 30: 13, 31: 14, 32: 11, 33: 12, 34: 11, 35: 8, 36: 4,
}

var officialTag = regexp.MustCompile(`(?:^|/)kindest/node:(v\d+\.\d+\.\d+)(?:@|$)`)

// nodeImage is a node image that the engine holds.
type nodeImage struct {
	name    string
	version binaries.Version
	// built marks Seatrial's own, which has no network plugin.
	built bool
}

// TaggedVersion returns the version that an official image's name tells of. For
// another image, whose tag may mean anything, it is zero.
func TaggedVersion(image string) (binaries.Version, error) {
	if tag := officialTag.FindStringSubmatch(image); tag != nil {
		return binaries.ParseVersion(tag[1])
	}
	return binaries.Version{}, nil
}

func officialImage(v binaries.Version) string {
	switch patch, listed := officialPatches[v.Minor]; {
	case v.Minor != 0 && v.IsExact():
		return fmt.Sprintf("docker.io/kindest/node:%s", v)
	case listed:
		return fmt.Sprintf("docker.io/kindest/node:v%s.%d", v, patch)
	}
	return qualified(defaults.Image)
}

// qualified adds the registry that Docker assumes, and Podman does not.
func qualified(image string) string {
	switch host, _, nested := strings.Cut(image, "/"); {
	case !nested:
		return "docker.io/library/" + image
	case host == "localhost" || strings.ContainsAny(host, ".:"):
		return image
	}
	return "docker.io/" + image
}

func (b *backend) findImage(ctx context.Context) (nodeImage, error) {
	wanted, err := b.options.Version()
	if err != nil {
		return nodeImage{}, err
	}
	if named := b.options.NodeImage; named != "" {
		return b.takeImage(ctx, named, wanted)
	}
	buildable := wanted.Minor == 0 || wanted.Covers(binaries.Default)
	if !buildable || !b.options.Offline {
		image, err := b.takeImage(ctx, officialImage(wanted), wanted)
		if err == nil || ctx.Err() != nil || !buildable {
			return image, err
		}
		b.options.Log.Warn(fmt.Sprintf("the official node image cannot be pulled, so Seatrial uses one that it builds: %v", err))
	}
	name, err := nodeimage.Ensure(ctx, b.engine, b.options.Log)
	return nodeImage{name: name, version: binaries.Default, built: true}, err
}

// takeImage pulls an image that the engine lacks, and asks it for its version.
func (b *backend) takeImage(ctx context.Context, name string, wanted binaries.Version) (nodeImage, error) {
	if !b.engine.HasImage(ctx, name) {
		if b.options.Offline {
			return nodeImage{}, fmt.Errorf("%s lacks the node image %s, and offline it cannot be pulled", b.engine, name)
		}
		name = qualified(name)
		if err := b.pull(ctx, name); err != nil {
			return nodeImage{}, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, engineWithin)
	defer cancel()
	image := nodeImage{name: name}
	text, err := b.engine.Run(ctx, "run", "--rm", "--network=none", "--entrypoint=cat", name, "/kind/version")
	if err == nil {
		image.version, err = binaries.ParseBuild(text)
	}
	if err == nil && wanted.Minor != 0 && !wanted.Covers(image.version) {
		err = fmt.Errorf("it has Kubernetes %s, and --kubernetes asks for %s", image.version, wanted)
	}
	if err != nil {
		return image, fmt.Errorf("node image %s: %w", name, err)
	}
	return image, nil
}

func (b *backend) pull(ctx context.Context, image string) error {
	ctx, cancel := context.WithTimeout(ctx, pullWithin)
	defer cancel()
	b.options.Log.Info("pulling " + image)
	defer binaries.Progress(b.options.Log, func() string { return "pulling the node image" })()
	_, err := b.engine.Run(ctx, "pull", "--quiet", image)
	return err
}
