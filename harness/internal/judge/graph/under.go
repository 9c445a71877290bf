package graph

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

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
}

// toolGroups hold the kinds of the tools around an operator.
var toolGroups = []string{"chaos-mesh.org", "operators.coreos.com"}

func (o *Object) groupKind() schema.GroupKind { return schema.GroupKind{Group: o.Group, Kind: o.Kind} }

// define makes the instances of a CRD custom resources, those seen before it too.
func (g *Graph) define(definition *Object) {
	kind := schema.GroupKind{Group: definition.State.String("spec", "group"), Kind: definition.State.String("spec", "names", "kind")}
	if slices.Contains(toolGroups, kind.Group) {
		return
	}
	schemas := map[string]field.Schema{}
	for _, version := range definition.State.List("spec", "versions") {
		schemas[kind.Group+"/"+version.String("name")] = field.OpenAPI(version.Map("schema", "openAPIV3Schema"))
	}
	if known := g.crds[kind]; known != nil {
		known.schemas = schemas
		return
	}
	g.crds[kind] = &crd{reported: map[string]bool{}, schemas: schemas}
	g.kinds[schema.GroupResource{Group: kind.Group, Resource: definition.State.String("spec", "names", "plural")}] = kind.Kind
	for o := range g.live {
		if o.groupKind() == kind {
			g.classify(o)
		}
	}
}

// Adopt counts a CRD as the run's own once a step has written it, although the
// cluster had it before.
func (g *Graph) Adopt(written []history.Ref) {
	for _, ref := range written {
		if o := g.Get(ref); o != nil && o.Is("CustomResourceDefinition") {
			g.define(o)
		}
	}
}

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

// Parent is the object that o is directly under, which may be gone, or nil: its
// owner, the StatefulSet whose template it came from, or the custom resource
// whose name an operator put in a label when it made o.
func (g *Graph) Parent(o *Object) *Object {
	if o.Foreign {
		return nil
	}
	var parent *Object
	for _, uid := range o.Owners {
		if owner := g.byUID[uid]; owner != nil && !owner.Foreign && (parent == nil || parent.Deletion != nil && owner.Deletion == nil) {
			parent = owner
		}
	}
	if parent != nil {
		return parent
	}
	if set, _ := g.Template(o); set != nil {
		return set
	}
	return g.labelled(o)
}

// Template is the StatefulSet that has a PVC's name in its templates, and the
// ordinal of the pod that the PVC is for.
func (g *Graph) Template(pvc *Object) (set *Object, ordinal int64) {
	if !pvc.Is("PersistentVolumeClaim") {
		return nil, 0
	}
	prefix, ordinal, ok := Ordinal(pvc.Name)
	if !ok {
		return nil, 0
	}
	return g.templates[history.Ref{Namespace: pvc.Namespace, Name: prefix}], ordinal
}

// labelled picks among the resources that o's labels name: one that exists
// before one that is gone, then a neighbour, then one that o is named after.
func (g *Graph) labelled(o *Object) *Object {
	if !o.Creator.Known() {
		return nil
	}
	rank := func(resource *Object) (n int) {
		for _, good := range []bool{resource.Namespace == o.Namespace, !resource.Gone, strings.Contains(o.Name, resource.Name)} {
			if n *= 2; good {
				n++
			}
		}
		return n
	}
	var best *Object
	for _, value := range o.Labels {
		for _, resource := range g.named[value] {
			if resource == o || o.Custom && resource.BornVersion > o.BornVersion {
				continue
			}
			if best == nil || cmp.Or(cmp.Compare(rank(resource), rank(best)), cmp.Compare(len(resource.Name), len(best.Name)), cmp.Compare(best.BornVersion, resource.BornVersion)) > 0 {
				best = resource
			}
		}
	}
	return best
}

// maxDepth ends a walk through owner references that form a cycle.
const maxDepth = 16

// Lineage is o and then each object above it.
func (g *Graph) Lineage(o *Object) []*Object {
	var lineage []*Object
	for ; o != nil && len(lineage) < maxDepth; o = g.Parent(o) {
		lineage = append(lineage, o)
	}
	return lineage
}

// Root is the topmost custom resource that o is or is under, or nil.
func (g *Graph) Root(o *Object) *Object {
	var root *Object
	for depth := 0; o != nil && depth < maxDepth; o, depth = g.Parent(o), depth+1 {
		if o.Custom {
			root = o
		}
	}
	return root
}

func (g *Graph) ownedByBuiltIn(o *Object) bool {
	return slices.ContainsFunc(o.Owners, func(uid types.UID) bool {
		owner := g.byUID[uid]
		return owner != nil && !owner.Custom
	})
}
