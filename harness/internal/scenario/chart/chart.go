// Package chart loads Helm charts, and renders them without a cluster.
package chart

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"
	chartvalues "helm.sh/helm/v4/pkg/chart/common/util"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// MissingSubchart is the error for a dependency that is not in charts/.
type MissingSubchart struct{ *chartv2.Dependency }

func (m MissingSubchart) Error() string {
	return fmt.Sprintf("charts/ lacks the subchart %s; run helm dependency build", m.Name)
}

// Load reads a chart that can be installed with its values. Unlike the helm
// command, it does without a subchart that the values switch off.
func Load(helm scenario.Helm) (*chartv2.Chart, error) {
	loaded, err := loader.Load(helm.Chart)
	if err != nil {
		return nil, err
	}
	if loaded.Metadata.Type == "library" {
		return nil, errors.New("a library chart cannot be installed")
	}
	if missing(loaded) == nil {
		return loaded, nil
	}
	if err := chartutil.ProcessDependencies(loaded, helm.Values); err != nil {
		return nil, err
	}
	if err := missing(loaded); err != nil {
		return nil, err
	}
	return loader.Load(helm.Chart) // Helm expects a chart that has not been processed
}

func missing(c *chartv2.Chart) error {
	for _, dependency := range c.Metadata.Dependencies {
		if !slices.ContainsFunc(c.Dependencies(), func(sub *chartv2.Chart) bool { return sub.Name() == dependency.Name }) {
			return MissingSubchart{dependency}
		}
	}
	return nil
}

// Rendered is what a release would create. The chart's own objects come before
// those of its subcharts.
type Rendered struct {
	// CRDs are those of the crds folders, which an upgrade leaves alone.
	CRDs, Templates []manifest.Document
}

// Render is helm template.
func Render(helm scenario.Helm, release, namespace string) (Rendered, error) {
	loaded, err := Load(helm)
	if err != nil {
		return Rendered{}, err
	}
	if err := chartutil.ProcessDependencies(loaded, helm.Values); err != nil {
		return Rendered{}, err
	}
	options := common.ReleaseOptions{Name: release, Namespace: namespace, Revision: 1, IsInstall: true}
	values, err := chartvalues.ToRenderValues(loaded, helm.Values, options, common.DefaultCapabilities)
	if err != nil {
		return Rendered{}, err
	}
	files, err := engine.Render(loaded, values)
	if err != nil {
		return Rendered{}, err
	}
	var rendered Rendered
	var errs yamltree.Errors
	for _, crd := range loaded.CRDObjects() {
		rendered.CRDs = append(rendered.CRDs, documents(crd.Filename, crd.File.Data, &errs)...)
	}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(files))) {
		if path.Base(name) != "NOTES.txt" {
			rendered.Templates = append(rendered.Templates, documents(name, []byte(files[name]), &errs)...)
		}
	}
	return rendered, errs.Err()
}

func documents(name string, text []byte, errs *yamltree.Errors) []manifest.Document {
	trees, err := yamltree.Parse(name+" as rendered", text)
	if trees == nil { // Helm allows lesser mistakes, such as a duplicate key
		errs.Add(scenario.Pos{}, err)
	}
	var found []manifest.Document
	for _, tree := range trees {
		if object, ok := tree.Value(yamltree.Kubectl).(map[string]any); ok {
			found = append(found, manifest.Document{Object: &unstructured.Unstructured{Object: object}, Pos: scenario.Pos{File: name}})
		}
	}
	return found
}
