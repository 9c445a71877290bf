// Package nodeimage builds a kind node image with no registry, from the pinned
// programs and Debian's packages.
package nodeimage

import (
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
	"github.com/seatrial/seatrial/harness/internal/cluster/kind/engine"
)

// revision must change with any change to how the image is put together that
// files, packages and programs do not show.
const revision = 1

//go:embed files
var files embed.FS

// Ensure returns the image's name, and builds it first if the engine lacks it.
func Ensure(ctx context.Context, e engine.Engine, log *slog.Logger) (string, error) {
	name, err := imageName()
	if err != nil {
		return "", err
	}
	if e.HasImage(ctx, name) {
		return name, nil
	}
	cache, err := binaries.CacheDir()
	if err != nil {
		return "", err
	}
	unlock, err := binaries.Lock(ctx, filepath.Join(cache, "node-image"), log)
	if err != nil {
		return "", err
	}
	defer unlock()
	if e.HasImage(ctx, name) {
		return name, nil
	}
	if err := build(ctx, e, name, log); err != nil {
		return "", fmt.Errorf("build the node image: %w", err)
	}
	return name, nil
}

// Possible returns an error if the engine lacks the image, and this machine the tools to build it.
func Possible(ctx context.Context, e engine.Engine) error {
	if name, err := imageName(); err != nil || e.HasImage(ctx, name) {
		return err
	}
	if runtime.GOOS != "linux" {
		return errors.New("building the node image needs Linux; pull one while online, and name it with --node-image")
	}
	if _, err := exec.LookPath("go"); err != nil && slices.ContainsFunc(binaries.Node(), func(p binaries.Program) bool { return !p.IsAtHand(ctx) }) {
		return errors.New("building the node image needs Go; or pull one while online, and name it with --node-image")
	}
	return debianPossible()
}

func imageName() (string, error) {
	hash := sha256.New()
	_, _ = fmt.Fprintln(hash, revision, debianKey(), masked)
	for _, program := range binaries.Node() {
		key, err := program.Key()
		if err != nil {
			return "", err
		}
		_, _ = fmt.Fprintln(hash, key)
	}
	err := eachFile(func(name string, content []byte) { _, _ = fmt.Fprintf(hash, "%s %q\n", name, content) })
	return fmt.Sprintf("localhost/seatrial-node:%s-%x", binaries.KubernetesVersion, hash.Sum(nil)[:6]), err
}

func eachFile(visit func(name string, content []byte)) error {
	return fs.WalkDir(files, "files", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := files.ReadFile(name)
		visit(name[len("files/"):], content)
		return err
	})
}

func build(ctx context.Context, e engine.Engine, name string, log *slog.Logger) error {
	if err := Possible(ctx, e); err != nil {
		return err
	}
	var c contents
	var err error
	if c.debian, err = debian(ctx, log); err != nil {
		return err
	}
	for _, program := range binaries.Node() {
		dir, err := program.Build(ctx, log)
		if err != nil {
			return err
		}
		c.programs = append(c.programs, dir)
	}
	if c.images, c.sandbox, err = systemImages(ctx, c.programs); err != nil {
		return err
	}

	log.Info("importing the node image into " + string(e))
	defer binaries.Progress(log, func() string { return "importing the node image" })()
	reader, writer := io.Pipe()
	defer func() { _ = reader.Close() }()
	go func() { writer.CloseWithError(c.write(writer)) }()
	args := []string{
		"import", "--change", `ENTRYPOINT ["/usr/local/bin/entrypoint"]`,
		"--change", "ENV container=docker", "--change", "ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin",
	}
	if e == engine.Podman { // Docker 20.10 refuses it in an import
		args = append(args, "--change", "STOPSIGNAL SIGRTMIN+3")
	}
	_, err = e.Feed(ctx, reader, append(args, "-", name)...)
	return err
}
