package install

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/run/recorder"
)

// source is the objects of a resource that options select.
type source struct {
	resource dynamic.ResourceInterface
	options  metav1.ListOptions
}

func named(resource dynamic.ResourceInterface, name string) source {
	return source{resource, recorder.Named(name)}
}

// follow calls listed with the objects and then changed with each event, and
// starts over whenever the watch breaks, until ctx ends.
func (s source) follow(ctx context.Context, listed func([]unstructured.Unstructured), changed func(watch.EventType, *unstructured.Unstructured)) {
	recorder.Follow(ctx, s.resource, s.options, func(u recorder.Update) bool {
		switch {
		case apierrors.IsNotFound(u.Err):
			listed(nil) // their CRD is gone
		case u.Listed != nil:
			listed(u.Listed.Items)
		case u.Object != nil:
			changed(u.Type, u.Object)
		}
		return true
	})
}

// await calls done now and after each change of the sources, until it is true.
func await(ctx context.Context, sources []source, done func() (bool, error)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changes := newSignal()
	for first := true; ; first = false {
		var finished bool
		err := kube.Retry(ctx, func() (err error) {
			finished, err = done()
			return err
		})
		if finished || err != nil {
			return err
		}
		if first {
			for _, s := range sources {
				go s.follow(ctx,
					func([]unstructured.Unstructured) { changes.raise() },
					func(watch.EventType, *unstructured.Unstructured) { changes.raise() })
			}
		}
		select {
		case <-changes:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// signal wakes one waiter, however often it was raised meanwhile.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
