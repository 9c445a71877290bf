package yamltree

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Pos is a place in a file. Line and Column count from 1; without a Line it is
// the file as a whole.
type Pos struct {
	File         string
	Line, Column int
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Shorten spells a path below the working directory relative to it.
func Shorten(path string) string {
	if wd, err := os.Getwd(); err == nil {
		if rel, err := filepath.Rel(wd, path); err == nil && filepath.IsLocal(rel) {
			return rel
		}
	}
	return path
}

// Error is one mistake and its place.
type Error struct {
	Pos Pos
	Err error
}

func (e Error) Error() string {
	if e.Pos.File == "" {
		return e.Err.Error()
	}
	return fmt.Sprintf("%s: %v", e.Pos, e.Err)
}

func (e Error) Unwrap() error { return e.Err }

// Errors collects mistakes, so that all of them are told at once, one to a line.
type Errors []Error

// Errorf returns one mistake at pos.
func Errorf(pos Pos, format string, args ...any) error {
	return Errors{{Pos: pos, Err: fmt.Errorf(format, args...)}}
}

// Addf adds a mistake at pos.
func (e *Errors) Addf(pos Pos, format string, args ...any) {
	*e = append(*e, Error{Pos: pos, Err: fmt.Errorf(format, args...)})
}

// Add adds err, if it is not nil. Unless it brings places of its own, it is put at pos.
func (e *Errors) Add(pos Pos, err error) {
	if placed, ok := errors.AsType[Errors](err); ok {
		*e = append(*e, placed...)
	} else if err != nil {
		*e = append(*e, Error{Pos: pos, Err: err})
	}
}

// Err returns the mistakes in the order of their places, each once, or nil.
func (e Errors) Err() error {
	if len(e) == 0 {
		return nil
	}
	sorted := slices.SortedFunc(slices.Values(e), compare)
	return Errors(slices.CompactFunc(sorted, func(a, b Error) bool { return compare(a, b) == 0 }))
}

func compare(a, b Error) int {
	return cmp.Or(
		cmp.Compare(a.Pos.File, b.Pos.File), cmp.Compare(a.Pos.Line, b.Pos.Line),
		cmp.Compare(a.Pos.Column, b.Pos.Column), cmp.Compare(a.Err.Error(), b.Err.Error()),
	)
}

func (e Errors) Error() string {
	lines := make([]string, len(e))
	for i, err := range e {
		lines[i] = err.Error()
	}
	return strings.Join(lines, "\n")
}

func (e Errors) Unwrap() []error {
	errs := make([]error, len(e))
	for i, err := range e {
		errs[i] = err
	}
	return errs
}
