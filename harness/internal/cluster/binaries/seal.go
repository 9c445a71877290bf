package binaries

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// sealSuffix names the file, beside a part of the cache, that lists what it held when it was made.
const sealSuffix = ".sum"

// Seal records the content of a file or folder of the cache.
func Seal(path string) error { return sealAs(path, path) }

func sealAs(path, from string) error {
	listing, err := list(from)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path+sealSuffix, listing, 0o644)
}

// Intact reports whether a file or folder is as it was sealed. A full disk, or a
// CI cache that was restored in part, leaves one that is not.
func Intact(path string) bool {
	sealed, err := os.ReadFile(path + sealSuffix)
	if err != nil {
		return false
	}
	listing, err := list(path)
	return err == nil && bytes.Equal(listing, sealed)
}

// list has a line for each file and link.
func list(root string) ([]byte, error) {
	var listing []byte
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		describe := checksum
		if entry.Type() == fs.ModeSymlink {
			describe = os.Readlink
		}
		content, err := describe(path)
		listing = fmt.Appendf(listing, ".%s %s\n", path[len(root):], content)
		return err
	})
	return listing, err
}

// checksum is a CRC, which is as fast as reading: every start checks the control
// plane, and it is accidents that are to be found.
func checksum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	sum := crc32.NewIEEE()
	size, err := io.Copy(sum, file)
	return fmt.Sprintf("size=%d crc=%08x executable=%t", size, sum.Sum32(), info.Mode()&0o100 != 0), err
}
