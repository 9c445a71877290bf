// Package crd checks custom resources against their CustomResourceDefinitions
// with the API server's own code, and without a cluster.
package crd

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
	"github.com/seatrial/seatrial/harness/internal/scenario/suggest"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// Set is what a cluster would know of custom kinds once some objects are applied.
// The zero value knows none.
type Set struct {
	definitions map[schema.GroupKind]*definition
	// The rules of the admission webhooks.
	mutating, validating []admissionv1.RuleWithOperations
}

// definition is decoded when it is first used: a CRD may take megabytes.
type definition struct {
	object   *unstructured.Unstructured
	decoded  *apiextensionsv1.CustomResourceDefinition
	versions map[string]*Version
}

// admission has the fields in which objects of any kind declare webhooks.
type admission struct {
	Webhooks []webhook `json:"webhooks"`
	Spec     struct {
		// Bundled are those of a ClusterServiceVersion.
		Bundled []webhook `json:"webhookdefinitions"`
	} `json:"spec"`
}

type webhook struct {
	Type  string                           `json:"type"`
	Rules []admissionv1.RuleWithOperations `json:"rules"`
}

// Add takes the CRDs and the admission webhooks among documents.
func (s *Set) Add(documents ...manifest.Document) {
	for _, document := range documents {
		switch object := document.Object; object.GetKind() {
		case "CustomResourceDefinition":
			if s.definitions == nil {
				s.definitions = map[schema.GroupKind]*definition{}
			}
			s.definitions[Defines(object)] = &definition{object: object, versions: map[string]*Version{}}
		case "MutatingAdmissionPolicy":
			all := admissionv1.Rule{APIGroups: []string{"*"}, Resources: []string{"*"}}
			s.mutating = append(s.mutating, admissionv1.RuleWithOperations{Rule: all})
		case "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "ClusterServiceVersion":
			var declared admission
			_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &declared) // the install will refuse it
			for _, hook := range slices.Concat(declared.Webhooks, declared.Spec.Bundled) {
				if strings.HasPrefix(hook.Type+object.GetKind(), "Mutating") {
					s.mutating = append(s.mutating, hook.Rules...)
				} else {
					s.validating = append(s.validating, hook.Rules...)
				}
			}
		}
	}
}

// Defines returns the kind that a CRD defines.
func Defines(crd *unstructured.Unstructured) schema.GroupKind {
	group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
	return schema.GroupKind{Group: group, Kind: kind}
}

// Has reports whether the set has a kind's CRD.
func (s *Set) Has(kind schema.GroupKind) bool { return s.definitions[kind] != nil }

// Kinds returns the names of the kinds in a group.
func (s *Set) Kinds(group string) []string {
	var names []string
	for kind := range s.definitions {
		if kind.Group == group {
			names = append(names, kind.Kind)
		}
	}
	return names
}

// Check names each reason for which the API server would refuse to create a
// resource. A kind that the set lacks passes, unless it looks like a slip.
func (s *Set) Check(document manifest.Document) error {
	version, err := s.Version(document)
	if version == nil {
		return err
	}
	return version.Check(document, nil)
}

// Version returns what serves a resource, or nil. The error says why nothing
// will, if that is certain.
func (s *Set) Version(document manifest.Document) (*Version, error) {
	gvk := document.Object.GroupVersionKind()
	d := s.definitions[gvk.GroupKind()]
	if d == nil {
		for _, kind := range s.Kinds(gvk.Group) {
			// A longer name, such as PodSet beside Pod, may be a kind whose CRD the operator creates.
			if suggest.Closest(gvk.Kind, []string{kind}) != "" && len(gvk.Kind) <= len(kind)+1 && len(kind) <= len(gvk.Kind)+1 {
				return nil, yamltree.Errorf(document.At("kind"), "no CRD has the kind %q in %s; did you mean %q?", gvk.Kind, gvk.Group, kind)
			}
		}
		return nil, nil
	}
	if d.decoded == nil {
		d.decoded = &apiextensionsv1.CustomResourceDefinition{}
		if runtime.DefaultUnstructuredConverter.FromUnstructured(d.object.Object, d.decoded) != nil {
			d.decoded.Spec.Versions = nil // the mistake is the CRD's, and is reported there
		}
	}
	var served []string
	for _, version := range d.decoded.Spec.Versions {
		if !version.Served {
			continue
		}
		if served = append(served, version.Name); version.Name != gvk.Version {
			continue
		}
		if d.versions[gvk.Version] == nil {
			d.versions[gvk.Version] = compile(d.decoded, version)
		}
		v := d.versions[gvk.Version]
		v.Mutated, v.Validated = covers(s.mutating, d.decoded), covers(s.validating, d.decoded)
		return v, nil
	}
	if len(served) == 0 {
		return nil, nil
	}
	return nil, yamltree.Errorf(document.At("apiVersion"), "the CRD of %s does not serve %s; it serves %s", gvk.Kind, gvk.Version, strings.Join(served, ", "))
}

func covers(rules []admissionv1.RuleWithOperations, crd *apiextensionsv1.CustomResourceDefinition) bool {
	among := func(name string, names []string) bool {
		return slices.ContainsFunc(names, func(n string) bool { return n == name || strings.HasPrefix(n, "*") })
	}
	return slices.ContainsFunc(rules, func(rule admissionv1.RuleWithOperations) bool {
		return among(crd.Spec.Group, rule.APIGroups) && among(crd.Spec.Names.Plural, rule.Resources)
	})
}
