package scenario

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/scenario/suggest"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// marked tells a scenario that does not parse from other files that do not,
// such as a chart's templates.
var marked = regexp.MustCompile(`(?m)^(---)?[{ \t]*["']?seatrial["']?\s*:\s*["']?v\d+\b[^.]|^["']?seatrial["']?\s*:`)

// search finds scenario files. It reads each once, however many paths lead to it.
type search struct {
	seen  map[string]bool
	files []*File
	errs  yamltree.Errors
}

func (s *search) first(path string) bool {
	key := identity(path)
	defer func() { s.seen[key] = true }()
	return !s.seen[key]
}

// identity is the same for every path to one file.
func identity(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func (s *search) folder(dir string, named bool) {
	if !s.first(dir) {
		return
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		s.errs.Add(Pos{}, yamltree.PathError(dir, err))
	}
	for _, entry := range entries {
		path, hidden := filepath.Join(dir, entry.Name()), strings.HasPrefix(entry.Name(), ".")
		info, err := os.Stat(path)
		switch {
		case err != nil && yamltree.HasExtension(path) && !hidden:
			s.errs.Add(Pos{}, yamltree.PathError(path, err))
		case err != nil:
		case info.IsDir():
			if !hidden {
				s.folder(path, false)
			}
		case info.Mode().IsRegular() && yamltree.HasExtension(path) && (named && filepath.Base(filepath.Clean(dir)) == "found" || !isOutput(path)):
			s.file(path, false)
		}
	}
}

// foundName ends in the digest that explore adds.
var foundName = regexp.MustCompile(`(^|-)[0-9a-f]{8}\.yaml$`)

// isOutput reports whether a run wrote the file. Its folder may hold the user's own too.
func isOutput(path string) bool {
	beside := func(name string) bool {
		_, err := os.Stat(filepath.Join(filepath.Dir(path), name))
		return err == nil
	}
	switch name := filepath.Base(path); name {
	case "objects.yaml":
		return beside("history.jsonl")
	case "report.json":
		return beside("junit.xml")
	default:
		return filepath.Base(filepath.Dir(path)) == "found" && foundName.MatchString(name) && beside("../report.json")
	}
}

// file reads path. Unless the user named it, it may turn out to be no scenario.
func (s *search) file(path string, named bool) {
	if s.seen[identity(path)] {
		return
	}
	text, err := yamltree.ReadText(path, MaxFileSize)
	if err != nil {
		if named || text == nil || marked.Match(text) {
			s.errs.Add(Pos{}, err)
		}
		return
	}
	if !named && !bytes.Contains(text, []byte("seatrial")) && !bytes.Contains(text, []byte("steps")) {
		return
	}
	s.text(path, text, named)
}

func (s *search) text(path string, text []byte, named bool) {
	documents, err := parse(path, text)
	switch {
	case slices.ContainsFunc(documents, isScenario):
		s.first(path)
		s.errs.Add(Pos{}, err)
		for _, document := range documents {
			if file := readFile(path, document, &s.errs); file != nil {
				file.Shared = len(documents) > 1
				s.files = append(s.files, file)
			}
		}
	case err != nil && (named || documents == nil && marked.Match(text)):
		s.errs.Add(Pos{}, err)
	case named:
		s.errs.Addf(Pos{File: path, Line: 1, Column: 1}, "this is not a scenario: it has no key %q; begin it with seatrial: %s", "seatrial", Version)
	}
}

// parse holds all of a file to MaxValues, since all of it stays in memory.
func parse(name string, text []byte) ([]*yamltree.Node, error) {
	if err := yamltree.CheckValues(name, text, MaxValues); err != nil {
		return nil, err
	}
	return yamltree.Parse(name, text)
}

// isScenario is also true if the key is misspelt, and false for a saved report.
func isScenario(document *yamltree.Node) bool {
	if document.Get("seatrial") != nil {
		return document.Get("runs") == nil || document.Get("version") == nil
	}
	return document.Get("steps") != nil && slices.ContainsFunc(document.Pairs, func(pair yamltree.Pair) bool {
		return suggest.Closest(pair.Key, []string{"seatrial"}) != "" && pair.Value.Text == Version
	})
}
