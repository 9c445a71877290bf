package recorder

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/dynamic"
)

// Named selects the object of that name.
func Named(name string) metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()}
}

// ListOne is a consistent list of the named object, at that object's version. It
// asks with a get, since a list can wait 100 ms for the API server's cache.
func ListOne(ctx context.Context, from dynamic.ResourceInterface, name string) (*unstructured.UnstructuredList, error) {
	list := &unstructured.UnstructuredList{}
	obj, err := from.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return list, nil
	}
	if err != nil {
		return nil, err
	}
	list.Items = append(list.Items, *obj)
	list.SetResourceVersion(obj.GetResourceVersion())
	return list, nil
}

// FollowOne is Follow for one object, with a quicker start. An object that is
// absent, or too old to watch from, is read twice, and a state between the two
// reads is missed: it suits a wait for a state, not a guard against one.
func FollowOne(ctx context.Context, from dynamic.ResourceInterface, name string, handle func(Update) bool) {
	get := func(ctx context.Context) (*unstructured.UnstructuredList, error) { return ListOne(ctx, from, name) }
	(&source{from: from, selection: Named(name), first: get}).follow(ctx, handle)
}
