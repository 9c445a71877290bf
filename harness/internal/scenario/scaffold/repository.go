package scaffold

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// repository lists a project's own files. Paths are relative to dir.
type repository struct {
	dir, name string
	// files has the shallowest first.
	files []string
	// kinds has, for each YAML file that is no chart's template, the kinds of its objects.
	kinds  map[string][]string
	reader manifest.Reader
	cache  map[string]documents
}

type documents struct {
	list []manifest.Document
	err  error
}

var (
	unsafeInName = regexp.MustCompile(`[^a-z0-9]+`)
	foreign      = regexp.MustCompile(`^(\..*|vendor|node_modules|testdata|third_party|target|bin|seatrial-out)$`)
	// peripheral matches what lies beside the product: its tests, examples and tools.
	peripheral = regexp.MustCompile(`(?i)(^|/)(([\w-]+[-_])?(tests?|e2e|examples?|samples?)([-_][\w-]+)?|hack|docs?|documentation|testing|systemtest|bench(marks?)?|fixtures|scripts|tools|demos?|contrib|dev|site|website)(/|$)`)
)

func survey(dir string, offline bool) (*repository, error) {
	const maxDepth = 7
	abs, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	r := &repository{dir: abs, kinds: map[string][]string{}, cache: map[string]documents{}, reader: manifest.Reader{Offline: offline}}
	r.name = cmp.Or(strings.Trim(unsafeInName.ReplaceAllString(strings.ToLower(filepath.Base(abs)), "-"), "-"), "operator")
	for queue := []string{"."}; len(queue) > 0; queue = queue[1:] {
		entries, err := os.ReadDir(r.path(queue[0]))
		if err != nil && (queue[0] == "." || !errors.Is(err, fs.ErrPermission)) {
			return nil, yamltree.PathError(filepath.Join(dir, queue[0]), err)
		}
		for _, entry := range entries {
			switch rel := path.Join(queue[0], entry.Name()); {
			case entry.IsDir() && !foreign.MatchString(entry.Name()) && strings.Count(rel, "/") < maxDepth:
				queue = append(queue, rel)
			case entry.Type().IsRegular():
				r.files = append(r.files, rel)
			}
		}
	}
	charts := r.folders("Chart.yaml")
	for _, file := range r.files {
		template := slices.ContainsFunc(charts, func(chart string) bool { return within(file, path.Join(chart, "templates")) })
		if extension := path.Ext(file); (extension == ".yaml" || extension == ".yml") && !template {
			r.kinds[file] = kindsIn(r.text(file))
		}
	}
	return r, nil
}

// kindsIn does not parse: a repository may have hundreds of megabytes of CRDs.
func kindsIn(text []byte) (kinds []string) {
	for line := range bytes.Lines(text) {
		if rest, found := bytes.CutPrefix(line, []byte("kind:")); found {
			kind, _, _ := strings.Cut(string(rest), "#")
			kinds = append(kinds, strings.Trim(kind, " \t\r\n\"'"))
		}
	}
	return kinds
}

func (r *repository) path(rel string) string {
	if filepath.IsAbs(rel) {
		return rel
	}
	return filepath.Join(r.dir, rel)
}

// relative spells a path that the user gave as the scenario will.
func (r *repository) relative(given string) (string, error) {
	if _, err := os.Stat(r.path(given)); err != nil {
		return "", manifest.Missing(r.path(given), err)
	}
	return filepath.Rel(r.dir, r.path(given))
}

func (r *repository) exists(rel string) bool {
	_, err := os.Stat(r.path(rel))
	return err == nil
}

// text is empty for a file that cannot be read, which then gives no hint.
func (r *repository) text(rel string) []byte {
	text, _ := yamltree.ReadText(r.path(rel), manifest.MaxFileSize)
	return text
}

// read returns the objects of a file, folder or Kustomization.
func (r *repository) read(rel string) ([]manifest.Document, error) {
	read, cached := r.cache[rel]
	if !cached {
		read.list, read.err = r.reader.Read(r.path(rel))
		r.cache[rel] = read
	}
	return slices.Clone(read.list), read.err
}

// folders returns those that have a file of one of these names.
func (r *repository) folders(names ...string) (dirs []string) {
	for _, file := range r.files {
		if slices.Contains(names, path.Base(file)) {
			dirs = append(dirs, path.Dir(file))
		}
	}
	return slices.Compact(dirs)
}

// holding returns the YAML files that have an object of one of these kinds.
func (r *repository) holding(kinds ...string) []string {
	return slices.DeleteFunc(slices.Clone(r.files), func(file string) bool {
		return !slices.ContainsFunc(r.kinds[file], func(kind string) bool { return slices.Contains(kinds, kind) })
	})
}

func within(file, dir string) bool {
	return dir == "." || file == dir || strings.HasPrefix(file, dir+"/")
}

// shared counts the leading folders that two paths have in common.
func shared(a, b string) int {
	as, bs := strings.Split(a, "/"), strings.Split(b, "/")
	n := 0
	for n < min(len(as), len(bs)) && as[n] == bs[n] {
		n++
	}
	return n
}

// bestFirst sorts by a score, and keeps the order of equals.
func bestFirst[T any](items []T, score func(T) int) []T {
	slices.SortStableFunc(items, func(a, b T) int { return score(b) - score(a) })
	return items
}
