package install

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// checkResources returns an error for a CRD that OLM would not replace, because
// a resource in the cluster breaks the bundle's schema.
func (r *release) checkResources(ctx context.Context) error {
	for _, obj := range r.bundle.others {
		if !kube.IsCRD(obj) || !r.knownCRDs.Has(obj.GetName()) {
			continue
		}
		live, _, err := r.set.live(ctx, obj)
		if err == nil && live != nil {
			err = r.set.checkReplacement(ctx, live, obj)
		}
		if err != nil {
			return fmt.Errorf("OLM would not replace %s: %w", history.RefOf(obj), err)
		}
	}
	return nil
}

func (s *Set) checkReplacement(ctx context.Context, live, wanted *unstructured.Unstructured) error {
	old, errOld := decode[apiextensionsv1.CustomResourceDefinition](live.Object)
	next, errNext := decode[apiextensionsv1.CustomResourceDefinition](wanted.Object)
	if err := errors.Join(errOld, errNext); err != nil {
		return err
	}
	// OLM trusts a conversion webhook to make old resources fit.
	if conversion := next.Spec.Conversion; conversion != nil && conversion.Strategy == apiextensionsv1.WebhookConverter {
		return nil
	}
	for _, version := range next.Spec.Versions {
		if !version.Served || version.Schema == nil || !apihelpers.HasServedCRDVersion(old, version.Name) {
			continue
		}
		var resources *unstructured.UnstructuredList
		err := kube.Retry(ctx, func() (err error) {
			resource := schema.GroupVersionResource{Group: next.Spec.Group, Version: version.Name, Resource: next.Spec.Names.Plural}
			resources, err = s.env.Kube.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
			return err
		})
		if err == nil {
			err = checkSchema(version.Schema, resources.Items)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkSchema, like OLM, fills in no defaults and runs no CEL rules.
func checkSchema(rules *apiextensionsv1.CustomResourceValidation, resources []unstructured.Unstructured) error {
	var internal apiextensions.CustomResourceValidation
	if err := apiextensionsv1.Convert_v1_CustomResourceValidation_To_apiextensions_CustomResourceValidation(rules, &internal, nil); err != nil {
		return err
	}
	validator, _, err := validation.NewSchemaValidator(internal.OpenAPIV3Schema)
	if err != nil {
		return err
	}
	for _, resource := range resources {
		if problems := validation.ValidateCustomResource(nil, resource.Object, validator); len(problems) > 0 {
			return fmt.Errorf("its new schema is too strict for %s: %w", history.RefOf(&resource), problems.ToAggregate())
		}
	}
	return nil
}
