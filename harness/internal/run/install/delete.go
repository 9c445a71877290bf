package install

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// live returns the cluster's copy of obj and its resource, or nil if it is gone.
func (s *Set) live(ctx context.Context, obj *unstructured.Unstructured) (live *unstructured.Unstructured, resource dynamic.ResourceInterface, err error) {
	err = kube.Retry(ctx, func() error {
		mapping, err := s.env.Kube.Mapping(obj.GroupVersionKind())
		if err != nil {
			return err
		}
		resource = s.env.Kube.Resource(mapping, obj.GetNamespace())
		live, err = resource.Get(ctx, obj.GetName(), metav1.GetOptions{})
		return err
	})
	switch {
	case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
		return nil, resource, nil
	case err != nil:
		return nil, nil, fmt.Errorf("%s: %w", history.RefOf(obj), err)
	}
	return live, resource, nil
}

// delete deletes objects by name, and returns once they are gone.
func (s *Set) delete(ctx context.Context, objects []*unstructured.Unstructured) error {
	var deleted []*unstructured.Unstructured
	for _, obj := range objects {
		live, resource, err := s.live(ctx, obj)
		if err != nil {
			return err
		}
		if live == nil {
			continue
		}
		err = kube.Retry(ctx, func() error {
			return resource.Delete(ctx, obj.GetName(), metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationBackground)})
		})
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("delete %s: %w", history.RefOf(obj), err)
		}
		deleted = append(deleted, live)
	}
	for _, obj := range deleted {
		if err := s.awaitGone(ctx, obj); err != nil {
			return err
		}
	}
	return nil
}

// awaitGone also returns if another object has taken obj's name.
func (s *Set) awaitGone(ctx context.Context, obj *unstructured.Unstructured) error {
	last, resource, err := s.live(ctx, obj)
	if last == nil {
		return err
	}
	err = await(ctx, []source{named(resource, obj.GetName())}, func() (bool, error) {
		live, _, err := s.live(ctx, obj)
		if live == nil {
			return err == nil, err
		}
		last = live
		return live.GetUID() != obj.GetUID(), nil
	})
	switch {
	case err == nil:
		return nil
	case len(last.GetFinalizers()) > 0:
		return fmt.Errorf("%s is held by %s: %w", history.RefOf(obj), strings.Join(last.GetFinalizers(), ", "), err)
	default:
		return fmt.Errorf("%s is not gone: %w", history.RefOf(obj), err)
	}
}
