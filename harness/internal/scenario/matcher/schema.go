package matcher

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/harness/internal/scenario/gotype"
)

// Schema knows which fields of a kind are quantities. A nil Schema knows nothing.
type Schema struct {
	// One of these is set.
	builtIn reflect.Type
	custom  *apiextensionsv1.JSONSchemaProps
}

// FetchSchema returns the schema of a kind. A built-in kind takes no request.
// A custom kind is read from its CRD, since the published OpenAPI document lags
// behind a CRD that is new. A kind that is neither has a nil schema.
func FetchSchema(ctx context.Context, client discovery.DiscoveryInterface, gvk schema.GroupVersionKind) (*Schema, error) {
	if t := gotype.Of(gvk); t != nil {
		return &Schema{builtIn: t}, nil
	}
	crd, err := fetchCRD(ctx, client, gvk)
	if err != nil {
		return nil, fmt.Errorf("schema of %s: %w", gvk.GroupKind(), err)
	}
	for _, version := range crd.Spec.Versions {
		if version.Name == gvk.Version && version.Schema != nil {
			return custom(version.Schema.OpenAPIV3Schema), nil
		}
	}
	return nil, nil
}

// fetchCRD returns an empty CRD for a kind that has none, or whose CRD may not be read.
func fetchCRD(ctx context.Context, client discovery.DiscoveryInterface, gvk schema.GroupVersionKind) (*apiextensionsv1.CustomResourceDefinition, error) {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	served, err := client.ServerResourcesForGroupVersion(gvk.GroupVersion().String())
	if err != nil {
		return nil, err
	}
	for _, r := range served.APIResources {
		if r.Kind != gvk.Kind || strings.Contains(r.Name, "/") {
			continue
		}
		text, err := client.RESTClient().Get().
			AbsPath("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", r.Name+"."+gvk.Group).
			SetHeader("Accept", "application/json").DoRaw(ctx)
		if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
			return crd, nil
		}
		if err != nil {
			return nil, err
		}
		return crd, json.Unmarshal(text, crd)
	}
	return nil, fmt.Errorf("%s does not serve it", gvk.GroupVersion())
}

func custom(props *apiextensionsv1.JSONSchemaProps) *Schema {
	if props == nil {
		return nil
	}
	return &Schema{custom: props}
}

func (s *Schema) isQuantity() bool {
	if s == nil || s.custom == nil {
		return s != nil && s.builtIn == reflect.TypeFor[resource.Quantity]()
	}
	// A CRD has no type for it. Generators write a pattern with the binary suffixes.
	return strings.Contains(s.custom.Pattern, "[KMGTPE]i") || s.custom.Format == "quantity"
}

// isClosed reports whether an object can have no other fields than the schema's keys.
func (s *Schema) isClosed() bool {
	if s == nil || s.custom == nil {
		return s != nil && !gotype.Opaque(s.builtIn)
	}
	return s.custom.AdditionalProperties == nil && !ptr.Deref(s.custom.XPreserveUnknownFields, false)
}

func (s *Schema) field(key string) *Schema {
	switch {
	case s == nil:
	case s.custom != nil:
		if props, ok := s.custom.Properties[key]; ok {
			return custom(&props)
		}
		if s.custom.AdditionalProperties != nil {
			return custom(s.custom.AdditionalProperties.Schema)
		}
	case s.builtIn.Kind() == reflect.Map:
		return &Schema{builtIn: gotype.Bare(s.builtIn.Elem())}
	case s.builtIn.Kind() == reflect.Struct:
		if t := gotype.Fields(s.builtIn)[key]; t != nil {
			return &Schema{builtIn: t}
		}
	}
	return nil
}

func (s *Schema) item() *Schema {
	switch {
	case s == nil:
	case s.custom != nil && s.custom.Items != nil:
		return custom(s.custom.Items.Schema)
	case s.builtIn != nil && s.builtIn.Kind() == reflect.Slice:
		return &Schema{builtIn: gotype.Bare(s.builtIn.Elem())}
	}
	return nil
}

func (s *Schema) keys() []string {
	switch {
	case s == nil:
	case s.custom != nil:
		return slices.Collect(maps.Keys(s.custom.Properties))
	case s.builtIn.Kind() == reflect.Struct:
		return slices.Collect(maps.Keys(gotype.Fields(s.builtIn)))
	}
	return nil
}
