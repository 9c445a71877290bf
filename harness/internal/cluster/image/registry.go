package image

import (
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/seatrial/seatrial/harness/internal/cluster"
)

// Registry is a mirror of every registry, which makes an image when a node asks
// for a name that an entry matches. For any other it answers 404, and the node
// goes on to the real registry.
type Registry struct {
	// Agent is the binary of stub images.
	Agent string
	// Find returns the entry for a reference, which comes with its registry in full.
	Find func(ctx context.Context, ref string) (entry cluster.Image, found bool, err error)
	// Plant stores a manifest in the nodes under a digest that it does not have.
	// A node checks what it downloads, but not what it holds, so this is how a
	// reference by digest can lead to another program.
	Plant func(ctx context.Context, digest v1.Hash, manifest []byte) error

	mu       sync.Mutex
	programs map[string]Program
	blobs    map[string]v1.Layer
}

var (
	route       = regexp.MustCompile(`^/v2/(.+)/(manifests|blobs)/([^/]+)$`)
	errNotFound = errors.New("no images entry matches")
)

// Same reports whether two references name one image.
func Same(a, b string) bool {
	first, errA := name.ParseReference(a)
	second, errB := name.ParseReference(b)
	return errA == nil && errB == nil && first.Name() == second.Name()
}

func (r *Registry) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	blob, err := r.lookUp(req)
	if err == nil {
		err = send(w, req, blob)
	}
	if errors.Is(err, errNotFound) {
		http.Error(w, err.Error(), http.StatusNotFound)
	} else if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

func (r *Registry) lookUp(req *http.Request) (v1.Layer, error) {
	parts := route.FindStringSubmatch(req.URL.Path)
	if parts == nil {
		return nil, errNotFound
	}
	repository, kind, id := parts[1], parts[2], parts[3]
	r.mu.Lock()
	blob, known := r.blobs[id]
	r.mu.Unlock()
	switch {
	case known:
		return blob, nil
	case kind == "blobs":
		return nil, errNotFound
	}

	separator := ":"
	if strings.Contains(id, ":") {
		separator = "@"
	}
	ref := req.URL.Query().Get("ns") + "/" + repository + separator + id
	entry, found, err := r.Find(req.Context(), ref)
	if err != nil {
		return nil, err
	} else if !found {
		return nil, errNotFound
	}
	manifest, err := r.publish(ref, entry)
	if err != nil {
		return nil, err
	}
	blob = static.NewLayer(manifest, types.OCIManifestSchema1)
	if digest, err := v1.NewHash(id); err == nil {
		return planted{blob, digest}, r.Plant(req.Context(), digest, manifest)
	}
	return blob, nil
}

type planted struct {
	v1.Layer
	digest v1.Hash
}

func (p planted) Digest() (v1.Hash, error) { return p.digest, nil }

// publish makes an image, serves its parts from now on, and returns its manifest.
func (r *Registry) publish(ref string, entry cluster.Image) ([]byte, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	image, err := r.image(ref, entry)
	if err != nil {
		return nil, err
	}
	manifest, errManifest := image.RawManifest()
	config, errConfig := partial.ConfigLayer(image)
	layers, errLayers := image.Layers()
	if err := errors.Join(errManifest, errConfig, errLayers); err != nil {
		return nil, err
	}
	for _, blob := range append(layers, config, static.NewLayer(manifest, types.OCIManifestSchema1)) {
		digest, err := blob.Digest()
		if err != nil {
			return nil, err
		}
		r.blobs[digest.String()] = blob
	}
	return manifest, nil
}

func (r *Registry) image(ref string, entry cluster.Image) (v1.Image, error) {
	if r.programs == nil {
		r.programs, r.blobs = map[string]Program{}, map[string]v1.Layer{}
	}
	if entry.Archive != "" {
		return readArchive(entry.Archive, entry.Env)
	}
	program, err := r.program(entry)
	if err != nil {
		return nil, err
	}
	return program.Image(ref, NonRoot, entry.Env)
}

func (r *Registry) program(entry cluster.Image) (Program, error) {
	if entry.Stub != nil {
		entry.Binary = r.Agent
	}
	entry.Env = nil // it is no part of a layer
	program, packed := r.programs[entry.Content()]
	if !packed {
		var err error
		if program, err = pack(entry); err != nil {
			return program, err
		}
		program.launch.Stub = entry.Stub != nil
		r.programs[entry.Content()] = program
	}
	return program, nil
}

func send(w http.ResponseWriter, req *http.Request, blob v1.Layer) error {
	descriptor, err := partial.Descriptor(blob)
	if err != nil {
		return err
	}
	content, err := blob.Compressed()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	w.Header().Set("Content-Type", string(descriptor.MediaType))
	w.Header().Set("Content-Length", strconv.FormatInt(descriptor.Size, 10))
	w.Header().Set("Docker-Content-Digest", descriptor.Digest.String())
	if req.Method != http.MethodHead {
		_, _ = io.Copy(w, content) // too late for a status; the node checks the length
	}
	return nil
}
