package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/run/recorder"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// selection is a scenario's selection, resolved on a cluster.
type selection struct {
	mapping *meta.RESTMapping
	client  dynamic.ResourceInterface
	options metav1.ListOptions
	// ref has no name for a selection by kind.
	ref history.Ref
}

func (r *run) resolve(s scenario.Selection) (*selection, error) {
	kind, name, _ := strings.Cut(cmp.Or(s.Object, s.Objects), "/")
	mapping, err := r.kinds.resolve(r.kube, kind)
	if err != nil {
		return nil, err
	}
	var options metav1.ListOptions
	if name != "" {
		options = recorder.Named(name)
	}
	options.LabelSelector = labels.Set(s.Labels).String()
	return &selection{
		mapping: mapping, client: r.kube.Resource(mapping, s.Namespace), options: options,
		ref: history.Ref{
			Group: mapping.Resource.Group, Kind: mapping.GroupVersionKind.Kind,
			Namespace: r.kube.NamespaceOf(mapping, s.Namespace), Name: name,
		},
	}, nil
}

func (s *selection) byNameAlone() bool { return s.ref.Name != "" && s.options.LabelSelector == "" }

func (s *selection) read(ctx context.Context) (*unstructured.UnstructuredList, error) {
	if s.byNameAlone() {
		return recorder.ListOne(ctx, s.client, s.ref.Name)
	}
	return s.client.List(ctx, s.options)
}

// guard shows every state of the selection from its first read on.
func (s *selection) guard(ctx context.Context, handle func(recorder.Update) bool) {
	recorder.Follow(ctx, s.client, s.options, handle)
}

// await starts sooner than guard, and may miss a brief state as it does.
func (s *selection) await(ctx context.Context, handle func(recorder.Update) bool) {
	if s.byNameAlone() {
		recorder.FollowOne(ctx, s.client, s.ref.Name, handle)
	} else {
		s.guard(ctx, handle)
	}
}

// list resolves a selection and reads it once, for a step that writes.
func (r *run) list(ctx context.Context, s scenario.Selection) (selected *selection, items []unstructured.Unstructured, err error) {
	err = kube.Retry(ctx, func() error {
		if selected, err = r.resolve(s); err != nil {
			return err
		}
		list, err := selected.read(ctx)
		if err == nil {
			items = list.Items
		} else if !apierrors.IsNotFound(err) { // its CRD is gone, and so are they
			return err
		}
		return nil
	})
	if err != nil {
		return nil, nil, unreadable(s, err)
	}
	return selected, items, nil
}

func unreadable(s scenario.Selection, err error) *failure {
	reason := "Unreadable"
	if meta.IsNoMatchError(err) {
		reason = "UnknownKind"
	}
	return &failure{reason: reason, message: fmt.Sprintf("%s cannot be read: %v", describeSelection(s), err)}
}

var errNoAnswer = errors.New("the API server has not answered")

// view is what a watch has shown of a selection.
type view struct {
	objects map[string]*unstructured.Unstructured
	// err is set while nothing is known.
	err error
}

func (v *view) update(u recorder.Update) {
	switch v.err = u.Err; {
	case apierrors.IsNotFound(u.Err):
		v.objects, v.err = nil, nil
	case u.Listed != nil:
		v.objects = make(map[string]*unstructured.Unstructured, len(u.Listed.Items))
		for i := range u.Listed.Items {
			v.objects[u.Listed.Items[i].GetName()] = &u.Listed.Items[i]
		}
	case u.Type == watch.Deleted:
		delete(v.objects, u.Object.GetName())
	case u.Object != nil:
		v.objects[u.Object.GetName()] = u.Object
	}
}

// items returns the objects in the order of their names.
func (v *view) items() []*unstructured.Unstructured {
	items := make([]*unstructured.Unstructured, 0, len(v.objects))
	for _, name := range slices.Sorted(maps.Keys(v.objects)) {
		items = append(items, v.objects[name])
	}
	return items
}
