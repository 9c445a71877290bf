package image

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
)

// NonRoot is the user of a scenario's images, so that runAsNonRoot holds.
const NonRoot = "65532:65532"

// programDir is where no pod mounts a volume. It is on the PATH.
const programDir = "/.seatrial/bin"

// Program is what an image runs.
type Program struct {
	launch wire.Launch
	layers []v1.Layer
}

// NodeProgram is a program that every node has, so that its image holds no copy.
func NodeProgram(entry ...string) Program { return Program{launch: wire.Launch{Entry: entry}} }

// pack puts a file of this machine, with the libraries that it needs, in a layer.
func pack(binary string) (Program, error) {
	inside := path.Join(programDir, filepath.Base(binary))
	files, loader, err := libraries(binary)
	if err != nil {
		return Program{}, err
	}
	files[inside] = binary

	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		content, err := os.ReadFile(files[name])
		if err != nil {
			return Program{}, err
		}
		if err := w.WriteHeader(&tar.Header{Name: name[1:], Mode: 0o755, Size: int64(len(content))}); err != nil {
			return Program{}, err
		}
		if _, err := w.Write(content); err != nil {
			return Program{}, err
		}
	}
	err = w.Close()
	return Program{launch: wire.Launch{Entry: append(loader, inside)}, layers: []v1.Layer{layer(archive.Bytes())}}, err
}

// layer is not compressed: it only crosses this machine.
func layer(archive []byte) v1.Layer { return static.NewLayer(archive, types.OCIUncompressedLayer) }

// skeleton is the layer under every image: the links that lead to the node's
// tools, and folders that programs expect to write to.
func skeleton() (v1.Layer, error) {
	var headers []*tar.Header
	for _, dir := range []string{"bin", "lib", "lib64", "sbin"} {
		headers = append(headers, &tar.Header{Typeflag: tar.TypeSymlink, Name: dir, Linkname: "usr/" + dir, Mode: 0o777})
	}
	for _, dir := range []string{"home/", "run/", "tmp/", "var/"} {
		headers = append(headers, &tar.Header{Typeflag: tar.TypeDir, Name: dir, Mode: 0o1777})
	}
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, header := range headers {
		if err := w.WriteHeader(header); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return layer(archive.Bytes()), err
}

// Image returns the program's image. It holds ref, because a node reports one
// name for all images of the same content.
func (p Program) Image(ref, user string, env map[string]string) (v1.Image, error) {
	launch, err := json.Marshal(p.launch)
	if err != nil {
		return nil, err
	}
	variables := map[string]string{"PATH": programDir + ":/usr/local/bin:/usr/sbin:/usr/bin", "HOME": "/home"}
	maps.Copy(variables, env)
	variables[wire.LaunchVariable] = string(launch)
	config := v1.Config{
		Entrypoint: p.launch.Entry[:1], User: user, WorkingDir: "/",
		Labels: map[string]string{"org.opencontainers.image.ref.name": ref},
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		config.Env = append(config.Env, name+"="+variables[name])
	}

	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err = mutate.ConfigFile(base, &v1.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, Config: config, RootFS: v1.RootFS{Type: "layers"},
	})
	if err != nil {
		return nil, err
	}
	bottom, err := skeleton()
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, append([]v1.Layer{bottom}, p.layers...)...)
}
