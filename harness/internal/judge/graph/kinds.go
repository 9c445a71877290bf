package graph

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
)

// crd is a custom kind of this run.
type crd struct {
	// reported holds the namespaces in which an instance has had an
	// observedGeneration or a Ready condition.
	reported map[string]bool
	// schemas are by apiVersion.
	schemas map[string]field.Schema
	// statusless means that its instances have no place for a status.
	statusless bool
}

// toolGroups hold the kinds of the tools around an operator, and of the API server itself.
var toolGroups = []string{"chaos-mesh.org", "operators.coreos.com", "apiextensions.k8s.io", "apiregistration.k8s.io"}

// IsToolGroup reports whether the kinds of an API group are no operator's resources.
func IsToolGroup(group string) bool { return slices.Contains(toolGroups, group) }

func (o *Object) groupKind() schema.GroupKind { return schema.GroupKind{Group: o.Group, Kind: o.Kind} }

// define makes the instances of a CRD custom resources, those seen before it too.
func (g *Graph) define(definition *Object) {
	kind := schema.GroupKind{Group: definition.State.String("spec", "group"), Kind: definition.State.String("spec", "names", "kind")}
	if slices.Contains(toolGroups, kind.Group) {
		return
	}
	schemas, statusless := map[string]field.Schema{}, true
	for _, version := range definition.State.List("spec", "versions") {
		schemas[kind.Group+"/"+version.String("name")] = field.OpenAPI(version.Map("schema", "openAPIV3Schema"))
		statusless = statusless && !allowsStatus(version.Map("schema", "openAPIV3Schema"))
	}
	if known := g.crds[kind]; known != nil {
		known.schemas, known.statusless = schemas, statusless
		return
	}
	g.kinds[schema.GroupResource{Group: kind.Group, Resource: definition.State.String("spec", "names", "plural")}] = kind.Kind
	g.addKind(kind, &crd{schemas: schemas, statusless: statusless && len(schemas) > 0})
}

func allowsStatus(root Fields) bool {
	open := func(schema Fields) bool {
		return schema["x-kubernetes-preserve-unknown-fields"] == true || schema["additionalProperties"] != nil
	}
	status := root.Map("properties", "status")
	return root == nil || open(root) || open(status) || len(status.Map("properties")) > 0
}

func (g *Graph) addKind(kind schema.GroupKind, definition *crd) {
	g.crds[kind], definition.reported = definition, map[string]bool{}
	for o := range g.live {
		if o.groupKind() == kind {
			g.classify(o)
		}
	}
}

// Adopt counts a CRD as the run's own once a step has written it, or an instance
// of it, although the cluster had it before.
func (g *Graph) Adopt(written []history.Ref) {
	for _, ref := range written {
		if o := g.Get(ref); o != nil && o.Is("CustomResourceDefinition") {
			g.define(o)
		}
		kind := schema.GroupKind{Group: ref.Group, Kind: ref.Kind}
		if g.crds[kind] == nil && !scheme.Scheme.IsGroupRegistered(ref.Group) && !slices.Contains(toolGroups, ref.Group) {
			g.addKind(kind, &crd{})
		}
	}
}

// Statusless reports whether a custom resource's CRD has no place for a status.
func (g *Graph) Statusless(resource *Object) bool { return g.crds[resource.groupKind()].statusless }

// SchemaOf is the schema of a live object, as far as it is known.
func (g *Graph) SchemaOf(o *Object) field.Schema {
	if definition := g.crds[o.groupKind()]; definition != nil {
		return definition.schemas[o.State.String("apiVersion")]
	}
	return field.BuiltIn(schema.FromAPIVersionAndKind(o.State.String("apiVersion"), o.Kind))
}

// IsCustom reports whether a resource of the API is a custom kind of this run.
func (g *Graph) IsCustom(resource schema.GroupResource) bool {
	return g.crds[schema.GroupKind{Group: resource.Group, Kind: g.kinds[resource]}] != nil
}

// KindReports reports whether any resource of the same kind and namespace has
// had an observedGeneration or a Ready condition.
func (g *Graph) KindReports(resource *Object) bool {
	definition := g.crds[resource.groupKind()]
	return definition != nil && definition.reported[resource.Namespace]
}
