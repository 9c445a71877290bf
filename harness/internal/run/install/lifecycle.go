package install

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/metadata"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// installer is one way to put an operator on a cluster.
type installer struct {
	name   string
	origin cluster.Origin
	chosen func(scenario.Install) bool
	// deploy writes the release and fills it in, without waiting for it to run.
	deploy func(context.Context, *release) error
}

// installers are tried in order, since run may come with manifests.
var installers = []installer{
	{"run", cluster.FromProcess, func(i scenario.Install) bool { return len(i.Run) > 0 }, deployProcess},
	{"helm", cluster.FromPods, func(i scenario.Install) bool { return i.Helm != nil }, deployChart},
	{"olm", cluster.FromPods, func(i scenario.Install) bool { return i.OLM != nil }, deployBundle},
	{"manifests", cluster.FromPods, func(i scenario.Install) bool { return len(i.Manifests) > 0 }, deployManifests},
}

// Install returns once the operator runs, or with a *NotRunningError when ctx ends.
func (s *Set) Install(ctx context.Context, spec scenario.Install) error {
	if problems := validation.IsValidLabelValue(spec.Name); len(problems) > 0 || spec.Name == "" {
		return fmt.Errorf("operator name %q: use 1 to 63 letters, digits, '-', '_' or '.', with a letter or digit at each end", spec.Name)
	}
	o := s.named(spec.Name)
	if o.release.Load() != nil {
		return fmt.Errorf("operator %q is installed already: use upgrade, or another name", spec.Name)
	}
	spec.Namespace = cmp.Or(spec.Namespace, s.env.Kube.Namespace)
	return o.roll(ctx, spec, history.Installing)
}

// Upgrade returns once the new operator runs and the old one is gone. With
// another installer or namespace, the old workloads are deleted first, and the
// new installer takes over the objects that it names.
func (s *Set) Upgrade(ctx context.Context, spec scenario.Install) error {
	o, err := s.installed(spec.Name)
	if err != nil {
		return err
	}
	spec.Namespace = cmp.Or(spec.Namespace, o.release.Load().spec.Namespace)
	return o.roll(ctx, spec, history.Upgrading)
}

// Uninstall removes what the operator's installer would, and returns once that
// and the operator's instances are gone.
func (s *Set) Uninstall(ctx context.Context, name string) error {
	o, err := s.installed(name)
	if err != nil {
		return err
	}
	r := o.release.Load()
	r.record(history.Uninstalling)
	if err := r.remove(ctx); err != nil {
		return fmt.Errorf("uninstall %s: %w", name, err)
	}
	if err := r.retire(ctx); err != nil {
		return fmt.Errorf("uninstall %s: %w", name, err)
	}
	o.release.Store(nil)
	r.record(history.Uninstalled)
	return nil
}

func (o *operator) roll(ctx context.Context, spec scenario.Install, turn history.OperatorEvent) error {
	chosen := slices.IndexFunc(installers, func(i installer) bool { return i.chosen(spec) })
	if chosen < 0 {
		return fmt.Errorf("operator %q needs one of manifests, helm, olm and run", o.name)
	}
	old := o.release.Load()
	r := &release{operator: o, spec: spec, installer: installers[chosen], previous: old, deployed: make(chan struct{})}
	var err error
	if r.route, err = o.routeFrom(ctx, r.installer.origin); err != nil {
		return err
	}
	r.record(turn)
	if r.installer.origin == cluster.FromPods {
		r.followPods()
	}
	// A fault may fire on the new operator's first request, before deploy returns.
	o.release.Store(&release{operator: o, installer: r.installer, deployed: r.deployed})
	err = r.deploy(ctx)
	if err != nil {
		o.release.Store(old)
		close(r.deployed)
		if old == nil {
			r.record(history.Uninstalled)
		} else {
			old.record(history.Installed)
		}
		return fmt.Errorf("operator %q: %w", o.name, err)
	}
	o.release.Store(r)
	close(r.deployed)
	defer r.record(history.Installed)
	return r.comeUp(ctx)
}

func (r *release) deploy(ctx context.Context) (err error) {
	if r.knownCRDs, err = r.set.crdNames(ctx); err != nil {
		return err
	}
	if old := r.previous; old != nil && (old.installer.name != r.installer.name || old.spec.Namespace != r.spec.Namespace) {
		r.previous, r.takeOver = nil, true
		if err := r.set.delete(ctx, old.supervisors); err != nil {
			return err
		}
		if err := r.set.delete(ctx, old.workloads); err != nil {
			return err
		}
		if err := old.retire(ctx); err != nil {
			return err
		}
	}
	err = r.installer.deploy(ctx, r)
	r.inert = r.process == nil && len(r.workloads) == 0
	return err
}

func (r *release) comeUp(ctx context.Context) error {
	if err := r.awaitRunning(ctx); err != nil {
		return err
	}
	if r.commit != nil {
		if err := r.commit(ctx); err != nil {
			return err
		}
	}
	if r.previous != nil && r.process == nil {
		r.expireOrphanedLocks(ctx)
	}
	r.awaitWebhooks(ctx)
	return nil
}

// retire ends a release's process, or waits for the pods of its deleted workloads.
func (r *release) retire(ctx context.Context) error {
	if r.process != nil {
		return r.process.stop(ctx)
	}
	if err := r.awaitPodsGone(ctx, r.workloads); err != nil {
		return err
	}
	r.expireOrphanedLocks(ctx)
	return nil
}

func (s *Set) crdNames(ctx context.Context) (sets.Set[string], error) {
	client, err := metadata.NewForConfig(s.env.Kube.Config)
	if err != nil {
		return nil, err
	}
	var list *metav1.PartialObjectMetadataList
	err = kube.Retry(ctx, func() (err error) {
		list, err = client.Resource(kube.CRDs).List(ctx, metav1.ListOptions{})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("list CRDs: %w", err)
	}
	names := sets.New[string]()
	for _, crd := range list.Items {
		names.Insert(crd.Name)
	}
	return names, nil
}
