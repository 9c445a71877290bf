package binaries

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Program is a main package, with the module that it is built in.
type Program struct {
	// Name is the package's folder in Source, and the name of the binary.
	Name string
	// Title is what progress calls it.
	Title string
	// Source is the module. A suffix .txt is dropped from its files' names.
	Source fs.FS
	// Imports are the other folders of Source that the package needs.
	Imports []string
	// Aliases are links to the binary, for one that goes by its called name.
	Aliases []string
	// Stamps are NAME=VALUE for the linker's -X.
	Stamps   []string
	OS, Arch string
}

// Build returns a folder that holds the binary and its aliases.
func (p Program) Build(ctx context.Context, log *slog.Logger) (dir string, err error) {
	dir, err = p.find(ctx, log, func(dir, scratch string) error {
		log.Info("building " + p.Title + " into the cache; this is done once, and may take minutes")
		return p.compile(ctx, dir, scratch, log)
	})
	if err != nil {
		return "", fmt.Errorf("build %s: %w", p.Title, err)
	}
	return dir, nil
}

// find looks in the release archive and then in the cache, which it has fill complete.
func (p Program) find(ctx context.Context, log *slog.Logger, fill func(dir, scratch string) error) (string, error) {
	if dir, ok := p.shipped(); ok {
		return dir, nil
	}
	folder, err := p.folder()
	if err != nil {
		return "", err
	}
	return Cached(ctx, folder, log, fill)
}

// folder is the program's place in the cache, and in a release archive.
func (p Program) folder() (string, error) {
	key, err := p.Key()
	return filepath.Join("programs", p.Name+"-"+key), err
}

// Key changes with all that goes into the binary.
func (p Program) Key() (string, error) {
	hash := sha256.New()
	_, _ = fmt.Fprintln(hash, p.Name, p.Aliases, p.Stamps, p.OS, p.Arch)
	err := p.eachFile(func(name string, content []byte) error {
		_, err := fmt.Fprintf(hash, "%s %x\n", name, sha256.Sum256(content))
		return err
	})
	return fmt.Sprintf("%x", hash.Sum(nil)[:8]), err
}

// eachFile visits the files at the module's top and those of the packages.
func (p Program) eachFile(visit func(name string, content []byte) error) error {
	return fs.WalkDir(p.Source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") {
			return err
		}
		if dir := path.Dir(name); dir != "." && dir != p.Name && !slices.Contains(p.Imports, dir) {
			return nil
		}
		content, err := fs.ReadFile(p.Source, name)
		if err != nil {
			return err
		}
		return visit(strings.TrimSuffix(name, ".txt"), content)
	})
}

func (p Program) compile(ctx context.Context, dir, scratch string, log *slog.Logger) error {
	source := filepath.Join(scratch, "source")
	err := p.eachFile(func(name string, content []byte) error {
		if err := os.MkdirAll(filepath.Join(source, path.Dir(name)), 0o755); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(source, name), content, 0o644)
	})
	if err != nil {
		return err
	}
	ldflags := "-ldflags=-s -w"
	for _, stamp := range p.Stamps {
		ldflags += " -X " + stamp
	}
	build := GoBuild{
		Title: p.Title, Dir: source, OS: p.OS, Arch: p.Arch,
		Args: []string{ldflags, "-o", filepath.Join(dir, p.Name), "./" + p.Name},
		// An empty GOFLAGS would give way to the user's go env file.
		Env: []string{"GOFLAGS=-mod=readonly -buildvcs=false", "GOWORK=off", "GO111MODULE=on", "GOTMPDIR=" + scratch},
	}
	if err := build.Run(ctx, log); err != nil {
		return err
	}
	for _, alias := range p.Aliases {
		if err := os.Symlink(p.Name, filepath.Join(dir, alias)); err != nil {
			return err
		}
	}
	return nil
}
