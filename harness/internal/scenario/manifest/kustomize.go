package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// Kustomize keeps its OpenAPI schema in a global.
var kustomizing sync.Mutex

// steering are the keys of a Kustomization whose variables are needed during
// the build. All others are put into its result, so each is put in only once,
// and never into the text of a patch.
var steering = []string{"resources", "bases", "components", "replicas"}

func isKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// kustomization returns the Kustomization file that path is or holds.
func kustomization(path string, isDir bool) (string, bool) {
	if !isDir {
		return path, isKustomization(path)
	}
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if _, err := os.Stat(filepath.Join(path, name)); err == nil {
			return filepath.Join(path, name), true
		}
	}
	return "", false
}

func (r Reader) kustomize(file string, visit func(Document)) error {
	pos := scenario.Pos{File: yamltree.Shorten(file), Line: 1, Column: 1}
	files := &kustomizeFiles{FileSystem: filesys.MakeFsOnDisk(), Reader: r, byKind: map[string][]*yamltree.Node{}}
	built, err := build(files, filepath.Dir(file))
	if err != nil {
		// What the reader found has a place, which Kustomize's own message lacks.
		return cmp.Or(files.problems.Err(), yamltree.Errorf(pos, "%w", err))
	}
	var errs yamltree.Errors
	expander := yamltree.Expander{Vars: r.Vars, KeepUnknown: true, Errors: &errs}
	for _, object := range built {
		tree := yamltree.From(object, pos)
		sources := files.sourcesOf(tree)
		if len(sources) > 0 {
			tree = yamltree.From(object, sources[0].Pos)
		}
		objects(expander.Expand(tree), yamltree.Core, &errs, func(document Document) {
			document.sources = sources
			visit(document)
		})
	}
	return errs.Err()
}

func build(files *kustomizeFiles, dir string) (objects []map[string]any, err error) {
	kustomizing.Lock()
	defer kustomizing.Unlock()
	defer func() {
		if cause := recover(); cause != nil { // it panics on some malformed patches
			err = fmt.Errorf("kustomize: %v", cause)
		}
	}()
	options := krusty.MakeDefaultOptions()
	options.Reorder, options.LoadRestrictions = krusty.ReorderOptionUnspecified, types.LoadRestrictionsNone
	resources, err := krusty.MakeKustomizer(options).Run(files, dir)
	if err != nil {
		return nil, err
	}
	for _, resource := range resources.Resources() {
		var object map[string]any
		text, err := resource.MarshalJSON()
		if err == nil {
			err = json.Unmarshal(text, &object)
		}
		if err != nil {
			return nil, fmt.Errorf("%s/%s: %w", resource.GetKind(), resource.GetName(), err)
		}
		objects = append(objects, object)
	}
	return objects, nil
}

// kustomizeFiles holds what Kustomize reads to the limits, and remembers places.
type kustomizeFiles struct {
	filesys.FileSystem
	Reader

	byKind   map[string][]*yamltree.Node
	problems yamltree.Errors
}

func (k *kustomizeFiles) ReadFile(path string) ([]byte, error) {
	text, err := k.read(path)
	if err != nil {
		return nil, err
	}
	if k.Offline {
		if found := remotes(path, text); len(found) > 0 {
			k.problems.Addf(scenario.Pos{File: yamltree.Shorten(path)},
				"%s is remote, and --offline fetches nothing; keep a copy beside this file, or skip the scenario if offline", found[0])
			return nil, k.problems.Err()
		}
	}
	return text, nil
}

func (k *kustomizeFiles) read(path string) ([]byte, error) {
	if !yamltree.HasExtension(path) && !isKustomization(path) {
		return k.FileSystem.ReadFile(path)
	}
	text, err := yamltree.ReadText(path, MaxFileSize)
	if err != nil {
		return nil, err
	}
	// Kustomize holds all of a file at once.
	if err := yamltree.CheckValues(yamltree.Shorten(path), text, yamltree.MaxValues); err != nil {
		k.problems.Add(scenario.Pos{}, err)
		return nil, err
	}
	// Any other mistake is Kustomize's to judge: the file may be a generator's data.
	trees, err := yamltree.Parse(yamltree.Shorten(path), text)
	if k.problems.Add(scenario.Pos{}, err); errors.Is(err, yamltree.ErrLimit) {
		return nil, err
	}
	if isKustomization(path) && err == nil && len(trees) == 1 && (len(trees[0].References()) > 0 || namesPatchFiles(trees[0])) {
		return k.steer(filepath.Dir(path), trees[0])
	}
	for _, tree := range trees {
		if kind := tree.Get("kind"); kind != nil && tree.Get("metadata").Get("name") != nil {
			k.byKind[kind.Text] = append(k.byKind[kind.Text], tree)
		}
	}
	return text, nil
}

func (k *kustomizeFiles) steer(dir string, tree *yamltree.Node) ([]byte, error) {
	expander := yamltree.Expander{Vars: k.Vars, KeepUnknown: true, Errors: &k.problems}
	steered := map[string]any{}
	for _, pair := range tree.Pairs {
		if slices.Contains(steering, pair.Key) {
			steered[pair.Key] = relative(dir, expander.Expand(pair.Value).Value(yamltree.Kubectl))
		} else {
			steered[pair.Key] = pair.Value.Value(yamltree.Kubectl)
		}
	}
	if namesPatchFiles(tree) {
		var patches []types.Patch
		for _, file := range tree.Get("patches").Items {
			patches = append(patches, types.Patch{Path: file.Text})
		}
		steered["patches"] = patches
	}
	return json.Marshal(steered)
}

// namesPatchFiles reports whether patches is a list of paths. Many released
// operators have that form, which Kustomize 5 no longer takes.
func namesPatchFiles(kustomization *yamltree.Node) bool {
	patches := kustomization.Get("patches")
	return patches != nil && len(patches.Items) > 0 && patches.Items[0].Text != ""
}

// relative rewrites the absolute paths in a list: a variable is likely to hold
// one, and Kustomize takes none for a folder.
func relative(dir string, list any) any {
	items, _ := list.([]any)
	for i, item := range items {
		if path, ok := item.(string); ok && filepath.IsAbs(path) {
			if path, err := filepath.Rel(dir, path); err == nil {
				items[i] = path
			}
		}
	}
	return list
}

// sourcesOf returns the documents that object may have been made from, with
// the longest names first: prefixes and suffixes only add to a name.
func (k *kustomizeFiles) sourcesOf(object *yamltree.Node) []*yamltree.Node {
	name := func(n *yamltree.Node) string { return n.Get("metadata").Get("name").Text }
	if object.Get("kind") == nil || object.Get("metadata").Get("name") == nil {
		return nil
	}
	sources := slices.DeleteFunc(slices.Clone(k.byKind[object.Get("kind").Text]), func(source *yamltree.Node) bool {
		return !strings.Contains(name(object), name(source))
	})
	slices.SortStableFunc(sources, func(a, b *yamltree.Node) int { return len(name(b)) - len(name(a)) })
	return sources
}
