package scaffold

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/gotype"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// example is a custom resource, and its file if that can be applied as it is.
type example struct {
	object *unstructured.Unstructured
	file   string
}

var sampleFolder = regexp.MustCompile(`(^|/)(samples?|examples?)(/|$)|^deploy/crds$`)

// findSamples picks one example of each of the operator's kinds.
func (p *project) findSamples() {
	for _, file := range p.files {
		if !sampleFolder.MatchString(filepath.Dir(file)) || !yamltree.HasExtension(file) || filepath.Base(file) == "kustomization.yaml" {
			continue
		}
		objects, _ := p.manifests(file) // such a folder holds other things too
		for _, object := range objects {
			// What shares a file with a resource, such as its Secret, goes with it.
			p.examples = append(p.examples, example{object: object, file: file})
		}
	}
	slices.SortStableFunc(p.examples, func(a, b example) int { return p.plainness(b) - p.plainness(a) })
	taken := map[schema.GroupKind]bool{}
	for _, e := range p.examples {
		gvk := e.object.GroupVersionKind()
		required, ours := p.requiredInSpec(gvk)
		if !ours || taken[gvk.GroupKind()] {
			continue
		}
		spec, _ := e.object.Object["spec"].(map[string]any)
		if i := slices.IndexFunc(required, func(key string) bool { return spec[key] == nil }); i >= 0 {
			p.notef("the sample %s/%s is left out: it lacks spec.%s, which its CRD requires", gvk.Kind, e.object.GetName(), required[i])
			continue
		}
		taken[gvk.GroupKind()] = true
		p.addSample(e)
	}
	if len(p.Samples) == 0 {
		p.notef("no sample resource was found; add an apply step with one, or the checks have little to judge")
	}
}

// plainness ranks the examples of a kind. The one that Kubebuilder named, in the
// version that is stored, is likeliest to need nothing else.
func (p *project) plainness(e example) int {
	gvk := e.object.GroupVersionKind()
	return count(strings.HasSuffix(e.file, "_"+gvk.Version+"_"+strings.ToLower(gvk.Kind)+".yaml"), p.servedVersion(gvk)["storage"] == true)
}

func (p *project) addSample(e example) {
	if spec, written := e.object.Object["spec"]; written && spec == nil {
		// A new project's spec is only a comment. That is null, which its CRD may refuse.
		e.object.Object["spec"], e.file = map[string]any{}, ""
	}
	if namespace, only := p.watchedNamespace(); only && e.object.GetNamespace() != namespace {
		e.object.SetNamespace(namespace)
		e.file = ""
	}
	if e.file == "" {
		p.Samples = append(p.Samples, scenario.Apply{Inline: e.object.Object})
	} else if !slices.ContainsFunc(p.Samples, func(s scenario.Apply) bool { return s.Path == e.file }) {
		p.Samples = append(p.Samples, scenario.Apply{Path: e.file})
	}
}

// requiredInSpec reports whether the install serves a kind, and what its spec must have.
func (p *project) requiredInSpec(gvk schema.GroupVersionKind) (required []string, served bool) {
	if len(p.Generated) > 0 {
		return nil, gotype.Of(gvk) == nil
	}
	version := p.servedVersion(gvk)
	required, _, _ = unstructured.NestedStringSlice(version, "schema", "openAPIV3Schema", "properties", "spec", "required")
	return slices.DeleteFunc(required, func(key string) bool {
		_, defaulted, _ := unstructured.NestedFieldNoCopy(version, "schema", "openAPIV3Schema", "properties", "spec", "properties", key, "default")
		return defaulted
	}), version != nil
}

// servedVersion is the entry of the install's CRDs that serves a kind, or nil.
func (p *project) servedVersion(gvk schema.GroupVersionKind) map[string]any {
	for _, crd := range p.objects {
		group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
		kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
		if group != gvk.Group || kind != gvk.Kind {
			continue
		}
		for _, version := range mapsAt(crd.Object, "spec", "versions") {
			if version["name"] == gvk.Version && version["served"] == true {
				return version
			}
		}
	}
	return nil
}

// watchedNamespace reports whether the operator follows the Operator SDK's way
// to watch only its own namespace. An empty namespace is the run's.
func (p *project) watchedNamespace() (namespace string, only bool) {
	for _, object := range p.objects {
		for _, container := range mapsAt(object.Object, "spec", "template", "spec", "containers") {
			for _, env := range mapsAt(container, "env") {
				if field, _, _ := unstructured.NestedString(env, "valueFrom", "fieldRef", "fieldPath"); env["name"] == "WATCH_NAMESPACE" && field == "metadata.namespace" {
					return object.GetNamespace(), true
				}
			}
		}
	}
	return "", false
}
