package scenario

import (
	"bytes"
	"io/fs"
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
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	if has("history.jsonl") && !named {
		return // the folder of one run
	}
	isOutput := has("report.json") && has("junit.xml")
	for _, entry := range entries {
		path, hidden := filepath.Join(dir, entry.Name()), strings.HasPrefix(entry.Name(), ".")
		info, err := os.Stat(path)
		switch {
		case err != nil && yamltree.HasExtension(path) && !hidden:
			s.errs.Add(Pos{}, yamltree.PathError(path, err))
		case err != nil:
		case info.IsDir():
			// An output folder may hold the user's own files too, so only what a run wrote is left out.
			if written := isOutput && (entry.Name() == "found" || entry.Name() == "runs"); !hidden && !written {
				s.folder(path, false)
			}
		case info.Mode().IsRegular() && yamltree.HasExtension(path) && (entry.Name() != "report.json" || !isOutput):
			s.file(path, false)
		}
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
	documents, err := yamltree.Parse(path, text)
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

// isScenario is also true if the key is misspelt, and false for a saved report.
func isScenario(document *yamltree.Node) bool {
	if document.Get("seatrial") != nil {
		return document.Get("runs") == nil || document.Get("version") == nil
	}
	return document.Get("steps") != nil && slices.ContainsFunc(document.Pairs, func(pair yamltree.Pair) bool {
		return suggest.Closest(pair.Key, []string{"seatrial"}) != "" && pair.Value.Text == Version
	})
}
