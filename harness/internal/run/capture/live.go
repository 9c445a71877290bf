// Package capture takes a snapshot of a cluster that no run has recorded: live, or from a dump.
package capture

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/judge/snapshot"
)

const (
	parallel       = 8
	pageSize       = "500"
	requestTimeout = 30 * time.Second
)

// need says how much of a built-in kind is read.
type need int

const (
	// essential kinds can hide a stuck resource.
	essential need = iota + 1
	helpful
	// metadata is all that is asked for.
	metadata
)

// builtIn are the kinds that are read beside the custom ones. Secrets are not among
// them: even their metadata may hold their values, in kubectl's annotation.
var builtIn = map[string]need{
	"pods": essential, "persistentvolumeclaims": essential, "services": essential, "jobs.batch": essential,
	"deployments.apps": essential, "statefulsets.apps": essential, "replicasets.apps": essential, "daemonsets.apps": essential,
	"events": helpful, "nodes": helpful, "storageclasses.storage.k8s.io": helpful,
	"validatingwebhookconfigurations.admissionregistration.k8s.io": helpful, "mutatingwebhookconfigurations.admissionregistration.k8s.io": helpful,
	"roles.rbac.authorization.k8s.io": helpful, "rolebindings.rbac.authorization.k8s.io": helpful,
	"clusterroles.rbac.authorization.k8s.io": helpful, "clusterrolebindings.rbac.authorization.k8s.io": helpful,
	"configmaps": metadata, "serviceaccounts": metadata, "cronjobs.batch": metadata, "namespaces": metadata, crds: metadata,
}

const crds = "customresourcedefinitions.apiextensions.k8s.io"

type resource struct {
	schema.GroupVersionResource
	kind       string
	namespaced bool
}

func (r resource) String() string { return r.GroupResource().String() }

type live struct {
	client   kubernetes.Interface
	snapshot *snapshot.Snapshot
	query    snapshot.Query
}

// Live reads what a query needs, with GET requests alone. What it may not read becomes a gap.
func Live(ctx context.Context, config *rest.Config, query snapshot.Query) (*snapshot.Snapshot, error) {
	l := &live{snapshot: snapshot.New(), query: query}
	config = rest.CopyConfig(config)
	config.QPS, config.Timeout, config.UserAgent, config.WarningHandler = -1, requestTimeout, "seatrial-explain", rest.NoWarnings{}
	clock := &serverClock{}
	config.Wrap(clock.wrap)
	var err error
	if l.client, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	resources, err := l.discover()
	if err != nil {
		return nil, fmt.Errorf("the cluster at %s cannot be read: %w", config.Host, err)
	}
	each(resources, func(r resource) { l.listInScope(ctx, r) })
	if query.Namespace != "" {
		for _, namespace := range l.snapshot.OtherNamespaces() {
			each(resources, func(r resource) {
				if r.namespaced && builtIn[r.String()] != 0 && namespace != query.Namespace && !l.snapshot.Sees(schema.GroupKind{Group: r.Group, Kind: r.kind}, namespace) {
					l.miss("objects of the namespace "+namespace, l.list(ctx, r, namespace), false)
				}
			})
		}
	}
	each(l.snapshot.OperatorContainers(), func(c snapshot.Container) { l.readLog(ctx, c) })
	l.snapshot.Taken = clock.now()
	return l.snapshot, ctx.Err()
}

func each[T any](items []T, do func(T)) {
	var group errgroup.Group
	group.SetLimit(parallel)
	for _, item := range items {
		group.Go(func() error { do(item); return nil })
	}
	_ = group.Wait() // none fails
}

// discover returns the resources to read, each in its preferred version.
func (l *live) discover() (wanted []resource, err error) {
	groups, lists, err := l.client.Discovery().ServerGroupsAndResources()
	if failed, partly := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); partly {
		for version, cause := range failed.Groups {
			l.miss(version.String(), cause, snapshot.IsCustom(version.Group))
		}
	} else if err != nil {
		return nil, err
	}
	preferred := func(list *metav1.APIResourceList) bool {
		return slices.ContainsFunc(groups, func(group *metav1.APIGroup) bool { return group.PreferredVersion.GroupVersion == list.GroupVersion })
	}
	seen := map[string]bool{}
	for _, first := range []bool{true, false} {
		for _, list := range lists {
			version, _ := schema.ParseGroupVersion(list.GroupVersion) // the server has checked it
			for _, served := range list.APIResources {
				r := resource{version.WithResource(served.Name), served.Kind, served.Namespaced}
				if preferred(list) != first || seen[r.String()] || strings.Contains(served.Name, "/") || !slices.Contains(served.Verbs, "list") {
					continue
				}
				seen[r.String()] = true
				l.snapshot.Define(snapshot.Kind{
					GroupKind: schema.GroupKind{Group: r.Group, Kind: r.kind}, Spellings: append([]string{served.Name}, served.ShortNames...),
					HasStatus: slices.ContainsFunc(list.APIResources, func(other metav1.APIResource) bool { return other.Name == served.Name+"/status" }),
				})
				// A CRD's resources can be watched. Those that an aggregated API makes up mostly cannot, and some hold credentials.
				if builtIn[r.String()] != 0 || snapshot.IsCustom(r.Group) && slices.Contains(served.Verbs, "watch") && !servedByOpenShift.MatchString(r.Group) {
					wanted = append(wanted, r)
				}
			}
		}
	}
	return wanted, nil
}

