package image

import (
	"fmt"
	"maps"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// readArchive returns the one image of a file from docker save, with env added to its own.
func readArchive(path string, env map[string]string) (v1.Image, error) {
	image, err := tarball.ImageFromPath(path, nil)
	if err != nil {
		return nil, fmt.Errorf("%s is not an archive of one image: %w", path, err)
	}
	if len(env) > 0 {
		file, err := image.ConfigFile()
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(env)) {
			file.Config.Env = append(file.Config.Env, name+"="+env[name])
		}
		if image, err = mutate.Config(image, file.Config); err != nil {
			return nil, err
		}
	}
	return mutate.ConfigMediaType(mutate.MediaType(image, types.OCIManifestSchema1), types.OCIConfigJSON), nil
}

// Libraries returns the files that a program of this machine loads as it starts.
func Libraries(binary string) ([]string, error) {
	files, _, err := libraries(binary)
	return slices.Collect(maps.Values(files)), err
}
