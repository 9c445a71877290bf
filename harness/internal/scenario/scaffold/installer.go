package scaffold

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chartvalues "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// findInstaller takes the first way to install the operator that gives a
// workload: Kubebuilder's Kustomization, a chart, a bundle, plain manifests, or
// any other Kustomization.
func (p *project) findInstaller() error {
	var problems []error
	try := func(rel string, read func(string) ([]*unstructured.Unstructured, error), into *string) bool {
		objects, err := read(rel)
		if err != nil {
			problems = append(problems, fmt.Errorf("%s cannot be installed: %w", rel, err))
		}
		if err != nil || !slices.ContainsFunc(objects, isWorkload) {
			return false
		}
		p.objects, *into = objects, rel
		for _, problem := range problems {
			p.notef("%v", problem)
		}
		return true
	}
	for _, file := range p.files {
		if dir := filepath.Dir(file); dir == "config/default" && strings.HasPrefix(filepath.Base(file), "kustomization.") && try(dir, p.kubebuilder, &p.Manifests) {
			return nil
		}
	}
	for _, file := range p.files {
		if filepath.Base(file) == "Chart.yaml" && try(filepath.Dir(file), p.chart, &p.Chart) {
			return nil
		}
	}
	for _, file := range p.files {
		dir := filepath.Dir(file)
		isBundle := filepath.Base(dir) == "manifests" && strings.Contains(strings.ToLower(filepath.Base(file)), "clusterserviceversion")
		if isBundle && try(filepath.Dir(dir), p.bundle, &p.Bundle) {
			return nil
		}
	}
	for _, rel := range []string{"dist/install.yaml", "install.yaml", "deploy", "manifests"} {
		if _, err := os.Stat(p.path(rel)); err == nil && try(rel, p.manifests, &p.Manifests) {
			return nil
		}
	}
	if rel := p.fullestKustomization(); rel != "" && try(rel, p.manifests, &p.Manifests) {
		p.notef("there is no usable config/default, so the install is taken to be %s", rel)
		return nil
	}
	if len(problems) > 0 {
		return errors.Join(problems...)
	}
	return fmt.Errorf("%s has no operator that init knows: no Kustomization, Helm chart, OLM bundle or deploy folder with a Deployment", p.dir)
}

// fullestKustomization is the one that gives most objects, with a workload and a
// CRD among them. The others are likely to be its parts.
func (p *project) fullestKustomization() (fullest string) {
	most := 0
	for _, file := range p.files {
		if !strings.HasPrefix(filepath.Base(file), "kustomization.") {
			continue
		}
		objects, err := p.manifests(filepath.Dir(file))
		if err == nil && len(objects) > most && slices.ContainsFunc(objects, isWorkload) && slices.ContainsFunc(objects, isCRD) {
			fullest, most = filepath.Dir(file), len(objects)
		}
	}
	return fullest
}

func (p *project) manifests(rel string) ([]*unstructured.Unstructured, error) {
	documents, err := p.reader.Read(p.path(rel))
	var objects []*unstructured.Unstructured
	for _, document := range documents {
		objects = append(objects, document.Object)
	}
	return objects, err
}

var manifestsTarget = regexp.MustCompile(`(?m)^manifests\s*:`)

// kubebuilder copes with a project in which make manifests has not been run yet.
func (p *project) kubebuilder(rel string) ([]*unstructured.Unstructured, error) {
	objects, err := p.manifests(rel)
	missing := p.ungenerated()
	if err == nil || len(missing) == 0 {
		return objects, err
	}
	if makefile, _ := os.ReadFile(p.path("Makefile")); !manifestsTarget.Match(makefile) {
		return nil, fmt.Errorf("%s is missing, and there is no make manifests to generate it", missing[0])
	}
	if objects, err = p.manifests("config/manager"); err == nil {
		p.Generated = missing
		p.notef("%s does not exist yet, so the scenario begins with make manifests", missing[0])
	}
	return objects, err
}

// ungenerated returns the outputs of controller-gen that a Kustomization lists in vain.
func (p *project) ungenerated() []string {
	var missing []string
	for _, dir := range []string{"config/crd", "config/rbac", "config/webhook"} {
		text, _ := yamltree.ReadText(p.path(dir+"/kustomization.yaml"), manifest.MaxFileSize) // not every project has all three
		trees, _ := yamltree.Parse("", text)
		if len(trees) == 0 || trees[0].Get("resources") == nil {
			continue
		}
		for _, resource := range trees[0].Get("resources").Items {
			if _, err := os.Stat(p.path(filepath.Join(dir, resource.Text))); errors.Is(err, fs.ErrNotExist) {
				missing = append(missing, filepath.Join(dir, resource.Text))
			}
		}
	}
	return missing
}

// chart renders a chart with its default values.
func (p *project) chart(rel string) ([]*unstructured.Unstructured, error) {
	chart, err := loader.Load(p.path(rel))
	if err != nil {
		return nil, err
	}
	if err := chartutil.ProcessDependencies(chart, nil); err != nil {
		return nil, err
	}
	release := common.ReleaseOptions{Name: "operator", IsInstall: true}
	values, err := chartvalues.ToRenderValues(chart, nil, release, common.DefaultCapabilities)
	if err != nil {
		return nil, err
	}
	rendered, err := engine.Render(chart, values)
	if err != nil {
		return nil, err
	}
	for _, crd := range chart.CRDObjects() {
		rendered[crd.Filename] = string(crd.File.Data)
	}
	// The chart's own templates sort after those of its subcharts, and must come first.
	var objects []*unstructured.Unstructured
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(rendered))) {
		trees, _ := yamltree.Parse(name, []byte(rendered[name])) // NOTES.txt is no YAML
		for _, tree := range trees {
			if object, ok := tree.Value(yamltree.Kubectl).(map[string]any); ok {
				objects = append(objects, &unstructured.Unstructured{Object: object})
			}
		}
	}
	return objects, nil
}

// bundle reads a bundle, with its CSV's deployments as objects and its examples as samples.
func (p *project) bundle(rel string) ([]*unstructured.Unstructured, error) {
	objects, err := p.manifests(filepath.Join(rel, "manifests"))
	for _, csv := range slices.Clone(objects) {
		for _, deployment := range mapsAt(csv.Object, "spec", "install", "spec", "deployments") {
			objects = append(objects, &unstructured.Unstructured{Object: map[string]any{"kind": "Deployment", "spec": deployment["spec"]}})
		}
		if text := csv.GetAnnotations()["alm-examples"]; text != "" {
			var examples []*unstructured.Unstructured
			if err := json.Unmarshal([]byte(text), &examples); err != nil {
				p.notef("the alm-examples of %s are left out: %v", csv.GetName(), err)
				continue
			}
			for _, object := range examples {
				p.examples = append(p.examples, example{object: object})
			}
		}
	}
	return objects, err
}

func isWorkload(object *unstructured.Unstructured) bool {
	return object.GetKind() == "Deployment" || object.GetKind() == "StatefulSet"
}

func isCRD(object *unstructured.Unstructured) bool {
	return object.GetKind() == "CustomResourceDefinition"
}

// mapsAt returns the maps in the list at a path, or none.
func mapsAt(object map[string]any, path ...string) []map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	list, _ := value.([]any)
	var found []map[string]any
	for _, item := range list {
		if m, ok := item.(map[string]any); ok {
			found = append(found, m)
		}
	}
	return found
}
