// Package pack makes a container image that runs scenarios on sim, with no Go
// toolchain and no network.
package pack

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
)

// Places in the image.
const (
	program      = "/bin/seatrial"
	controlPlane = "/control-plane"
	workDir      = "/work"
)

// Order says what to pack. Paths are inside the working directory, and keep their
// place below the image's.
type Order struct {
	Selection campaign.Selection
	// With are the other files and folders that the scenarios need.
	With []string
	Tag  string
	// Offline forbids downloading the control plane.
	Offline bool
	Log     *slog.Logger
}

// Write writes the image to a file, as docker save would.
func (o Order) Write(ctx context.Context, path string) error {
	if runtime.GOOS != "linux" {
		return errors.New("pack needs Linux: the image holds this very program")
	}
	tag, err := name.NewTag(o.Tag)
	if err != nil {
		return fmt.Errorf("--tag: %w", err)
	}
	scratch, err := os.MkdirTemp("", "seatrial-pack-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	root := tree(filepath.Join(scratch, "root"))
	if err := root.addScenarios(ctx, o); err != nil {
		return err
	}
	if err := root.addHarness(ctx, o); err != nil {
		return err
	}
	o.Log.Info("compressing the image")
	image, err := root.image(filepath.Join(scratch, "layer"))
	if err := errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	return tarball.WriteToFile(path, tag, image)
}

func (t tree) addHarness(ctx context.Context, o Order) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	programs, err := binaries.Source{Offline: o.Offline}.Get(ctx, o.Log)
	if err != nil {
		return err
	}
	errs := []error{t.addProgram(self, program), os.Mkdir(t.at("/tmp"), 0o755)}
	for name, path := range programs.Paths {
		// The built programs are links to one file beside them.
		if target, err := os.Readlink(path); err == nil {
			errs = append(errs, t.addOnce(path, filepath.Join(controlPlane, target)), os.Symlink(target, t.at(filepath.Join(controlPlane, name))))
		} else {
			errs = append(errs, t.add(path, filepath.Join(controlPlane, name)))
		}
	}
	return errors.Join(errs...)
}

func (t tree) addOnce(from, to string) error {
	if _, err := os.Stat(t.at(to)); err == nil {
		return nil
	}
	return t.add(from, to)
}

// image returns the tree as an image, whose one layer lies in the file layerPath.
func (t tree) image(layerPath string) (v1.Image, error) {
	file, err := os.Create(layerPath)
	if err != nil {
		return nil, err
	}
	compressed, _ := gzip.NewWriterLevel(file, gzip.BestSpeed) // it fails only on a bad level
	archive := tar.NewWriter(compressed)
	if err := errors.Join(archive.AddFS(os.DirFS(string(t))), archive.Close(), compressed.Close(), file.Close()); err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromFile(layerPath)
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: []string{program}, WorkingDir: workDir, Env: []string{"PATH=/bin", "HOME=/tmp", "SEATRIAL_OFFLINE=1"}},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}
