// Package recorder watches a cluster: one selection for a step, or every kind
// for the history.
package recorder

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
)

// reconnect is the pause before a broken list or watch is tried again. A
// reflector backs off for up to 30 s, and the history would trail by as much.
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
	for {
		err := listAndWatch(ctx, from, selection, handle)
		if err == nil || ctx.Err() != nil || !handle(Update{Err: err}) {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(reconnect):
		}
	}
}

// listAndWatch returns nil only if handle has seen enough.
func listAndWatch(ctx context.Context, from dynamic.ResourceInterface, selection metav1.ListOptions, handle func(Update) bool) error {
	list, err := from.List(ctx, selection)
	if err != nil {
		return err
	}
	if !handle(Update{Listed: list}) {
		return nil
	}
	return watchFrom(ctx, from, selection, list, handle)
}

// watchFrom hands on the changes after a list, and returns as listAndWatch does.
func watchFrom(ctx context.Context, from dynamic.ResourceInterface, selection metav1.ListOptions, list metav1.ListInterface, handle func(Update) bool) error {
	selection.ResourceVersion = list.GetResourceVersion()
	stream, err := from.Watch(ctx, selection)
	if err != nil {
		return err
	}
	defer stream.Stop()
	for event := range stream.ResultChan() {
		obj, ok := event.Object.(*unstructured.Unstructured)
		if event.Type == watch.Error || !ok {
			return apierrors.FromObject(event.Object)
		}
		if !handle(Update{Object: obj, Type: event.Type}) {
			return nil
		}
	}
	return errWatchEnded
}
