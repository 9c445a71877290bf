package scenario

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// File is a scenario as it is written, before any variable has a value.
type File struct {
	// Path is spelt as the user gave it.
	Path        string
	Name        string
	Description string
	Labels      map[string]string
	// Shared is true if the file holds other scenarios too.
	Shared bool

	dir      string
	root     *yamltree.Node
	defaults map[string]*yamltree.Node
	axes     map[string][]*yamltree.Node
	included sync.Map // path to func() (*yamltree.Node, error)
}

// Load reads the scenarios in files and, in depth, in folders. It checks all
// that does not depend on a variable's value, and reports every error at once.
// Beside an error it returns what it could read, for further checks only.
func Load(paths []string) ([]*File, error) {
	s := search{seen: map[string]bool{}}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			s.folder(path, true)
		} else {
			s.file(path, true)
		}
	}
	named := map[string]*File{}
	for _, file := range s.files {
		if first := named[file.Name]; first != nil && file.Name != "" {
			s.errs.Addf(file.at("name"), "the name %q is already taken by %s", file.Name, first.at("name"))
		} else {
			named[file.Name] = file
		}
	}
	if len(s.files) == 0 && len(s.errs) == 0 {
		s.errs.Addf(Pos{}, "%w in %s: a scenario is a YAML file with the key %q", ErrNoScenario, strings.Join(paths, ", "), "seatrial")
	}
	return s.files, s.errs.Err()
}

// Parse is Load for text that is not saved, as if it were the file at path.
func Parse(path string, text []byte) ([]*File, error) {
	s := search{seen: map[string]bool{}}
	s.text(path, text, true)
	return s.files, s.errs.Err()
}

func (f *File) at(path ...string) Pos { return place(f.root, Pos{}, path) }

func readFile(path string, root *yamltree.Node, errs *yamltree.Errors) *File {
	if !isScenario(root) {
		errs.Addf(root.Pos, "this document has no key %q, but shares its file with a scenario; move it to a file of its own", "seatrial")
		return nil
	}
	if version := root.Get("seatrial"); version != nil && version.Text != Version {
		errs.Addf(version.Pos, "unknown format version %s; this release reads seatrial: %s", version.Describe(), Version)
		return nil
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		errs.Add(root.Pos, err)
		return nil
	}
	f := &File{Path: path, dir: dir, root: root}
	f.declare(errs)
	b := newBinder(f, f.names(), errs)
	s := b.scenario(b.unbound)
	f.checkCatches(errs)

	// These are read as they are written: listings come before any variable has a value.
	f.Name, f.Description, f.Labels = textOf(root.Get("name")), textOf(root.Get("description")), s.Labels
	for key := range f.Labels {
		f.Labels[key] = textOf(root.Get("labels").Get(key))
	}
	if strings.Contains(f.Name, "${") || slices.ContainsFunc([]rune(f.Name), unicode.IsControl) {
		errs.Addf(f.at("name"), "a name is one line of plain text, without variables; a run's id adds the matrix values to it")
	}
	return f
}

func textOf(n *yamltree.Node) string {
	if n == nil || n.Kind != yamltree.Scalar {
		return ""
	}
	return n.Text
}

// ErrNoScenario is the error of paths that hold none.
var ErrNoScenario = errors.New("no scenario found")
