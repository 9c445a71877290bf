package validate

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/chart"
	"github.com/seatrial/seatrial/harness/internal/scenario/crd"
	"github.com/seatrial/seatrial/harness/internal/scenario/gotype"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
)

// resources checks custom resources against the CRDs that earlier steps brought.
// What it cannot know it lets pass, since a run does not start after an error.
type resources struct {
	crds crd.Set
	// charts are the steps whose charts have not been rendered, as no resource needed them.
	charts  []scenario.Step
	applied map[identity]bool
}

type identity struct{ kind, namespace, name string }

// follow notes what a step does to the CRDs, other than through manifests.
func (r *resources) follow(step scenario.Step) {
	switch install := cmp.Or(step.Install, step.Upgrade); {
	case install != nil && install.Helm != nil:
		r.charts = append(r.charts, step)
	case step.Suite != nil, step.Exec != nil && step.Exec.Pod == "", step.Patch != nil && selectsCRD(step.Patch.Selection):
		r.crds, r.charts = crd.Set{}, nil
	}
}

var crdSpelling = regexp.MustCompile(`(?i)^(crds?|customresourcedefinitions?)([./]|$)`)

func selectsCRD(s scenario.Selection) bool { return crdSpelling.MatchString(s.Object + s.Objects) }

// apply checks a document, and then learns from it. One that is to be patched may still be incomplete.
func (r *resources) apply(document manifest.Document, patched bool) error {
	object := document.Object
	if gotype.Of(object.GroupVersionKind()) != nil && object.GetKind() != "CustomResourceDefinition" {
		r.crds.Add(document)
		return nil
	}
	r.render()
	r.crds.Add(document)
	version, err := r.crds.Version(document)
	if version == nil {
		return err
	}
	id := identity{object.GetKind(), object.GetNamespace(), object.GetName()}
	partial := patched || r.applied[id]
	r.applied[id] = true
	if partial {
		return version.CheckFields(document)
	}
	return version.Check(document, nil)
}

func (r *resources) render() {
	for _, step := range r.charts {
		install := cmp.Or(step.Install, step.Upgrade)
		rendered, err := chart.Render(*install.Helm, install.Name, cmp.Or(install.Namespace, "default"))
		if err != nil || step.Upgrade != nil && install.Helm.Values == nil {
			r.crds = crd.Set{} // it may take a cluster, or the earlier release's values
			continue
		}
		if step.Upgrade == nil {
			r.crds.Add(slices.DeleteFunc(rendered.CRDs, func(d manifest.Document) bool { return r.crds.Has(crd.Defines(d.Object)) })...)
		}
		r.crds.Add(rendered.Templates...)
	}
	r.charts = nil
}
