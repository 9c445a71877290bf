package image

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
)

// Prebuilt, added to the path of a go entry, names a folder that holds its
// program for Linux. Where there is one, nothing is compiled.
const Prebuilt = ".seatrial-prebuilt"

// sourceSuffix, added to that folder's path, names the digest of the source that
// the program was built from, where the source is there too.
const sourceSuffix = ".source"

// Prebuild compiles the main package in dir to its Prebuilt folder.
func Prebuild(ctx context.Context, dir, arch string, log *slog.Logger) error {
	name := filepath.Base(dir)
	build := binaries.GoBuild{
		Title: name, Dir: dir, OS: "linux", Arch: arch,
		Args: []string{"-buildvcs=false", "-ldflags=-s -w", "-o", filepath.Join(dir+Prebuilt, name), "."},
	}
	if err := build.Run(ctx, log); err != nil {
		return err
	}
	digest, err := sourceDigest(dir)
	return errors.Join(err, os.WriteFile(dir+Prebuilt+sourceSuffix, digest, 0o644))
}

// prebuilt never returns a program in place of source that has been edited since.
func (t target) prebuilt() (binary string, ok bool) {
	files, _ := os.ReadDir(t.path + Prebuilt)
	if len(files) != 1 || t.goos != "linux" {
		return "", false
	}
	if built, err := os.ReadFile(t.path + Prebuilt + sourceSuffix); err == nil {
		if now, _ := sourceDigest(t.path); !slices.Equal(built, now) {
			return "", false
		}
	}
	return filepath.Join(t.path+Prebuilt, files[0].Name()), true
}

// sourceDigest covers the Go files of the module that dir is in.
func sourceDigest(dir string) ([]byte, error) {
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		} else if dir == filepath.Dir(dir) {
			return nil, err
		}
		dir = filepath.Dir(dir)
	}
	hash, module := sha256.New(), os.DirFS(dir)
	err := fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Ext(name) != ".go" && name != "go.mod" {
			return err
		}
		content, err := fs.ReadFile(module, name)
		_, _ = fmt.Fprintf(hash, "%s %x\n", name, sha256.Sum256(content))
		return err
	})
	return fmt.Appendf(nil, "%x\n", hash.Sum(nil)), err
}
