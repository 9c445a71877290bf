package image

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
)

// findFiles follows the links among the sources, and names one that is missing.
func findFiles(files map[string]string) (map[string]string, error) {
	found := map[string]string{}
	for target, source := range files {
		real, err := filepath.EvalSymlinks(source)
		if err != nil {
			return nil, fmt.Errorf("files: %s: %w", target, err)
		}
		found[path.Clean(target)] = real
	}
	return found, nil
}

// filesLayer holds files and folders of this machine, by their paths in the image.
func filesLayer(files map[string]string) (v1.Layer, error) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, target := range slices.Sorted(maps.Keys(files)) {
		source, err := filepath.EvalSymlinks(files[target])
		if err != nil {
			return nil, err
		}
		err = filepath.WalkDir(source, func(file string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			return addFile(w, file, wire.Merged(target+file[len(source):]), entry)
		})
		if err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return layer(archive.Bytes()), err
}

// addFile lets any user read the file, since the pod picks who runs the program.
func addFile(w *tar.Writer, file, inside string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	header := &tar.Header{Name: inside[1:], Mode: 0o644, Uid: nonRootID, Gid: nonRootID}
	if info.Mode()&0o111 != 0 {
		header.Mode = 0o755
	}
	var content []byte
	switch {
	case entry.IsDir():
		header.Typeflag = tar.TypeDir
	case entry.Type() == fs.ModeSymlink:
		header.Typeflag = tar.TypeSymlink
		header.Linkname, err = os.Readlink(file)
	case entry.Type().IsRegular():
		content, err = os.ReadFile(file)
		header.Size = int64(len(content))
	default:
		return nil // a socket or a device
	}
	if err == nil {
		err = w.WriteHeader(header)
	}
	if err == nil {
		_, err = w.Write(content)
	}
	return err
}
