package activity

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// Operator is one install of an operator under test.
type Operator struct {
	Name, Installer string
	Unproxied       bool
	// Phase is the last of its installer's events, and PhaseAt the time of it.
	Phase   history.OperatorEvent
	PhaseAt time.Duration
	// Objects are what its installer wrote last.
	Objects   []history.Ref
	Instances []*Instance
	Log       Log
	Requests  int
	// Waited is the time that its requests have taken, watches aside.
	Waited time.Duration
	// Last is its latest request, watches, locks and Events aside.
	Last *Call
	// Exits are those that no signal caused, since it was last installed.
	Exits Streak
	// Denied is the latest request that it had no permission to make, until the like
	// of it succeeds.
	Denied *Call
	// Faulted is the latest request that a fault failed, until it tries again.
	Faulted *Call
	// LockFaulted is when a fault, or a cluster that stalled, last held up a request for its lock.
	LockFaulted time.Duration

	reads map[schema.GroupResource]bool
	// inert marks an install that runs nothing, such as a chart of CRDs.
	inert bool
}

// Ref names the operator in findings. Its pods' names differ from run to run.
func (op *Operator) Ref() history.Ref { return history.Ref{Kind: "Operator", Name: op.Name} }

// Present reports whether the operator is installed.
func (op *Operator) Present() bool {
	return op.Phase != history.Uninstalling && op.Phase != history.Uninstalled
}

// Running lists the instances that run now.
func (op *Operator) Running() []*Instance {
	var running []*Instance
	for _, instance := range op.Instances {
		if instance.Running() {
			running = append(running, instance)
		}
	}
	return running
}

// StartedSince reports whether any instance has started after that time.
func (op *Operator) StartedSince(then time.Duration) bool {
	return slices.ContainsFunc(op.Instances, func(i *Instance) bool { return i.Started > then })
}

// Instance is a pod or a local process of an operator. It keeps its name when it
// is started again.
type Instance struct {
	graph.Writer
	// Started and Exited are the latest such times.
	Started, Exited time.Duration
	ExitCode        int
	// Watches holds when it last opened a watch on each resource.
	Watches map[schema.GroupResource]time.Duration
	// Polls are its requests other than watches, locks and Events.
	Polls map[PollKey]*Poll
	// Wrote is when it last had a write accepted, locks and Events aside.
	Wrote time.Duration

	starts, exits int
	exitedLast    bool
}

// PollKey is a kind of request.
type PollKey struct {
	Verb string
	schema.GroupResource
}

// Poll counts the requests of one kind.
type Poll struct {
	Count int
	// Last and Previous are when the latest two began.
	Last, Previous time.Duration
}

// Running reports whether the instance runs now.
func (i *Instance) Running() bool { return !i.exitedLast || i.starts > i.exits }

// HasExited reports whether the instance has ever ended.
func (i *Instance) HasExited() bool { return i.exits > 0 }

// Signalled reports whether an exit code is that of SIGKILL or SIGTERM.
func Signalled(code int) bool { return code < 0 || code == 137 || code == 143 }

// Operator returns the operator of that name, or nil.
func (w *World) Operator(name string) *Operator {
	if i := slices.IndexFunc(w.Operators, func(op *Operator) bool { return op.Name == name }); i >= 0 {
		return w.Operators[i]
	}
	return nil
}

func (w *World) operator(name string) *Operator {
	op := w.Operator(name)
	if op == nil {
		op = &Operator{Name: name, reads: map[schema.GroupResource]bool{}}
		w.Operators = append(w.Operators, op)
	}
	return op
}

func (w *World) instance(op *Operator, name string) *Instance {
	for _, instance := range slices.Backward(op.Instances) {
		// A request that names no instance is that of the one that runs.
		if instance.Instance == name || name == "" && instance.Running() {
			return instance
		}
	}
	if i := slices.IndexFunc(op.Instances, func(i *Instance) bool { return i.Instance == "" }); i >= 0 {
		op.Instances[i].Instance = name
		return op.Instances[i]
	}
	instance := &Instance{Writer: graph.Writer{Operator: op.Name, Instance: name}, Started: w.Now, Watches: map[schema.GroupResource]time.Duration{}, Polls: map[PollKey]*Poll{}}
	op.Instances = append(op.Instances, instance)
	return instance
}

