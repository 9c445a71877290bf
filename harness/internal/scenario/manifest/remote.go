package manifest

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// Kustomize fetches past its file system, and has no switch against it. So what
// is remote must be found in the files that name it.
var (
	remoteFile       = regexp.MustCompile(`(?i)^(?:[^=:]*=)?(https?:.*)`) // a generator's may be KEY=URL
	remoteRepository = regexp.MustCompile(`(?i)^(git::)?(https?://|ssh://|github\.com[/:]|[a-z][a-z0-9-]*@)`)

	// loading are the keys of a Kustomization or a built-in plugin that lead to a
	// path. Kustomize reads them in any case.
	loading = []string{
		"bases", "components", "configmapgenerator", "configurations", "crds", "env", "envs", "files", "generators",
		"openapi", "patches", "patchesjson6902", "patchesstrategicmerge", "path", "paths", "replacements", "resources",
		"secretgenerator", "targetfilepath", "transformers", "validators",
	}
)

// remotes returns what a file would make Kustomize fetch.
func remotes(path string, text []byte) []string {
	if isKustomization(path) {
		return remotesIn(filepath.Dir(path), decodeAll(text))
	}
	return pluginRemotes(filepath.Dir(path), text)
}

func pluginRemotes(dir string, text []byte) []string {
	if !bytes.Contains(text, []byte("builtin")) {
		return nil
	}
	return remotesIn(dir, slices.DeleteFunc(decodeAll(text), func(document any) bool {
		object, _ := document.(map[string]any)
		return object["apiVersion"] != "builtin"
	}))
}

func remotesIn(dir string, value any) (found []string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			found = append(found, remotesIn(dir, item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if slices.Contains(loading, strings.ToLower(key)) {
				found = append(found, remotesIn(dir, value[key])...)
			}
		}
	case string:
		if match := remoteFile.FindStringSubmatch(value); match != nil {
			return match[1:]
		}
		// A file wins over a repository of the same name, but a folder does not.
		if info, err := os.Stat(filepath.Join(dir, value)); remoteRepository.MatchString(value) && (err != nil || info.IsDir()) {
			return []string{value}
		}
		return pluginRemotes(dir, []byte(value)) // a plugin may be written inline
	}
	return found
}

// decodeAll returns the documents before the first mistake, which is Kustomize's to judge.
func decodeAll(text []byte) (documents []any) {
	for decoder := utilyaml.NewYAMLToJSONDecoder(bytes.NewReader(text)); ; {
		var document any
		if decoder.Decode(&document) != nil {
			return documents
		}
		documents = append(documents, document)
	}
}
