// Package activity lays what operators do over the object graph: their requests,
// logs and locks, which change was whose, and the faults. It judges nothing.
package activity

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// What a history without a header is judged by.
const (
	defaultTimeout = 90 * time.Second
	defaultQuiet   = time.Second
)

// World is the state of a run. Only Observe changes it.
type World struct {
	*graph.Graph
	Header history.Header
	// Faults are those that have fired, in order.
	Faults []*Fault
	// Operators are those ever installed, in order.
	Operators []*Operator
	// Experiments are the marks of those that followed the steps.
	Experiments []Experiment
	// TornDown is set from the Teardown mark on.
	TornDown bool
	// Unwatched means that it was made from a snapshot, and knows nothing of the past.
	Unwatched bool

	pods         graph.Set // of operators
	attributions map[types.UID][]attribution
	unanswered   map[history.Ref]attribution // creates that got no reply
	sweeps       map[schema.GroupResource]sweep
	doomed       []*graph.Object
	targets      map[targetKey]*Target
	rejections   map[rejectionKey]*Rejection
	locks        map[history.Ref]*Lock
	failures     map[*graph.Object]*Failure
	stubCalls    map[stubKey]StubCall
	lastStubCall StubCall
	installs     map[history.Ref][]*Operator
	// rbacChanged is when a Role, a binding or a ServiceAccount last changed or went.
	rbacChanged time.Duration
}

// New returns the world before the first record.
func New() *World {
	return &World{
		Graph: graph.New(), Header: history.Header{Timeout: defaultTimeout, Quiet: defaultQuiet}, pods: graph.Set{},
		attributions: map[types.UID][]attribution{}, unanswered: map[history.Ref]attribution{}, sweeps: map[schema.GroupResource]sweep{},
		targets: map[targetKey]*Target{}, rejections: map[rejectionKey]*Rejection{},
		locks: map[history.Ref]*Lock{}, installs: map[history.Ref][]*Operator{},
		failures: map[*graph.Object]*Failure{}, stubCalls: map[stubKey]StubCall{},
	}
}

// News is what one record added to the knowledge of the run's own objects.
type News struct {
	// Edit is set if an object changed.
	Edit *graph.Edit
	// Attributed are the edits that are now known to be an operator's. Each edit is
	// attributed at most once, with or after its own news.
	Attributed []*graph.Edit
	// Line is set for a line of a log.
	Line *Line
}

// Observe takes the next record.
func (w *World) Observe(record history.Record) News {
	w.Now = max(w.Now, record.At)
	switch {
	case record.Header != nil:
		w.Header, w.Namespace = *record.Header, record.Header.Namespace
		w.Header.Timeout = cmp.Or(w.Header.Timeout, defaultTimeout)
		w.Header.Quiet = cmp.Or(w.Header.Quiet, defaultQuiet)
	case record.Change != nil && record.Change.Object != nil:
		return w.observeChange(record.Change)
	case record.Request != nil:
		return News{Attributed: w.observeRequest(record.Request)}
	case record.Operator != nil:
		w.observeOperator(record.Operator)
	case record.Line != nil:
		return News{Line: w.observeLine(record.Line)}
	case record.Fault != nil:
		w.observeFault(record.Fault)
	case record.Step != nil:
		w.observeStep(record.Step)
	case record.Mark != nil:
		w.observeMark(record.Mark)
	}
	return News{}
}

func (w *World) observeChange(change *history.Change) News {
	edit := w.Graph.Observe(change)
	if edit == nil {
		if graph.IsEvent(history.RefOf(change.Object)) {
			w.observeEvent(change)
		}
		if o := w.ByUID(change.Object.GetUID()); o != nil && o.Foreign {
			delete(w.attributions, o.UID)
		}
		return News{}
	}
	switch o := edit.Object; {
	case o.Is("Pod"):
		w.pods.Put(o, !o.Gone && o.Labels[kube.OperatorLabel] != "")
	case o.IsRBAC() && edit.Type != history.Added && !o.Creator.Known():
		w.rbacChanged = w.Now
	}
	w.observeProgress(edit)
	w.forgetConflicts(edit.Object)
	return News{Edit: edit, Attributed: w.attributeNew(edit)}
}
