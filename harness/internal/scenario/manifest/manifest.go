// Package manifest reads Kubernetes objects from files, folders, Kustomizations
// and scenarios, as kubectl would, with a scenario's variables put in.
package manifest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/suggest"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// MaxFileSize bounds one manifest file.
const MaxFileSize = 32 << 20

// Document is an object and the place that it came from.
type Document struct {
	Object *unstructured.Unstructured
	Pos    scenario.Pos

	// sources are the trees that went into the object; Kustomize merges several.
	sources []*yamltree.Node
}

// At is the place of a field, such as At("spec", "ports", "0"), or of the
// nearest thing above it that is written.
func (d Document) At(path ...string) scenario.Pos {
	best, found := d.Pos, 0
	for _, source := range d.sources {
		if pos, depth := source.At(path...); depth > found {
			best, found = pos, depth
		}
	}
	return best
}

// Reader reads manifests for one run.
type Reader struct {
	Vars scenario.Vars
	// Offline makes it an error for a Kustomization to name anything remote.
	Offline bool
}

// Of returns the objects of a path or an inline object that stands at pos.
func (r Reader) Of(apply scenario.Apply, pos scenario.Pos) (documents []Document, err error) {
	err = r.Each(apply, pos, func(d Document) { documents = append(documents, d) })
	return documents, err
}

// Each is Of with one document of a file in memory at a time.
func (r Reader) Each(apply scenario.Apply, pos scenario.Pos, visit func(Document)) error {
	var errs yamltree.Errors
	if apply.Path != "" {
		errs.Add(pos, r.each(apply.Path, visit))
	} else {
		objects(apply.Tree(pos), yamltree.Core, &errs, visit)
	}
	return errs.Err()
}

// Read returns the objects of a file, of a Kustomization, or of the YAML and
// JSON files directly in a folder, by name. It is an error if there is none.
// Beside an error it returns what it could read, for further checks only.
func (r Reader) Read(path string) (documents []Document, err error) {
	err = r.each(path, func(d Document) { documents = append(documents, d) })
	return documents, err
}

func (r Reader) each(path string, visit func(Document)) error {
	info, err := os.Stat(path)
	if err != nil {
		return Missing(path, err)
	}
	empty := true
	found := func(d Document) {
		empty = false
		visit(d)
	}
	switch file, kustomized := kustomization(path, info.IsDir()); {
	case kustomized:
		err = r.kustomize(file, found)
	case info.IsDir():
		err = readFolder(path, r.Vars, found)
	default:
		err = readFile(path, r.Vars, found)
	}
	if err == nil && empty {
		err = fmt.Errorf("%s holds no Kubernetes object", yamltree.Shorten(path))
	}
	return err
}

// Missing words the error of a path that cannot be opened, with a neighbour
// that may have been meant.
func Missing(path string, err error) error {
	err = yamltree.PathError(path, err)
	entries, _ := os.ReadDir(filepath.Dir(path)) // only for the hint
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if closest := suggest.Closest(filepath.Base(path), names); closest != "" && closest != filepath.Base(path) {
		return fmt.Errorf("%w; did you mean %q?", err, closest) //nolint:staticcheck // it is a question
	}
	return err
}

func readFolder(dir string, vars scenario.Vars, visit func(Document)) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return yamltree.PathError(dir, err)
	}
	var errs yamltree.Errors
	for _, entry := range entries {
		if !entry.IsDir() && yamltree.HasExtension(entry.Name()) && !strings.HasPrefix(entry.Name(), ".") {
			errs.Add(scenario.Pos{}, readFile(filepath.Join(dir, entry.Name()), vars, visit))
		}
	}
	return errs.Err()
}

func readFile(path string, vars scenario.Vars, visit func(Document)) error {
	text, err := yamltree.ReadText(path, MaxFileSize)
	if err != nil {
		return err
	}
	var errs yamltree.Errors
	expander := yamltree.Expander{Vars: vars, KeepUnknown: true, Errors: &errs}
	err = yamltree.Each(yamltree.Shorten(path), text, &errs, func(tree *yamltree.Node) {
		if tree.Get("seatrial") == nil || tree.Get("kind") != nil { // a scenario may lie among its manifests
			objects(expander.Expand(tree), yamltree.Kubectl, &errs, visit)
		}
	})
	errs.Add(scenario.Pos{}, err)
	return errs.Err()
}

// objects visits the object that a tree is, or the items if it is a list kind.
func objects(tree *yamltree.Node, dialect yamltree.Dialect, errs *yamltree.Errors, visit func(Document)) {
	if tree.Kind != yamltree.Map {
		errs.Addf(tree.Pos, "a Kubernetes object is a map with apiVersion and kind, not %s", tree.Describe())
		return
	}
	if kind, items := tree.Get("kind"), tree.Get("items"); kind != nil && strings.HasSuffix(kind.Text, "List") && items != nil {
		if items.Kind != yamltree.List && items.Kind != yamltree.Null {
			errs.Addf(items.Pos, "items must be a list, not %s", items.Describe())
		}
		for _, item := range items.Items {
			objects(typed(item, tree), dialect, errs, visit)
		}
		return
	}
	object := &unstructured.Unstructured{Object: tree.Value(dialect).(map[string]any)}
	if document := (Document{Object: object, Pos: tree.Pos, sources: []*yamltree.Node{tree}}); document.identified(errs) {
		dropResidue(object)
		visit(document)
	}
}

// typed gives an item of a PodList, say, the kind that the API leaves out.
func typed(item, list *yamltree.Node) *yamltree.Node {
	kind := strings.TrimSuffix(list.Get("kind").Text, "List")
	if item.Kind != yamltree.Map || item.Get("kind") != nil || item.Get("apiVersion") != nil || kind == "" || list.Get("apiVersion") == nil {
		return item
	}
	return &yamltree.Node{Kind: yamltree.Map, Pos: item.Pos, Pairs: append(slices.Clone(item.Pairs),
		yamltree.Pair{Key: "apiVersion", Pos: item.Pos, Value: list.Get("apiVersion")},
		yamltree.Pair{Key: "kind", Pos: item.Pos, Value: yamltree.From(kind, item.Pos)},
	)}
}

// identified checks the fields that are read before any schema is, and that
// the accessors of Unstructured would silently take for empty.
func (d Document) identified(errs *yamltree.Errors) bool {
	before := len(*errs)
	for _, key := range []string{"apiVersion", "kind"} {
		if text, _ := d.Object.Object[key].(string); text != "" {
			continue
		}
		var keys []string
		for written := range d.Object.Object {
			keys = append(keys, written)
		}
		if slip := suggest.Closest(key, keys); slip != "" && slip != key {
			errs.Addf(d.At(slip), "unknown field %q; did you mean %q?", slip, key)
		} else {
			errs.Addf(d.At(key), "this object has no %s", key)
		}
	}
	metadata, _ := d.Object.Object["metadata"].(map[string]any)
	mustBeText := func(value any, path ...string) {
		if _, ok := value.(string); !ok && value != nil {
			errs.Addf(d.At(path...), "%s must be text, but reads as %s; put it in quotes", strings.Join(path, "."), yamltree.Text(value))
		}
	}
	for _, key := range []string{"name", "namespace"} {
		mustBeText(metadata[key], "metadata", key)
	}
	for _, key := range []string{"labels", "annotations"} {
		entries, _ := metadata[key].(map[string]any)
		for name, value := range entries {
			mustBeText(value, "metadata", key, name)
		}
	}
	return len(*errs) == before
}
