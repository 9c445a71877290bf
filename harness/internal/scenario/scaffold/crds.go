package scaffold

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

const crdKind = "CustomResourceDefinition"

// supplyCRDs finds the CRDs for an installer that leaves them to another step.
func (p *project) supplyCRDs(i *installer) error {
	if p.options.CRDs != "" {
		for name := range strings.SplitSeq(p.options.CRDs, ",") {
			rel, err := p.relative(name)
			if err != nil {
				return fmt.Errorf("--crds: %w", err)
			}
			i.CRDs = append(i.CRDs, rel)
		}
		return p.addCRDs(i)
	}
	if len(ofKind(i.documents, crdKind)) > 0 || len(i.Generated) > 0 {
		return nil
	}
	for _, i.CRDs = range p.crdSources(i) {
		if p.addCRDs(i) == nil {
			return nil
		}
	}
	// A Java build writes them among its classes.
	for _, pattern := range []string{"target/classes/META-INF/fabric8/*-v1.yml", "target/kubernetes/*.*-v1.yml"} {
		if i.CRDs, _ = fs.Glob(os.DirFS(p.dir), pattern); len(i.CRDs) > 0 { // the patterns are well formed
			return p.addCRDs(i)
		}
	}
	return nil
}

func (p *project) addCRDs(i *installer) error {
	var all []manifest.Document
	for _, rel := range i.CRDs {
		documents, err := p.read(rel)
		if err != nil {
			return err
		}
		all = append(all, documents...)
	}
	i.documents = append(i.documents, all...)
	return nil
}

// crdSources lists, for each folder with CRDs of a group that the installer has
// RBAC permissions for, that folder or those files. The nearest comes first.
func (p *project) crdSources(i *installer) [][]string {
	groups := permittedGroups(i.documents)
	var dirs []string
	files := map[string][]string{}
	for _, file := range p.holding(crdKind) {
		only := !slices.ContainsFunc(p.kinds[file], func(kind string) bool { return kind != crdKind })
		declared := crdGroup.FindSubmatch(p.text(file))
		if dir := path.Dir(file); only && declared != nil && (groups[string(declared[1])] || groups["*"]) {
			dirs, files[dir] = append(dirs, dir), append(files[dir], file)
		}
	}
	var sources [][]string
	for _, dir := range bestFirst(slices.Compact(dirs), func(dir string) int {
		return 8*count(!peripheral.MatchString(dir), path.Base(dir) != "patches") + 4*count(strings.HasSuffix(dir, "config/crd/bases")) + shared(dir, i.String())
	}) {
		mixed := slices.ContainsFunc(p.files, func(file string) bool {
			return path.Dir(file) == dir && yamltree.HasExtension(file) && !slices.Contains(files[dir], file)
		})
		if mixed {
			sources = append(sources, files[dir])
		} else {
			sources = append(sources, []string{dir})
		}
	}
	return sources
}

var (
	crdGroup        = regexp.MustCompile(`\n {2,4}group: *["']?([a-z0-9.-]+)`)
	manifestsTarget = regexp.MustCompile(`(?m)^manifests\s*:`)
)

// openUngenerated copes with a Kubebuilder project in which make manifests has
// not been run yet. For any other it returns cause.
func (p *project) openUngenerated(i *installer, root string, cause error) ([]manifest.Document, error) {
	var missing []string
	for _, part := range []string{"crd", "rbac", "webhook"} {
		dir := path.Join(root, "config", part)
		trees, _ := yamltree.Parse("", p.text(path.Join(dir, "kustomization.yaml"))) // not every project has all three
		if len(trees) == 0 || trees[0].Get("resources") == nil {
			continue
		}
		for _, resource := range trees[0].Get("resources").Items {
			if file := path.Join(dir, resource.Text); !p.exists(file) && !strings.Contains(resource.Text, ":") {
				missing = append(missing, file)
			}
		}
	}
	if len(missing) == 0 {
		return nil, cause
	}
	if !manifestsTarget.Match(p.text(path.Join(root, "Makefile"))) {
		return nil, fmt.Errorf("%s is missing, and there is no make manifests to generate it", missing[0])
	}
	i.Generated, i.MakeDir = missing, root
	i.remarks = append(i.remarks, missing[0]+" does not exist yet, so the scenario begins with make manifests")
	return p.read(path.Join(root, "config/manager"))
}
