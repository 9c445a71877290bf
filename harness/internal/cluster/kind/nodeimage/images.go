package nodeimage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
	"github.com/seatrial/seatrial/harness/internal/cluster/image"
)

// systemImages returns an archive with an image for each name that kubeadm
// uses, and the name of the sandbox's. They run the node's own programs, so they
// are a few kilobytes and load at once.
func systemImages(ctx context.Context, programDirs []string) (archive []byte, sandbox string, err error) {
	refs, err := kubeadmImages(ctx, programDirs)
	if err != nil {
		return nil, "", err
	}
	images := map[name.Tag]v1.Image{}
	for _, ref := range refs {
		tag, err := name.NewTag(ref)
		if err != nil {
			return nil, "", err
		}
		base := path.Base(tag.RepositoryStr())
		program := image.NodeProgram("/usr/bin/" + base)
		if base == "pause" {
			sandbox, program = ref, image.NodeProgram("/usr/bin/catatonit", "-P")
		}
		if images[tag], err = program.Image(ref, "0:0", nil); err != nil {
			return nil, "", err
		}
	}
	var buffer bytes.Buffer
	err = tarball.MultiWrite(images, &buffer)
	return buffer.Bytes(), sandbox, err
}

func kubeadmImages(ctx context.Context, programDirs []string) ([]string, error) {
	for _, dir := range programDirs {
		kubeadm := filepath.Join(dir, "kubeadm")
		if _, err := os.Stat(kubeadm); err != nil {
			continue
		}
		output, err := exec.CommandContext(ctx, kubeadm, "config", "images", "list", "--kubernetes-version", binaries.KubernetesVersion).Output()
		if err != nil {
			return nil, fmt.Errorf("kubeadm config images list: %w", err)
		}
		return strings.Fields(string(output)), nil
	}
	return nil, errors.New("kubeadm is missing from the cache")
}