var servedByOpenShift = regexp.MustCompile(`^(oauth|user|image|build|template|project|authorization)\.openshift\.io$`)

func (l *live) listInScope(ctx context.Context, r resource) {
	namespace := ""
	if r.namespaced {
		namespace = l.query.Namespace
	}
	// The operator may run anywhere.
	if name := r.String(); namespace != "" && (name == "deployments.apps" || name == "statefulsets.apps") {
		err := l.list(ctx, r, "")
		if err == nil {
			return
		}
		l.miss("operators in other namespaces", err, false)
	}
	hides := builtIn[r.String()] == essential
	if kind := (schema.GroupKind{Group: r.Group, Kind: r.kind}); builtIn[r.String()] == 0 {
		hides = l.query.Kind != "" && l.snapshot.Spells(l.query.Kind, kind) || l.query.Kind == "" && (r.namespaced || l.query.Namespace == "")
	}
	l.miss(r.String(), l.list(ctx, r, namespace), hides)
}

func (l *live) miss(what string, err error, hides bool) {
	switch {
	case apierrors.IsForbidden(err):
		l.snapshot.Miss(snapshot.Gap{What: what, Why: "not allowed", Hides: hides})
	case err != nil:
		l.snapshot.Miss(snapshot.Gap{What: what, Why: err.Error(), Hides: hides})
	}
}

// list reads page by page, so that only what the snapshot keeps adds up.
func (l *live) list(ctx context.Context, r resource, namespace string) error {
	where := path.Join("/apis", r.Group, r.Version)
	if r.Group == "" {
		where = "/api/v1"
	}
	accept := "application/json"
	if builtIn[r.String()] == metadata {
		accept += ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
	}
	for next := ""; ; {
		var page struct {
			Metadata metav1.ListMeta  `json:"metadata"`
			Items    []map[string]any `json:"items"`
		}
		result := l.client.Discovery().RESTClient().Get().AbsPath(where).NamespaceIfScoped(namespace, namespace != "").Resource(r.Resource).
			Param("limit", pageSize).Param("continue", next).SetHeader("Accept", accept).Do(ctx)
		text, _ := result.Raw()
		if err := result.Error(); err != nil {
			return err
		}
		if err := utiljson.Unmarshal(text, &page); err != nil {
			return err
		}
		for _, item := range page.Items {
			item["apiVersion"], item["kind"] = r.GroupVersion().String(), r.kind
			l.snapshot.Add(item)
		}
		if next = page.Metadata.Continue; next == "" {
			l.snapshot.Listed(schema.GroupKind{Group: r.Group, Kind: r.kind}, namespace)
			return nil
		}
	}
}

func (l *live) readLog(ctx context.Context, c snapshot.Container) {
	for _, previous := range []bool{true, false} {
		if previous && !c.Restarted {
			continue
		}
		options := &corev1.PodLogOptions{Container: c.Name, Previous: previous, Timestamps: true, TailLines: new(int64(keptLines))}
		stream, err := l.client.CoreV1().Pods(c.Namespace).GetLogs(c.Pod, options).Stream(ctx)
		if err == nil {
			var lines []snapshot.Line
			lines, err = readLog(stream)
			l.snapshot.Log(c.Namespace, c.Pod, lines)
			_ = stream.Close()
		}
		if !previous { // the earlier one may have been cleaned up
			l.miss("the log of Pod/"+c.Pod, err, false)
		}
	}
}

// serverClock goes by the API server's Date, since this machine's clock may differ from the cluster's.
type serverClock struct{ ahead atomic.Int64 }

func (c *serverClock) now() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) }

func (c *serverClock) wrap(next http.RoundTripper) http.RoundTripper { return dated{next, c} }

type dated struct {
	http.RoundTripper
	clock *serverClock
}

func (d dated) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := d.RoundTripper.RoundTrip(request)
	if err == nil {
		if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
			d.clock.ahead.Store(int64(time.Until(date)))
		}
	}
	return response, err
}
