package existing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// patience is how long a clean-up waits.
type patience struct {
	// deadline bounds it all.
	deadline time.Duration
	// stall is how long nothing may change, unless a pod is still ending.
	stall time.Duration
	// grace is what an operator in pods, which is being deleted too, gets to finalize its objects.
	grace time.Duration
}

var defaultPatience = patience{deadline: 90 * time.Second, stall: 20 * time.Second, grace: 10 * time.Second}

const (
	// poll is the pause between looks at what the run has created, and inspection
	// the one between looks into its namespaces, which take a list of every kind.
	poll       = 250 * time.Millisecond
	inspection = 2 * time.Second
	// namedHolders is the most objects that are named as holding up another.
	namedHolders = 5
	hasFinalizer = " has the finalizer "
)

// removal is one attempt to delete all that is in a ledger.
type removal struct {
	*backend
	*ledger

	journal *journal
	// removable are the finalizers that may be taken off.
	removable sets.Set[string]
	began     time.Time
	// why says what holds up each object, and refused why it was not deleted at all.
	why, refused map[types.UID]string
}

func (b *backend) removal(j *journal, asked []string) *removal {
	return &removal{
		backend: b, ledger: j.ledger, journal: j, removable: sets.New(asked...).Insert(j.ledger.read().Finalizers...),
		began: time.Now(), why: map[types.UID]string{}, refused: map[types.UID]string{},
	}
}

// run returns once all is gone, or with a *cluster.LeftBehindError.
func (r *removal) run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, r.deadline)
	defer cancel()
	for _, o := range slices.Backward(r.read().Created) {
		if err := r.delete(ctx, o); err != nil {
			r.refused[o.UID] = err.Error()
		}
	}
	r.await(ctx)

	var left []string
	for _, o := range r.read().Created {
		left = append(left, fmt.Sprintf("%s: %s", o, cmp.Or(r.refused[o.UID], r.why[o.UID], "it is still being deleted")))
	}
	if len(left) > 0 {
		left[len(left)-1] += fmt.Sprintf(". To finish: seatrial clean --context %s", r.kubeconfig.CurrentContext)
		if slices.ContainsFunc(left, func(why string) bool { return strings.Contains(why, hasFinalizer) }) {
			left[len(left)-1] += " (with --remove-finalizer NAME if its controller is gone for good)"
		}
	}
	left = append(left, r.mentioned(ctx)...)
	if err := r.journal.end(ctx, ended); err != nil && !apierrors.IsForbidden(err) {
		left = append(left, fmt.Sprintf("configmaps/%s in namespace %s: %v", r.journal.name, metav1.NamespaceSystem, err))
	}
	if len(left) == 0 {
		return nil
	}
	return &cluster.LeftBehindError{Objects: left}
}

func (r *removal) delete(ctx context.Context, o object) error {
	if o.Resource == kube.CRDs {
		if err := r.unused(ctx, o); err != nil {
			return err
		}
	}
	// An API that is down must not use up the time of the other objects.
	ctx, cancel := context.WithTimeout(ctx, r.grace)
	defer cancel()
	err := kube.Retry(ctx, func() error {
		return r.resource(o).Delete(ctx, o.Name, metav1.DeleteOptions{
			Preconditions: &metav1.Preconditions{UID: &o.UID}, PropagationPolicy: new(metav1.DeletePropagationBackground),
		})
	})
	// A conflict is another object of that name, or a namespace that is on its way out.
	if err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return fmt.Errorf("it could not be deleted: %w", err)
}

// unused returns an error if a CRD would take somebody else's objects with it.
func (r *removal) unused(ctx context.Context, crd object) error {
	live, err := r.get(ctx, crd)
	if live == nil || live.GetDeletionTimestamp() != nil {
		return err
	}
	resource := definedBy(live)
	list, err := r.resource(object{Resource: resource}).List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("it stays, since others may have objects of its kind: %w", err)
	}
	for _, item := range list.Items {
		if ours, err := r.owns(ctx, resource, &item); err != nil {
			return err
		} else if !ours {
			return errors.New("it stays, since there are objects of its kind that are not the run's")
		}
	}
	return nil
}

// definedBy is a CRD's resource in a version that can be read without its conversion webhook, if there is one.
func definedBy(crd *unstructured.Unstructured) schema.GroupVersionResource {
	resource := schema.ParseGroupResource(crd.GetName()).WithVersion("")
	versions, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
	for _, version := range versions {
		if version, _ := version.(map[string]any); version["served"] == true && (resource.Version == "" || version["storage"] == true) {
			resource.Version, _ = version["name"].(string)
		}
	}
	return resource
}

