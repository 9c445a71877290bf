// Package graph is the objects of a cluster: which custom resource each is under,
// and whether it is ready. It works from objects alone.
package graph

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/harness/internal/history"
)

// Graph is the objects as of the latest change. Only Observe and Adopt change them.
type Graph struct {
	// Now and Step stamp each change. They are the caller's to move on.
	Now  time.Duration
	Step history.Step
	// Namespace is the run's own.
	Namespace string
	// ReadinessChanged is when an object last became ready, or ceased to be.
	ReadinessChanged time.Duration

	byUID     map[types.UID]*Object
	byRef     map[history.Ref]*Object // the latest of each name, gone or not
	live      Set
	unready   Set
	resources Set                       // custom resources that are not gone
	named     map[string][]*Object      // custom resources by name, gone or not
	users     map[history.Ref]Set       // pods by the PVCs that they mount
	templates map[history.Ref]*Object   // StatefulSets by the prefix of their PVCs
	jobs      map[task]uint64           // the BornVersion of the latest attempt
	lost      Set                       // see Lost
	crds      map[schema.GroupKind]*crd // those of this run
	kinds     map[schema.GroupResource]string
	expected  map[types.UID]uint64 // see Expect
	events    map[types.UID]Event
}

// New returns an empty graph.
func New() *Graph {
	return &Graph{
		byUID: map[types.UID]*Object{}, byRef: map[history.Ref]*Object{},
		live: Set{}, unready: Set{}, resources: Set{}, lost: Set{}, jobs: map[task]uint64{}, expected: map[types.UID]uint64{},
		named: map[string][]*Object{}, users: map[history.Ref]Set{}, templates: map[history.Ref]*Object{},
		crds: map[schema.GroupKind]*crd{}, kinds: map[schema.GroupResource]string{}, events: map[types.UID]Event{},
	}
}

// Named lists the custom resources of that name, gone or not.
func (g *Graph) Named(name string) []*Object { return g.named[name] }

// HasHadResources reports whether there has ever been a custom resource.
func (g *Graph) HasHadResources() bool { return len(g.named) > 0 }

// KindOf is the kind of a resource of the API, if it has been seen or defined.
func (g *Graph) KindOf(resource schema.GroupResource) string { return g.kinds[resource] }

// Find returns the latest object of that name, which may be gone, or nil.
func (g *Graph) Find(ref history.Ref) *Object { return g.byRef[ref] }

// Get returns the object of that name if it exists now, or nil.
func (g *Graph) Get(ref history.Ref) *Object {
	if o := g.byRef[ref]; o != nil && !o.Gone {
		return o
	}
	return nil
}

// ByUID returns the object that has or had that UID, or nil.
func (g *Graph) ByUID(uid types.UID) *Object { return g.byUID[uid] }

// Live is the run's own objects that exist now.
func (g *Graph) Live() Set { return g.live }

// Unready is the live objects that have a Flag.
func (g *Graph) Unready() Set { return g.unready }

// Resources is the live custom resources.
func (g *Graph) Resources() Set { return g.resources }

// Users is the pods that mount a PVC.
func (g *Graph) Users(pvc history.Ref) Set { return g.users[pvc] }

// Lost is the workloads and bare pods that ran once, and have since been
// deleted or scaled to nothing.
func (g *Graph) Lost() Set { return g.lost }