func (w *World) observeOperator(record *history.Operator) {
	op := w.operator(record.Name)
	op.Installer, op.Unproxied = cmp.Or(record.Installer, op.Installer), op.Unproxied || record.Unproxied
	switch record.Event {
	case history.Started:
		instance := w.instance(op, record.Instance)
		instance.Started, instance.exitedLast = w.Now, false
		instance.starts++
	case history.Exited:
		instance := w.instance(op, record.Instance)
		instance.Exited, instance.ExitCode, instance.exitedLast = w.Now, record.ExitCode, true
		instance.exits++
		clear(instance.Polls)
		if !record.Stopped && !Signalled(record.ExitCode) {
			op.Exits.Add(w.Now)
		}
	case history.Installed:
		op.Objects, op.Exits = record.Objects, Streak{}
		op.inert = record.Unproxied && op.Installer != "run" && len(op.Instances) == 0 &&
			!slices.ContainsFunc(op.Objects, func(ref history.Ref) bool { return ref.Group == "apps" || ref.Kind == "Pod" })
		op.Unproxied = record.Unproxied && !op.inert
		w.Adopt(record.Objects)
		for _, ref := range record.Objects {
			if ref.Kind != "Namespace" && !slices.Contains(w.installs[ref], op) {
				w.installs[ref] = append(w.installs[ref], op)
			}
		}
		fallthrough
	default:
		op.Phase, op.PhaseAt = record.Event, w.Now
	}
}

// Expected reports whether an operator ought to be running: it is installed,
// and the scenario has not deleted its workloads or scaled them to nothing.
func (w *World) Expected(op *Operator) bool {
	stopped := op.inert
	for _, ref := range op.Objects {
		if ref.Group != "apps" {
			continue
		}
		if o := w.Find(ref); o != nil && o.IsWorkload() {
			if _, lost := w.Lost()[o]; !lost {
				return op.Present()
			}
			stopped = true
		}
	}
	return op.Present() && !stopped
}

// Pods lists the pods of an operator.
func (w *World) Pods(op *Operator) []*graph.Object {
	return slices.DeleteFunc(w.pods.Sorted(), func(pod *graph.Object) bool { return pod.Labels[kube.OperatorLabel] != op.Name })
}

// PermissionsRevoked reports whether an operator is being denied because a fault or a
// later step took away permissions that its own installer gave it.
func (w *World) PermissionsRevoked(op *Operator) bool {
	return op.Denied != nil && (op.Denied.Fault != "" || op.Phase == history.Installed && w.rbacChanged > op.PhaseAt)
}

// Installers lists the operators whose installers have written an object.
func (w *World) Installers(ref history.Ref) []*Operator { return w.installs[ref] }

// Shared lists the objects that more than one installer has written.
func (w *World) Shared() []history.Ref {
	return slices.DeleteFunc(slices.SortedFunc(maps.Keys(w.installs), graph.CompareRefs), func(ref history.Ref) bool { return len(w.installs[ref]) < 2 })
}

// Overlaps reports whether two installs have written an object in common, which
// makes them copies of one operator.
func (op *Operator) Overlaps(other *Operator) bool {
	return slices.ContainsFunc(op.Objects, func(ref history.Ref) bool { return ref.Kind != "Namespace" && slices.Contains(other.Objects, ref) })
}

// ReadsGroup reports whether the operator has read or watched any kind of an API group.
func (op *Operator) ReadsGroup(group string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(op.reads)), func(resource schema.GroupResource) bool { return resource.Group == group })
}

// Reads reports whether the operator has read or watched o's kind.
func (op *Operator) Reads(o *graph.Object) bool {
	return op.reads[schema.GroupResource{Group: o.Group, Resource: o.Resource}]
}

// Abandoned reports whether the operators that could reconcile a custom resource
// have all been removed by the scenario.
func (w *World) Abandoned(resource *graph.Object) bool {
	removed, removedItsOwn, remains := false, false, false
	for _, op := range w.Operators {
		switch serves := op.Reads(resource); {
		case op.inert:
		case w.Expected(op) && serves:
			return false
		case w.Expected(op):
			remains = true
		default:
			removed, removedItsOwn = true, removedItsOwn || serves
		}
	}
	return removedItsOwn || removed && !remains
}
