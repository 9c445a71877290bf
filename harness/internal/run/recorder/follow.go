// Package recorder watches a cluster: one selection for a step, or every kind
// for the history.
package recorder

import (
	"cmp"
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

// reconnect is the pause before a broken list or watch is tried again. The
// reflector's default grows to a minute, and the history would trail by as much.
const reconnect = 100 * time.Millisecond

var errWatchEnded = errors.New("the API server ended the watch")

// Update is news of a selection: all of it, a change to one object, or an error.
type Update struct {
	// Listed replaces all that was known.
	Listed *unstructured.UnstructuredList
	// Object has changed as Type says.
	Object *unstructured.Unstructured
	Type   watch.EventType
	// Err means that nothing is known until the next Listed.
	Err error
}

// Follow calls handle with a consistent list of a selection and then with each
// change, until ctx ends or handle returns false. After an error it lists again.
func Follow(ctx context.Context, from dynamic.ResourceInterface, selection metav1.ListOptions, handle func(Update) bool) {
	(&source{from: from, selection: selection}).follow(ctx, handle)
}

// source is a selection, as a reflector lists and watches it.
type source struct {
	from      dynamic.ResourceInterface
	selection metav1.ListOptions
	// first, if set, stands in for the first list.
	first func(context.Context) (*unstructured.UnstructuredList, error)
}

func (s *source) follow(ctx context.Context, handle func(Update) bool) {
	// An API server that is down is a scenario's doing, not news for the terminal.
	silent := klog.Logger{}
	ctx, stop := context.WithCancel(klog.NewContext(ctx, silent))
	defer stop()
	var tell handler = func(u Update) {
		if ctx.Err() == nil && !handle(u) {
			stop()
		}
	}
	reflector := cache.NewReflectorWithOptions(
		plainLists{&cache.ListWatch{ListWithContextFunc: s.list, WatchFuncWithContext: s.watch}}, &unstructured.Unstructured{}, tell,
		cache.ReflectorOptions{Name: "recorder", TypeDescription: "them", Logger: &silent, Backoff: &wait.Backoff{Duration: reconnect}})
	// Run would only log an error, and whoever follows must know that it sees nothing.
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		tell(Update{Err: cmp.Or(reflector.ListAndWatchWithContext(ctx), errWatchEnded)})
	}, reconnect)
}

func (s *source) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	if first := s.first; first != nil {
		s.first = nil
		return first(ctx)
	}
	options.ResourceVersion = "" // a cached copy could be older than a step's write
	return s.from.List(ctx, s.selecting(options))
}

func (s *source) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	stream, err := s.from.Watch(ctx, s.selecting(options))
	if utilnet.IsConnectionRefused(err) || apierrors.IsTooManyRequests(err) {
		return nil, errors.New(err.Error()) // or the reflector would try again, and tell nobody
	}
	return stream, err
}

func (s *source) selecting(options metav1.ListOptions) metav1.ListOptions {
	options.FieldSelector, options.LabelSelector = s.selection.FieldSelector, s.selection.LabelSelector
	return options
}

// plainLists keeps a reflector from streaming its list, which may come from a cache.
type plainLists struct{ *cache.ListWatch }

func (plainLists) IsWatchListSemanticsUnSupported() bool { return true }

// handler is a reflector's store that keeps nothing, so that no state is skipped.
type handler func(Update)

func (h handler) Add(obj any) error    { return h.changed(watch.Added, obj) }
func (h handler) Update(obj any) error { return h.changed(watch.Modified, obj) }
func (h handler) Delete(obj any) error { return h.changed(watch.Deleted, obj) }
func (h handler) Resync() error        { return nil }

func (h handler) changed(how watch.EventType, obj any) error {
	h(Update{Type: how, Object: obj.(*unstructured.Unstructured)})
	return nil
}

func (h handler) Replace(objects []any, _ string) error {
	list := &unstructured.UnstructuredList{Items: make([]unstructured.Unstructured, len(objects))}
	for i, obj := range objects {
		list.Items[i] = *obj.(*unstructured.Unstructured)
	}
	h(Update{Listed: list})
	return nil
}
