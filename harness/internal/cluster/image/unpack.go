package image

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
)

// Unpack returns images with each archive's files laid out in the cache, for a
// backend that has no container runtime.
func Unpack(ctx context.Context, images cluster.Images, log *slog.Logger) (cluster.Images, error) {
	images = slices.Clone(images)
	for i := range images {
		if images[i].Archive == "" {
			continue
		}
		if err := unpack(ctx, &images[i], log); err != nil {
			return nil, fmt.Errorf("image %s: %w", images[i].Pattern, err)
		}
	}
	return images, nil
}

func unpack(ctx context.Context, entry *cluster.Image, log *slog.Logger) error {
	image, err := readArchive(entry.Archive, entry.Env)
	if err != nil {
		return err
	}
	file, err := image.ConfigFile()
	if err != nil {
		return err
	}
	if file.Architecture != "" && file.Architecture != runtime.GOARCH {
		return fmt.Errorf("%s is for %s, and this machine is %s", entry.Archive, file.Architecture, runtime.GOARCH)
	}
	layers := sha256.Sum256(fmt.Append(nil, file.RootFS.DiffIDs))
	dir, err := binaries.Cached(ctx, fmt.Sprintf("archives/%x", layers[:8]), log, func(dir, _ string) error {
		log.Info("unpacking " + entry.Archive)
		return extract(ctx, image, dir)
	})
	if err != nil {
		return fmt.Errorf("unpack %s: %w", entry.Archive, err)
	}
	entry.Unpacked = &cluster.Unpacked{Root: dir, Entrypoint: file.Config.Entrypoint, Cmd: file.Config.Cmd, WorkingDir: file.Config.WorkingDir}
	entry.Env = map[string]string{}
	for _, variable := range file.Config.Env {
		name, value, _ := strings.Cut(variable, "=")
		entry.Env[name] = value
	}
	return keepOnlyRecent(dir)
}

// keepOnlyRecent marks dir as used, and removes the folders beside it that have
// not been for long: each build of an image leaves one.
func keepOnlyRecent(dir string) error {
	now := time.Now()
	if err := os.Chtimes(dir, now, now); err != nil {
		return err
	}
	others, err := os.ReadDir(filepath.Dir(dir))
	for _, other := range others {
		if used, err := other.Info(); err == nil && other.IsDir() && now.Sub(used.ModTime()) > keepBuilds {
			_ = os.RemoveAll(filepath.Join(filepath.Dir(dir), other.Name()))
		}
	}
	return err
}

// extract writes nothing outside dir. All files belong to this user, who can read them.
func extract(ctx context.Context, image v1.Image, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	flat := mutate.Extract(image)
	defer flat.Close()
	var links []*tar.Header
	for members := tar.NewReader(flat); ctx.Err() == nil; {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			return link(root, links)
		} else if err != nil {
			return err
		}
		header.Name = path.Join(".", path.Join("/", header.Name))
		if err := root.MkdirAll(path.Dir(header.Name), 0o755); err != nil {
			return err
		}
		switch mode := header.FileInfo().Mode().Perm(); header.Typeflag {
		case tar.TypeDir:
			err = errors.Join(root.MkdirAll(header.Name, 0o755), root.Chmod(header.Name, mode|0o700))
		case tar.TypeReg:
			err = writeMember(root, header.Name, mode|0o600, members)
		case tar.TypeSymlink, tar.TypeLink: // their targets may come later
			links = append(links, header)
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func writeMember(root *os.Root, name string, mode fs.FileMode, content io.Reader) error {
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(mode), file.Close())
}

func link(root *os.Root, links []*tar.Header) error {
	for _, header := range links {
		var err error
		if header.Typeflag == tar.TypeSymlink {
			err = root.Symlink(header.Linkname, header.Name)
		} else {
			err = root.Link(path.Join(".", path.Join("/", header.Linkname)), header.Name)
		}
		// A later layer may have taken the name, or removed the target.
		if err != nil && !errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
