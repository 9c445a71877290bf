package image

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
)

// NonRoot is the user of a scenario's images, so that runAsNonRoot holds.
const NonRoot = "65532:65532"

const nonRootID = 65532

// accounts let a program look up its own user.
var accounts = map[string]string{
	"etc/passwd": "root:x:0:0:root:/home:/bin/sh\nnonroot:x:65532:65532:nonroot:/home:/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/false\n",
	"etc/group":  "root:x:0:\nnonroot:x:65532:\nnogroup:x:65534:\n",
}

// programDir is where no pod mounts a volume. It is on the PATH.
const programDir = "/.seatrial/bin"

// Program is what an image runs.
type Program struct {
	launch     wire.Launch
	layers     []v1.Layer
	workingDir string
}

// NodeProgram is a program that every node has, so that its image holds no copy.
func NodeProgram(entry ...string) Program { return Program{launch: wire.Launch{Entry: entry}} }

// pack puts an entry's files in a layer: its program, unless that is among the
// machine's, with the libraries that it needs.
func pack(entry cluster.Image) (Program, error) {
	launch, files := entry.Launch(), map[string]string{}
	if !entry.IsCommand {
		var loader []string
		var err error
		if files, loader, err = libraries(entry.Binary); err != nil {
			return Program{}, err
		}
		inside := path.Join(programDir, filepath.Base(entry.Binary))
		files[inside], launch.Entry = entry.Binary, append(loader, inside)
	}
	maps.Copy(files, entry.Files)
	content, err := filesLayer(files)
	program := Program{launch: launch, layers: []v1.Layer{content}, workingDir: entry.WorkingDir}
	if zones, missing := timeZones(); missing == nil && entry.Stub == nil && len(entry.Trees) == 0 {
		program.layers = append(program.layers, zones)
	}
	return program, err
}

// timeZones are this machine's, since a node may have none.
var timeZones = sync.OnceValues(func() (v1.Layer, error) {
	const dir = "/usr/share/zoneinfo"
	return filesLayer(map[string]string{dir: dir})
})

// layer is not compressed: it only crosses this machine.
func layer(archive []byte) v1.Layer { return static.NewLayer(archive, types.OCIUncompressedLayer) }

// skeleton is the layer under every image: the links that lead to the node's
// tools, folders that programs expect to write to, and the users.
func skeleton() (v1.Layer, error) {
	var headers []*tar.Header
	for _, dir := range wire.MergedDirs {
		headers = append(headers, &tar.Header{Typeflag: tar.TypeSymlink, Name: dir[1:], Linkname: "usr" + dir, Mode: 0o777})
	}
	for _, name := range slices.Sorted(maps.Keys(accounts)) {
		headers = append(headers, &tar.Header{Name: name, Mode: 0o644, Size: int64(len(accounts[name]))})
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
		if _, err := io.WriteString(w, accounts[header.Name]); err != nil {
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
	if len(p.launch.Trees) > 0 {
		variables["PATH"] = programDir + ":" + os.Getenv("PATH") + ":/usr/local/bin"
	}
	maps.Copy(variables, env)
	variables[wire.LaunchVariable] = string(launch)
	config := v1.Config{
		Entrypoint: p.launch.Entry[:1], User: user, WorkingDir: path.Join("/", p.workingDir),
		Labels: map[string]string{"org.opencontainers.image.ref.name": ref},
	}
	if p.launch.Command {
		config.Entrypoint = p.launch.Entry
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
