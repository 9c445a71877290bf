package install

import (
	"context"
	"fmt"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// operator is what outlasts the releases of one name.
type operator struct {
	set  *Set
	name string
	// release is nil while the operator is not installed.
	release atomic.Pointer[release]
	routes  map[cluster.Origin]*Route
	// pods is nil until a release runs in pods.
	pods *podTracker
}

// release is one install or upgrade. It does not change once deployed is closed.
type release struct {
	*operator
	spec      scenario.Install
	installer installer
	route     *Route
	// previous is the release that this one upgrades, by the same installer.
	previous *release
	// takeOver is set when it follows another installer's release instead.
	takeOver  bool
	knownCRDs sets.Set[string]
	deployed  chan struct{}

	// objects are what the installer wrote, and workloads those whose pods are the operator.
	objects, workloads []*unstructured.Unstructured
	// supervisors are objects that would bring the workloads back.
	supervisors []*unstructured.Unstructured
	process     *process
	bundle      *bundle
	// injectedCA is set where cert-manager is emulated.
	injectedCA []byte
	// inert means that it runs nothing.
	inert bool
	// commit, if set, finishes the release once it runs.
	commit func(context.Context) error
	remove func(context.Context) error
}

func (o *operator) Name() string { return o.name }

func (o *operator) Kill(ctx context.Context) ([]history.Ref, error) {
	r, err := o.victim(ctx)
	switch {
	case err != nil:
		return nil, err
	case r.process != nil:
		return nil, r.process.kill(ctx)
	default:
		return r.killPods(ctx)
	}
}

func (o *operator) Freeze(ctx context.Context) (cluster.Undo, error) {
	r, err := o.victim(ctx)
	switch {
	case err != nil:
		return nil, err
	case r.process != nil:
		return r.process.freeze(ctx)
	default:
		return r.freezePods(ctx)
	}
}

func (o *operator) AwaitRunning(ctx context.Context) error {
	r, err := o.current(ctx)
	if err != nil {
		return err
	}
	return r.awaitRunning(ctx)
}

// victim is current that does not wait for pods to be deployed: a hook of the
// release may depend on the very request that a fault is holding.
func (o *operator) victim(ctx context.Context) (*release, error) {
	if r := o.release.Load(); r != nil && r.installer.origin == cluster.FromPods {
		return r, nil
	}
	return o.current(ctx)
}

// current returns the operator's release, after any that is being deployed.
func (o *operator) current(ctx context.Context) (*release, error) {
	for {
		r := o.release.Load()
		if r == nil {
			return nil, fmt.Errorf("operator %q is not installed", o.name)
		}
		select {
		case <-r.deployed:
		case <-ctx.Done():
			return nil, fmt.Errorf("operator %q is still being deployed: %w", o.name, ctx.Err())
		}
		if o.release.Load() == r {
			return r, nil
		}
	}
}

func (o *operator) routeFrom(ctx context.Context, origin cluster.Origin) (*Route, error) {
	route, known := o.routes[origin]
	if known || o.set.env.Route == nil {
		return route, nil
	}
	route, err := o.set.env.Route(ctx, o.name, origin)
	if err != nil {
		return nil, fmt.Errorf("route of operator %q: %w", o.name, err)
	}
	o.routes[origin] = route
	return route, nil
}

func (o *operator) started(instance string) {
	o.set.env.History.Record(history.Record{Operator: &history.Operator{Name: o.name, Event: history.Started, Instance: instance}})
}

func (o *operator) exited(instance string, code int, stopped bool) {
	o.set.env.History.Record(history.Record{Operator: &history.Operator{
		Name: o.name, Event: history.Exited, Instance: instance, ExitCode: code, Stopped: stopped,
	}})
}

func (o *operator) logged(instance, text string) {
	o.set.env.History.Record(history.Record{Line: &history.Line{Operator: o.name, Instance: instance, Text: text}})
}

func (r *release) record(event history.OperatorEvent) {
	turn := &history.Operator{Name: r.name, Event: event, Installer: r.installer.name, Unproxied: r.route == nil || r.inert}
	if event == history.Installed {
		for _, obj := range r.objects {
			turn.Objects = append(turn.Objects, history.RefOf(obj))
		}
	}
	r.set.env.History.Record(history.Record{Operator: turn})
}

func (r *release) awaitRunning(ctx context.Context) error {
	if r.process != nil {
		_, err := r.process.running(ctx)
		return err
	}
	return r.awaitRollout(ctx)
}

// wrote adds an object that is on the cluster now.
func (r *release) wrote(obj *unstructured.Unstructured) {
	r.objects = append(r.objects, obj)
	if r.installer.origin == cluster.FromPods && runsOperator(obj) {
		r.workloads = append(r.workloads, obj)
	}
}
