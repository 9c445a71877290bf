package existing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// finalizerGrace is how long the cluster's own controllers get to finalize the
// run's objects. What is left then waits for an operator that is gone.
const finalizerGrace = 10 * time.Second

// removeAll deletes all that the run created, and returns once it is gone.
func (l *ledger) removeAll(ctx context.Context) error {
	created := l.close()
	slices.Reverse(created)
	var failures []error
	created = slices.DeleteFunc(created, func(o object) bool {
		err := kube.Retry(ctx, func() error {
			return l.resource(o).Delete(ctx, o.name, metav1.DeleteOptions{
				Preconditions: &metav1.Preconditions{UID: &o.uid}, PropagationPolicy: ptr.To(metav1.DeletePropagationBackground),
			})
		})
		// A conflict is another object of that name, or a namespace that is on its way out.
		if err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
			return false
		}
		failures = append(failures, fmt.Errorf("%s is left behind: %w", o, err))
		return true
	})
	for {
		created = l.awaitGone(ctx, created)
		if len(created) == 0 || ctx.Err() != nil {
			break
		}
		for _, o := range created {
			l.unblock(ctx, o)
		}
	}
	for _, o := range created {
		failures = append(failures, fmt.Errorf("%s is left behind: %w", o, ctx.Err()))
	}
	return errors.Join(failures...)
}

// awaitGone returns what is still there after finalizerGrace.
func (l *ledger) awaitGone(ctx context.Context, objects []object) []object {
	grace, cancel := context.WithTimeout(ctx, finalizerGrace)
	defer cancel()
	return slices.DeleteFunc(objects, func(o object) bool {
		for {
			live, err := l.get(ctx, o)
			if gone := live == nil && err == nil; gone || grace.Err() != nil {
				return gone
			}
			if err != nil || l.awaitChange(grace, o, live.GetResourceVersion()) != nil {
				select {
				case <-grace.Done():
				case <-time.After(time.Second):
				}
			}
		}
	})
}

func (l *ledger) awaitChange(ctx context.Context, o object, version string) error {
	options := metav1.SingleObject(metav1.ObjectMeta{Name: o.name, ResourceVersion: version})
	watcher, err := l.resource(o).Watch(ctx, options)
	if err != nil {
		return err
	}
	defer watcher.Stop()
	if event, open := <-watcher.ResultChan(); !open || event.Type == watch.Error {
		return errors.New("the watch broke")
	}
	return nil
}

// unblock takes the finalizers off o and off what goes with it. An error here
// shows later, as an object that is left behind.
func (l *ledger) unblock(ctx context.Context, o object) {
	live, _ := l.get(ctx, o)
	if live == nil {
		return
	}
	l.dropFinalizers(ctx, o.resource, live)
	switch o.resource {
	case kube.CRDs:
		// Its objects cannot be listed through a conversion webhook that is gone.
		_, _ = l.resource(o).Patch(ctx, o.name, types.MergePatchType, []byte(`{"spec":{"conversion":null}}`), metav1.PatchOptions{})
		stored, _, _ := unstructured.NestedStringSlice(live.Object, "status", "storedVersions")
		for _, version := range stored {
			l.unblockAll(ctx, schema.ParseGroupResource(o.name).WithVersion(version), metav1.NamespaceAll)
		}
	case namespaces:
		lists, _ := l.client.Discovery().ServerPreferredNamespacedResources()
		resources, _ := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "update"}}, lists))
		for resource := range resources {
			l.unblockAll(ctx, resource, o.name)
		}
	}
}

func (l *ledger) unblockAll(ctx context.Context, resource schema.GroupVersionResource, namespace string) {
	list, err := l.resource(object{resource: resource, namespace: namespace}).List(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	for i := range list.Items {
		l.dropFinalizers(ctx, resource, &list.Items[i])
	}
}

// dropFinalizers keeps those of Kubernetes itself, which free disks and load balancers.
func (l *ledger) dropFinalizers(ctx context.Context, resource schema.GroupVersionResource, live *unstructured.Unstructured) {
	all := live.GetFinalizers()
	kept := slices.DeleteFunc(slices.Clone(all), func(finalizer string) bool {
		domain, _, _ := strings.Cut("."+finalizer, "/")
		return !strings.HasSuffix(domain, ".kubernetes.io") && !strings.HasSuffix(domain, ".k8s.io")
	})
	if len(kept) < len(all) && live.GetDeletionTimestamp() != nil {
		live.SetFinalizers(kept)
		_, _ = l.resource(object{resource: resource, namespace: live.GetNamespace()}).Update(ctx, live, metav1.UpdateOptions{})
	}
}
