package recorder

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

var crds = schema.GroupResource{Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions"}

// othersBudget is how long a run waits for the first list of other people's APIs.
const othersBudget = 10 * time.Second

// mirrors only repeat what another kind shows, or are the API server's own books.
var mirrors = map[schema.GroupResource]bool{
	{Group: "events.k8s.io", Resource: "events"}:                                     true,
	{Group: "networking.k8s.io", Resource: "ipaddresses"}:                            true,
	{Group: "flowcontrol.apiserver.k8s.io", Resource: "flowschemas"}:                 true,
	{Group: "flowcontrol.apiserver.k8s.io", Resource: "prioritylevelconfigurations"}: true,
}

// Observer records every change in a cluster, of kinds that are defined later too.
type Observer struct {
	ctx     context.Context // the life of the watches that CRDs start later
	client  *kube.Client
	history history.Recorder
	// scope is nil unless the cluster is shared.
	scope *scope

	mu    sync.Mutex
	kinds map[schema.GroupResource]*kind
}

// Start records what exists, and then each change until ctx ends. If shared is not
// nil, it records only what belongs to the run.
func Start(ctx context.Context, client *kube.Client, recorder history.Recorder, shared cluster.Shared) (*Observer, error) {
	o := &Observer{ctx: ctx, client: client, history: recorder, kinds: map[schema.GroupResource]*kind{}}
	if shared != nil {
		o.scope = newScope(shared, recorder, client.Namespace)
	}
	resources, err := watchable(client.Discovery())
	if err != nil {
		return nil, err
	}
	var started []*kind
	o.mu.Lock()
	for resource := range resources {
		if !mirrors[resource.GroupResource()] {
			started = append(started, o.follow(resource, history.Existed, nil))
		}
	}
	o.mu.Unlock()
	others, cancel := context.WithTimeout(ctx, othersBudget)
	defer cancel()
	for _, k := range started {
		wait := ctx
		if !k.needed() {
			wait = others
		}
		select {
		case <-k.answered:
		case <-wait.Done():
			if ctx.Err() != nil {
				return nil, fmt.Errorf("listing %s: %w", k.resource.Resource, context.Cause(ctx))
			}
		}
	}
	return o, o.Blind()
}

// Blind returns a *cluster.InconclusiveError if a shared cluster's RBAC hides some kind.
func (o *Observer) Blind() error {
	const mostNamed = 5
	o.mu.Lock()
	defer o.mu.Unlock()
	var names []string
	for resource, k := range o.kinds {
		if err := k.lost.Load(); o.scope != nil && (k.forbidden.Load() || err != nil && apierrors.IsForbidden(*err)) {
			names = append(names, resource.String())
		}
	}
	if len(names) == 0 {
		return nil
	}
	if slices.Sort(names); len(names) > mostNamed {
		names = append(names[:mostNamed], fmt.Sprintf("and %d more", len(names)-mostNamed))
	}
	return &cluster.InconclusiveError{Reason: fmt.Sprintf(
		"the context may not list and watch %s across the cluster, so what an operator does there cannot be seen; grant it those RBAC permissions", strings.Join(names, ", "))}
}

func watchable(client discovery.DiscoveryInterface) (map[schema.GroupVersionResource]struct{}, error) {
	lists, err := client.ServerPreferredResources()
	// An aggregated API that is down must not keep the others from being watched.
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, fmt.Errorf("discovering the cluster's kinds: %w", err)
	}
	return discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "watch"}}, lists))
}

// Behind names the resources whose changes are not reaching the history now.
func (o *Observer) Behind() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	var names []string
	for resource, k := range o.kinds {
		if err := k.lost.Load(); err != nil && k.needed() {
			names = append(names, fmt.Sprintf("%s (%v)", resource, *err))
		}
	}
	slices.Sort(names)
	return names
}

// defined starts, moves or ends the watch of the kind that a CRD defines.
func (o *Observer) defined(change history.ChangeType, crd *unstructured.Unstructured) {
	resource, served := servedBy(crd)
	o.mu.Lock()
	defer o.mu.Unlock()
	old := o.kinds[resource.GroupResource()]
	switch {
	case change == history.Deleted && old != nil:
		old.stop()
		old.replace(nil, history.Added)
		delete(o.kinds, resource.GroupResource())
	case change == history.Deleted, !served, old != nil && old.resource == resource:
	case old != nil:
		old.stop()
		o.follow(resource, old.first, old.known)
	case change == history.Existed:
		o.follow(resource, history.Existed, nil)
	default:
		o.follow(resource, history.Added, nil)
	}
}
