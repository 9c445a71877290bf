// Package world folds a history into what is known at its latest record: the
// objects, who wrote them, which custom resource they are under, and what each
// operator has been doing. It judges nothing.
package world

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/harness/internal/history"
)

// What a history without a header is judged by.
const (
	defaultTimeout = 90 * time.Second
	defaultQuiet   = time.Second
)

// World is the state of a run. Only Observe changes it.
type World struct {
	Header history.Header
	// Now is the time of the latest record.
	Now time.Duration
	// Step is the step that began last.
	Step history.Step
	// Faults are those that have fired, in order.
	Faults []*Fault
	// Operators are those ever installed, in order.
	Operators []*Operator
	// ReadinessChanged is when an object last became ready, or ceased to be.
	ReadinessChanged time.Duration
	// TornDown is set from the Teardown mark on.
	TornDown bool

	byUID     map[types.UID]*Object
	byRef     map[history.Ref]*Object // the latest of each name, gone or not
	live      Set
	unready   Set
	resources Set                       // custom resources that are not gone
	named     map[string][]*Object      // custom resources by name, gone or not
	users     map[history.Ref]Set       // pods by the PVCs that they mount
	templates map[history.Ref]*Object   // StatefulSets by the prefix of their PVCs
	jobs      map[*Object]uint64        // the BornVersion of the latest Job under an object
	pods      Set                       // of operators
	lost      Set                       // see Lost
	crds      map[schema.GroupKind]*crd // those of this run
	kinds     map[schema.GroupResource]string
	events    map[types.UID]Event

	attributions map[types.UID][]attribution
	unanswered   map[history.Ref]attribution // creates that got no reply
	sweeps       map[schema.GroupResource]sweep
	doomed       []*Object
	targets      map[targetKey]*Target
	rejections   map[rejectionKey]*Rejection
	locks        map[history.Ref]*Lock
	installs     map[history.Ref][]*Operator
	// rbacChanged is when a role, a binding or an account last changed or went.
	rbacChanged time.Duration
}

// New returns the world before the first record.
func New() *World {
	return &World{
		Header: history.Header{Timeout: defaultTimeout, Quiet: defaultQuiet},
		byUID:  map[types.UID]*Object{}, byRef: map[history.Ref]*Object{},
		live: Set{}, unready: Set{}, resources: Set{}, pods: Set{}, lost: Set{},
		unanswered: map[history.Ref]attribution{},
		jobs:       map[*Object]uint64{},
		named:      map[string][]*Object{}, users: map[history.Ref]Set{}, templates: map[history.Ref]*Object{},
		crds: map[schema.GroupKind]*crd{}, kinds: map[schema.GroupResource]string{}, events: map[types.UID]Event{},
		attributions: map[types.UID][]attribution{}, sweeps: map[schema.GroupResource]sweep{},
		targets: map[targetKey]*Target{}, rejections: map[rejectionKey]*Rejection{},
		locks: map[history.Ref]*Lock{}, installs: map[history.Ref][]*Operator{},
	}
}

// News is what one record added to the knowledge of the run's own objects.
type News struct {
	// Edit is set if an object changed.
	Edit *Edit
	// Attributed are the edits that are now known to be an operator's. Each edit is
	// attributed at most once, with or after its own news.
	Attributed []*Edit
}

// Observe takes the next record.
func (w *World) Observe(record history.Record) News {
	w.Now = max(w.Now, record.At)
	switch {
	case record.Header != nil:
		w.Header = *record.Header
		w.Header.Timeout = cmp.Or(w.Header.Timeout, defaultTimeout)
		w.Header.Quiet = cmp.Or(w.Header.Quiet, defaultQuiet)
	case record.Change != nil && record.Change.Object != nil:
		return w.observeChange(record.Change)
	case record.Request != nil:
		return News{Attributed: w.observeRequest(record.Request)}
	case record.Operator != nil:
		w.observeOperator(record.Operator)
	case record.Line != nil:
		w.operator(record.Line.Operator).Log.add(w.Now, record.Line.Text)
	case record.Fault != nil:
		w.observeFault(record.Fault)
	case record.Step != nil && record.Step.Phase == history.Began:
		w.Step = *record.Step
	case record.Step != nil && record.Step.Phase == history.Passed && record.Step.Traits.Has(history.Submits):
		w.adopt(record.Step.Objects)
	case record.Mark != nil && record.Mark.Kind == history.Teardown:
		w.TornDown = true
		w.Step = history.Step{Verb: "teardown"}
	}
	return News{}
}

// StepName is what findings call a step.
func StepName(step history.Step) string { return cmp.Or(step.Name, step.Summary, step.Verb) }

// Clock spells a time of the run, such as 01:04.5.
func Clock(at time.Duration) string {
	tenths := at / (100 * time.Millisecond)
	return fmt.Sprintf("%02d:%02d.%d", tenths/600, tenths/10%60, tenths%10)
}

// Span spells a length of time, no finer than a reader needs.
func Span(d time.Duration) string {
	if d >= 10*time.Second {
		return d.Round(time.Second).String()
	}
	return d.Round(100 * time.Millisecond).String()
}

// Set is a set of objects.
type Set map[*Object]struct{}

func (s Set) put(o *Object, member bool) {
	if member {
		s[o] = struct{}{}
	} else {
		delete(s, o)
	}
}

// Sorted lists the set by kind, namespace and name.
func (s Set) Sorted() []*Object {
	return slices.SortedFunc(maps.Keys(s), func(a, b *Object) int {
		return cmp.Or(CompareRefs(a.Ref, b.Ref), cmp.Compare(a.BornVersion, b.BornVersion))
	})
}

// CompareRefs orders by kind, namespace and name.
func CompareRefs(a, b history.Ref) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Group, b.Group))
}

// Find returns the latest object of that name, which may be gone, or nil.
func (w *World) Find(ref history.Ref) *Object { return w.byRef[ref] }

// Get returns the object of that name if it exists now, or nil.
func (w *World) Get(ref history.Ref) *Object {
	if o := w.byRef[ref]; o != nil && !o.Gone {
		return o
	}
	return nil
}

// ByUID returns the object that has or had that UID, or nil.
func (w *World) ByUID(uid types.UID) *Object { return w.byUID[uid] }

// Live is the run's own objects that exist now.
func (w *World) Live() Set { return w.live }

// Unready is the live objects that have a Flaw.
func (w *World) Unready() Set { return w.unready }

// Resources is the live custom resources.
func (w *World) Resources() Set { return w.resources }

// Users is the pods that mount a PVC.
func (w *World) Users(pvc history.Ref) Set { return w.users[pvc] }

// Lost is the workloads and bare pods that ran once, and have since been
// deleted or scaled to nothing.
func (w *World) Lost() Set { return w.lost }
