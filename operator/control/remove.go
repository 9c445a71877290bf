package control

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Remove deletes the very object that was read, never a successor of its name.
func (e Env) Remove(ctx context.Context, obj client.Object, options ...client.DeleteOption) error {
	if obj.GetDeletionTimestamp() != nil {
		return nil
	}
	err := e.Client.Delete(ctx, obj, append(options, client.Preconditions{UID: new(obj.GetUID())})...)
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return Wrap("delete", obj, err)
}

// Prune removes owner's children of the list's kind, except for those named.
func (e Env) Prune(ctx context.Context, owner client.Object, list client.ObjectList, keep []string) error {
	if err := e.Client.List(ctx, list, client.InNamespace(owner.GetNamespace())); err != nil {
		return fmt.Errorf("list children of %s: %w", Describe(owner), err)
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		obj := item.(client.Object)
		if !metav1.IsControlledBy(obj, owner) || slices.Contains(keep, obj.GetName()) {
			return nil
		}
		return e.Remove(ctx, obj)
	})
}
