package kube

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// CRDs is the resource of CustomResourceDefinitions.
var CRDs = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")

var errNotEstablished = errors.New("not established")

// IsCRD reports whether obj is a CustomResourceDefinition.
func IsCRD(obj *unstructured.Unstructured) bool {
	return obj.GroupVersionKind().GroupKind() == apiextensionsv1.Kind("CustomResourceDefinition")
}

// awaitServed returns once discovery, which cannot be watched, lists every
// version that a CRD serves. It does not wait for one with a placeholder as its
// CA bundle: that is served only after something yet to be applied fills it in.
func (c *Client) awaitServed(ctx context.Context, name string) error {
	pending := func(err error) bool {
		return Transient(err) || meta.IsNoMatchError(err) || errors.Is(err, errNotEstablished)
	}
	return retryIf(ctx, pending, func() error {
		live, err := c.Dynamic.Resource(CRDs).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &crd); err != nil {
			return err
		}
		if names := apihelpers.FindCRDCondition(&crd, apiextensionsv1.NamesAccepted); names != nil && names.Status == apiextensionsv1.ConditionFalse {
			return fmt.Errorf("its names are not accepted: %s", names.Message)
		}
		if established := apihelpers.FindCRDCondition(&crd, apiextensionsv1.Established); established != nil && established.Reason == "InvalidCABundle" {
			return nil
		}
		if !apihelpers.IsCRDConditionTrue(&crd, apiextensionsv1.Established) {
			return errNotEstablished
		}
		for _, version := range crd.Spec.Versions {
			if !version.Served {
				continue
			}
			if _, err := c.Mapping(schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}); err != nil {
				return err
			}
		}
		return nil
	})
}

// Age dates back the establishment of a kind's CRD. For five seconds after it, the
// API server holds up each create of the kind for two, so that its peers learn of
// it. A cluster with one API server has none. If this fails, the create is only slow.
func (c *Client) Age(ctx context.Context, kind schema.GroupVersionKind) {
	mapping, err := c.Mapping(kind)
	if err != nil {
		return
	}
	name := mapping.Resource.GroupResource().String()
	live, err := c.Dynamic.Resource(CRDs).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return
	}
	conditions, _, _ := unstructured.NestedSlice(live.Object, "status", "conditions")
	for i, condition := range conditions {
		fields, _ := condition.(map[string]any)
		since, _ := time.Parse(time.RFC3339, fmt.Sprint(fields["lastTransitionTime"]))
		if fields["type"] == string(apiextensionsv1.Established) && time.Since(since) < 5*time.Second {
			patch := fmt.Appendf(nil, `[{"op": "replace", "path": "/status/conditions/%d/lastTransitionTime", "value": %q}]`, i, time.Now().Add(-time.Minute).UTC().Format(time.RFC3339))
			_, _ = c.Dynamic.Resource(CRDs).Patch(ctx, name, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: Manager}, "status")
		}
	}
}
