package yamltree

import (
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
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), int64(limit)+1))
	if err != nil {
		return nil, PathError(path, err)
	}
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
	if strings.EqualFold(filepath.Ext(name), ".json") {
		return parseJSON(name, text)
	}
	return parseYAML(name, text)
}

func tooDeep(pos Pos) error {
	return Errorf(pos, "nested deeper than the nesting %w of %d levels", ErrLimit, MaxDepth)
}

// keys finds the duplicates among the keys of one map.
type keys map[string]Pos

func (k keys) add(key string, pos Pos, errs *Errors) bool {
	if first, ok := k[key]; ok {
		errs.Addf(pos, "duplicate key %q; it is already set on line %d", key, first.Line)
		return false
	}
	k[key] = pos
	return true
}
