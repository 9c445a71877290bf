package yamltree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on any file, far above real use.
const (
	// MaxDepth bounds how deep maps and lists nest.
	MaxDepth = 200
	// MaxAliased bounds how many values a file's aliases stand for.
	MaxAliased = 200_000
	// MaxValues bounds the keys and values of one document.
	MaxValues = 1_000_000
)

// ErrLimit is wrapped by every error about input that is past a limit.
var ErrLimit = errors.New("limit")

// HasExtension reports whether path is named like a YAML or JSON file.
func HasExtension(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

// ReadText returns the text of a file, without its byte order mark. For a file
// of more than limit bytes it returns the beginning and an error.
func ReadText(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, PathError(path, err)
	}
	defer func() { _ = file.Close() }()
	var buffer bytes.Buffer
	if info, err := file.Stat(); err == nil {
		buffer.Grow(int(min(info.Size(), int64(limit))) + 2*bytes.MinRead)
	}
	if _, err := buffer.ReadFrom(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), int64(limit)+1)); err != nil {
		return nil, PathError(path, err)
	}
	text := buffer.Bytes()
	if len(text) > limit {
		return text, fmt.Errorf("%s is larger than the file size %w of %d MiB", Shorten(path), ErrLimit, limit>>20)
	}
	return text, nil
}

// PathError names the path and the cause, but not the system call.
func PathError(path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("%s: %w", Shorten(path), err)
}

// Parse returns the documents of text that are not empty. It is JSON if the
// name says so. After a mistake that leaves the structure clear, such as a
// duplicate key, it returns both the documents and the error.
func Parse(name string, text []byte) ([]*Node, error) {
	var documents []*Node
	var slips Errors
	if err := Each(name, text, &slips, func(document *Node) { documents = append(documents, document) }); err != nil {
		return nil, err
	}
	return documents, slips.Err()
}

// Each is Parse with one document in memory at a time. It adds the mistakes that
// leave the structure clear to slips, and returns one that does not.
func Each(name string, text []byte, slips *Errors, visit func(*Node)) error {
	if strings.EqualFold(filepath.Ext(name), ".json") {
		return eachJSON(name, text, slips, visit)
	}
	return eachYAML(name, text, slips, visit)
}

func tooDeep(pos Pos) error {
	return Errorf(pos, "nested deeper than the nesting %w of %d levels", ErrLimit, MaxDepth)
}

// keys finds the duplicates among the keys of one map. It has the line of each.
type keys map[string]int

func (k keys) add(key string, pos Pos, errs *Errors) bool {
	if first, ok := k[key]; ok {
		errs.Addf(pos, "duplicate key %q; it is already set on line %d", key, first)
		return false
	}
	k[key] = pos.Line
	return true
}
