package kube

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
)

// kindGrace is how long a write waits for an unknown kind: an operator that has
// just started may be about to define it.
const kindGrace = 5 * time.Second

// Apply writes obj as kubectl apply would, and returns what the server stored.
// It creates the namespace that obj names, rejects unknown fields, retries
// transient errors until ctx ends, and returns a CRD once it is served.
func (c *Client) Apply(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return c.write(ctx, obj, c.apply)
}

// Replace is Apply that overwrites what exists, labels and owners too, in the
// name of another field manager. Like a controller's write, it drops unknown fields.
func (c *Client) Replace(ctx context.Context, obj *unstructured.Unstructured, manager string) (*unstructured.Unstructured, error) {
	return c.write(ctx, obj, func(ctx context.Context, resource dynamic.ResourceInterface, obj *unstructured.Unstructured) (stored *unstructured.Unstructured, err error) {
		err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
			live, err := resource.Get(ctx, obj.GetName(), metav1.GetOptions{})
			if apierrors.IsNotFound(err) {
				stored, err = resource.Create(ctx, obj, metav1.CreateOptions{FieldManager: manager})
			} else if err == nil {
				obj.SetResourceVersion(live.GetResourceVersion())
				stored, err = resource.Update(ctx, obj, metav1.UpdateOptions{FieldManager: manager})
			}
			return err
		})
		return stored, err
	})
}

// EnsureNamespace creates a namespace unless it exists.
func (c *Client) EnsureNamespace(ctx context.Context, name string) error {
	err := Retry(ctx, func() error {
		namespaces := c.CoreV1().Namespaces()
		_, err := namespaces.Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			_, err = namespaces.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{FieldManager: Manager})
		}
		return err
	})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("namespace %s: %w", name, err)
	}
	return nil
}

type writer func(context.Context, dynamic.ResourceInterface, *unstructured.Unstructured) (*unstructured.Unstructured, error)

func (c *Client) write(ctx context.Context, obj *unstructured.Unstructured, send writer) (*unstructured.Unstructured, error) {
	obj = obj.DeepCopy()
	var stored *unstructured.Unstructured
	began := time.Now()
	again := func(err error) bool {
		return Transient(err) || meta.IsNoMatchError(err) && time.Since(began) < kindGrace
	}
	err := retryIf(ctx, again, func() error {
		mapping, err := c.Mapping(obj.GroupVersionKind())
		if err != nil {
			return err
		}
		obj.SetNamespace(c.NamespaceOf(mapping, obj.GetNamespace()))
		resource := c.Resource(mapping, obj.GetNamespace())
		stored, err = send(ctx, resource, obj)
		if apierrors.IsNotFound(err) && obj.GetNamespace() != "" {
			if err := c.EnsureNamespace(ctx, obj.GetNamespace()); err != nil {
				return err
			}
			stored, err = send(ctx, resource, obj)
		}
		return err
	})
	if err == nil && IsCRD(stored) {
		err = c.awaitServed(ctx, stored.GetName())
	}
	if err != nil {
		return nil, fmt.Errorf("%s/%s: %w", obj.GetKind(), obj.GetName(), err)
	}
	return stored, nil
}

func (c *Client) apply(ctx context.Context, resource dynamic.ResourceInterface, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if obj.GetName() == "" {
		return create(ctx, resource, obj)
	}
	dropNulls(obj.Object)
	body, err := obj.MarshalJSON()
	if err != nil {
		return nil, err
	}
	options := metav1.PatchOptions{FieldManager: Manager, FieldValidation: metav1.FieldValidationStrict, Force: ptr.To(true)}
	stored, err := resource.Patch(ctx, obj.GetName(), types.ApplyPatchType, body, options)
	if err == nil || !strings.Contains(err.Error(), "failed to create typed patch object") {
		return stored, err
	}
	// A CRD is written for many versions, and an old one drops the rules that it lacks.
	if strings.Contains(err.Error(), "field not declared in schema") && !IsCRD(obj) && !c.ValidatesFields() {
		return nil, apierrors.NewBadRequest(err.Error()) // such a server calls it an internal error
	}
	// Server-side apply refuses some things that kubectl accepts, such as a
	// variable that is listed twice, and words a misspelt field less well.
	stored, err = create(ctx, resource, obj)
	if apierrors.IsAlreadyExists(err) {
		options.Force = nil
		return resource.Patch(ctx, obj.GetName(), types.MergePatchType, body, options)
	}
	return stored, err
}

// ValidatesFields is false before Kubernetes 1.25, where any write but a
// server-side apply drops unknown fields without a word.
func (c *Client) ValidatesFields() bool {
	info, err := c.Discovery().ServerVersion()
	if err != nil {
		return false
	}
	server, err := version.ParseGeneric(info.GitVersion)
	return err != nil || server.AtLeast(version.MajorMinor(1, 25))
}

func create(ctx context.Context, resource dynamic.ResourceInterface, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return resource.Create(ctx, obj, metav1.CreateOptions{FieldManager: Manager, FieldValidation: metav1.FieldValidationStrict})
}

// dropNulls makes a null mean "not set", as it does to kubectl.
func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			if field == nil {
				delete(value, key)
			}
			dropNulls(field)
		}
	case []any:
		for _, item := range value {
			dropNulls(item)
		}
	}
}