// await returns when all that was deleted is gone, or there is no more hope of it.
func (r *removal) await(ctx context.Context) {
	inspected, progressed := r.began.Add(-inspection/2), r.began
	announced := false
	for {
		pending := r.pending(ctx)
		maps.DeleteFunc(pending, func(o object, _ *unstructured.Unstructured) bool { return r.refused[o.UID] != "" })
		if len(pending) == 0 {
			return
		}
		if time.Since(inspected) >= inspection {
			hopeless := true
			for o, live := range pending {
				found := r.inspect(ctx, o, live)
				if ctx.Err() != nil {
					return
				}
				if found.why != r.why[o.UID] || found.podsEnding {
					progressed = time.Now()
				}
				r.why[o.UID], hopeless = found.why, hopeless && found.hopeless
			}
			if inspected = time.Now(); hopeless || time.Since(progressed) >= r.stall {
				return
			}
		}
		if !announced && time.Since(r.began) >= r.grace {
			for o := range pending {
				r.log.Info(fmt.Sprintf("waiting up to %s for %s to go: %s", r.deadline, o, cmp.Or(r.why[o.UID], "it is being deleted")))
			}
			announced = true
		}
		if pause(ctx) != nil {
			return
		}
	}
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(poll):
		return nil
	}
}

// pending strikes what is gone from the ledger, and returns the rest: nil for one that cannot be read.
func (r *removal) pending(ctx context.Context) map[object]*unstructured.Unstructured {
	pending, gone := map[object]*unstructured.Unstructured{}, sets.New[object]()
	for _, o := range r.read().Created {
		if live, err := r.get(ctx, o); live != nil || err != nil {
			pending[o] = live
		} else {
			gone.Insert(o)
		}
	}
	if len(gone) > 0 {
		r.edit(func(e *entries) { e.Created = slices.DeleteFunc(e.Created, gone.Has) })
	}
	return pending
}

// holdUp is why an object is still there.
type holdUp struct {
	why string
	// hopeless means that no wait will help, and podsEnding that one surely will.
	hopeless, podsEnding bool
}

// inspect takes the run's own finalizers off an object and off what goes with it, and says what is left.
func (r *removal) inspect(ctx context.Context, o object, live *unstructured.Unstructured) (found holdUp) {
	if live == nil {
		return holdUp{why: "it cannot be read"}
	}
	var holders []string
	if finalizers := r.unblock(ctx, o.Resource, live); len(finalizers) > 0 && o.Resource != kube.CRDs {
		holders = append(holders, "it"+hasFinalizer+strings.Join(finalizers, ", "))
	}
	contents := 0
	for _, within := range r.within(ctx, o, live) {
		list, err := r.resource(within).List(ctx, metav1.ListOptions{})
		if err != nil {
			continue // a namespace's conditions tell of it
		}
		contents += len(list.Items)
		for i, item := range list.Items {
			found.podsEnding = found.podsEnding || item.GetKind() == "Pod" && len(item.GetFinalizers()) == 0
			if finalizers := r.unblock(ctx, within.Resource, &list.Items[i]); len(finalizers) > 0 {
				holder := object{Resource: within.Resource, Name: item.GetName()}
				holders = append(holders, holder.String()+hasFinalizer+strings.Join(finalizers, ", "))
			}
		}
	}
	if slices.Sort(holders); len(holders) > namedHolders {
		holders = append(holders[:namedHolders], fmt.Sprintf("and %d more", len(holders)-namedHolders))
	}
	if failure := discoveryFailure(o, live); failure != "" {
		holders, found.hopeless = append(holders, failure), contents == 0
	}
	found.why = strings.Join(holders, "; ")
	return found
}

// within returns the collections that go with a namespace or a CRD.
func (r *removal) within(ctx context.Context, o object, live *unstructured.Unstructured) []object {
	var collections []object
	switch o.Resource {
	case kube.CRDs:
		if time.Since(r.began) >= r.grace {
			// Its objects cannot be listed through a conversion webhook that is gone.
			_, _ = r.resource(o).Patch(ctx, o.Name, types.MergePatchType, []byte(`{"spec":{"conversion":null}}`), metav1.PatchOptions{})
		}
		collections = append(collections, object{Resource: definedBy(live)})
	case namespaces:
		// An API that is down leaves out only its own kinds.
		lists, _ := discovery.ServerPreferredNamespacedResourcesWithContext(ctx, r.backend.client.Discovery())
		resources, _ := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, lists))
		for resource := range resources {
			collections = append(collections, object{Resource: resource, Namespace: o.Name})
		}
	}
	return collections
}

// discoveryFailure is what the namespace controller says while an APIService is down.
func discoveryFailure(o object, live *unstructured.Unstructured) string {
	var namespace corev1.Namespace
	if o.Resource != namespaces || runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &namespace) != nil {
		return ""
	}
	for _, condition := range namespace.Status.Conditions {
		if condition.Type == corev1.NamespaceDeletionDiscoveryFailure && condition.Status == corev1.ConditionTrue {
			return "it goes once every APIService is back (" + condition.Message + ")"
		}
	}
	return ""
}

// mentioned names what has outlived the run, and is not Seatrial's to delete.
func (r *removal) mentioned(ctx context.Context) (left []string) {
	for _, m := range r.read().Mentioned {
		if r.covers(m.Object) {
			continue
		}
		if live, err := r.get(ctx, m.Object); err != nil || live != nil && live.GetDeletionTimestamp() == nil {
			left = append(left, fmt.Sprintf("%s: %s", m.Object, m.Why))
		}
	}
	return left
}
