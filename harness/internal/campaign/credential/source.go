// Package credential keeps credentials out of what repeats a scenario: a run's id,
// its replay command, and a found scenario. Those name where a value comes from.
package credential

import (
	"cmp"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/history/redact"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// Source is where a replay takes a variable's value from. One of Pos and Env is set.
type Source struct {
	Variable string
	// Pos is the place of the value in a YAML file.
	Pos scenario.Pos
	// Env is the name of an environment variable.
	Env string
}

var (
	position  = regexp.MustCompile(`^(.+):\d+:\d+$`)
	shellName = regexp.MustCompile(`^[A-Za-z]\w*$`)
	notInName = regexp.MustCompile(`\W`)
)

// Read returns the value at a place in a YAML file, given as FILE:LINE:COLUMN.
func Read(place string) (string, error) {
	m := position.FindStringSubmatch(place)
	if m == nil {
		return "", fmt.Errorf("%q is not FILE:LINE:COLUMN", place)
	}
	nodes, err := read(m[1])
	if err != nil {
		return "", err
	}
	for n := range scalars(nodes) {
		if n.Pos.String() == place {
			return n.Text, nil
		}
	}
	return "", fmt.Errorf("no value begins at %s; the file may have changed", place)
}

func read(path string) ([]*yamltree.Node, error) {
	text, err := yamltree.ReadText(path, scenario.MaxFileSize)
	if err != nil {
		return nil, err
	}
	return yamltree.Parse(path, text)
}

func scalars(nodes []*yamltree.Node) iter.Seq[*yamltree.Node] {
	return func(yield func(*yamltree.Node) bool) {
		for todo := slices.Clone(nodes); len(todo) > 0; todo = todo[1:] {
			if todo[0].Kind == yamltree.Scalar && !yield(todo[0]) {
				return
			}
			todo = append(todo, todo[0].Items...)
			for _, pair := range todo[0].Pairs {
				todo = append(todo, pair.Value)
			}
		}
	}
}

// literals are the values that files spell out, each with one of its places.
type literals map[string]scenario.Pos

// literalsOf reads a scenario's file and, to that depth, the YAML files that it names.
func literalsOf(path string, depth int) literals {
	found := literals{}
	seen := map[string]bool{path: true}
	for paths := []string{path}; len(paths) > 0 && depth >= 0; depth-- {
		var next []string
		for _, path := range paths {
			nodes, _ := read(path) // a word that only looks like a file's name
			for n := range scalars(nodes) {
				if _, known := found[n.Text]; !known && !strings.Contains(n.Text, "${") {
					found[n.Text] = n.Pos
				}
				if named := filepath.Join(filepath.Dir(path), n.Text); yamltree.HasExtension(named) && !seen[named] {
					seen[named], next = true, append(next, named)
				}
			}
		}
		paths = next
	}
	return found
}

// sourceOf finds a value in the files, or in the environment. One that is in
// neither was typed in, and is asked for under a name that goes with its variable.
func (l literals) sourceOf(variable, value string) (source Source, found bool) {
	if pos, ok := l[value]; ok {
		return Source{Variable: variable, Pos: pos}, true
	}
	// A short value may be any variable's by chance.
	const telling = 8
	var env string
	for _, assignment := range slices.Sorted(slices.Values(os.Environ())) {
		switch name, held, _ := strings.Cut(assignment, "="); {
		case held != value || !shellName.MatchString(name):
		case redact.IsCredential(name, held):
			return Source{Variable: variable, Env: name}, true
		case len(value) >= telling:
			env = cmp.Or(env, name)
		}
	}
	return Source{Variable: variable, Env: cmp.Or(env, "SEATRIAL_VAR_"+strings.ToUpper(notInName.ReplaceAllString(variable, "_")))}, env != ""
}
