package crd

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
	"github.com/seatrial/seatrial/harness/internal/scenario/suggest"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// Version is one served version of a custom kind.
type Version struct {
	apiextensionsv1.CustomResourceDefinitionVersion
	Namespaced bool
	// Mutated and Validated say whether such an admission webhook sees the kind.
	Mutated, Validated bool

	// schema is nil if the API server would not accept the CRD.
	schema    *structural.Structural
	validator validation.SchemaValidator
	rules     func() *cel.Validator
}

func compile(crd *apiextensionsv1.CustomResourceDefinition, version apiextensionsv1.CustomResourceDefinitionVersion) *Version {
	v := &Version{CustomResourceDefinitionVersion: version, Namespaced: crd.Spec.Scope != apiextensionsv1.ClusterScoped}
	if version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
		return v
	}
	var props apiextensions.JSONSchemaProps
	err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &props, nil)
	if err == nil {
		v.validator, _, err = validation.NewSchemaValidator(&props)
	}
	if err == nil {
		v.schema, _ = structural.NewStructural(&props)
	}
	v.rules = sync.OnceValue(func() *cel.Validator { return cel.NewValidator(v.schema, true, celconfig.PerCallLimit) })
	return v
}

// Spec returns the schemas of the fields directly in spec.
func (v *Version) Spec() map[string]apiextensionsv1.JSONSchemaProps {
	if v.Schema == nil || v.Schema.OpenAPIV3Schema == nil {
		return nil
	}
	return v.Schema.OpenAPIV3Schema.Properties["spec"].Properties
}

// Check names each reason for which the API server would refuse a resource, as
// a new one or in place of old. It shows no value, which may be a secret.
//
// A mutating webhook runs before validation and may fill in anything, so for its
// kinds only the names and types of fields are checked.
func (v *Version) Check(document manifest.Document, old *unstructured.Unstructured) error {
	return v.check(document, old, v.Mutated)
}

// CheckFields checks only the names and types of fields, for a resource of
// which the cluster may hold more than the document does.
func (v *Version) CheckFields(document manifest.Document) error { return v.check(document, nil, true) }

func (v *Version) check(document manifest.Document, old *unstructured.Unstructured, partial bool) error {
	if v.schema == nil {
		return nil
	}
	var errs yamltree.Errors
	name := document.Object.GetKind() + "/" + document.Object.GetName()
	object, unknown := v.decode(document.Object)
	for _, path := range unknown {
		keys := split(path)
		errs.Addf(document.At(keys...), "unknown field %q in %s%s", path, name, suggest.Fix(keys[len(keys)-1], v.fieldsAt(keys[:len(keys)-1])))
	}
	problems := validation.ValidateCustomResource(nil, object, v.validator)
	problems = append(problems, listtype.ValidateListSetsAndMaps(nil, v.schema, object)...)
	if len(problems)+len(unknown) == 0 && !partial {
		var before any // a nil map would count as an old object
		if old != nil {
			before, _ = v.decode(old)
		}
		problems, _ = v.rules().Validate(context.Background(), nil, v.schema, object, before, celconfig.RuntimeCELCostBudget)
	}
	for _, problem := range problems {
		if !partial || problem.Type == field.ErrorTypeTypeInvalid {
			errs.Addf(document.At(split(problem.Field)...), "%s", describe(problem, name))
		}
	}
	return errs.Err()
}

// decode returns a copy of an object as validation sees it, and its unknown fields.
func (v *Version) decode(resource *unstructured.Unstructured) (object map[string]any, unknown []string) {
	text, _ := json.Marshal(resource.Object) // it came from YAML
	_ = json.Unmarshal(text, &object)
	unknown = pruning.PruneWithOptions(object, v.schema, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	defaulting.PruneNonNullableNullsWithoutDefaults(object, v.schema)
	defaulting.Default(object, v.schema)
	if v.Subresources != nil && v.Subresources.Status != nil {
		delete(object, "status")
	}
	if resource.GetName() == "" {
		_ = unstructured.SetNestedField(object, resource.GetGenerateName()+"xxxxx", "metadata", "name")
	}
	return object, unknown
}

func (v *Version) fieldsAt(path []string) []string {
	at := v.schema
	for _, key := range path {
		switch child, named := at.Properties[key]; {
		case named:
			at = &child
		case at.Items != nil:
			at = at.Items
		case at.AdditionalProperties != nil && at.AdditionalProperties.Structural != nil:
			at = at.AdditionalProperties.Structural
		default:
			return nil
		}
	}
	return slices.Collect(maps.Keys(at.Properties))
}

func split(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(".[]", r) })
}

func describe(problem *field.Error, object string) string {
	subject := problem.Field + " in " + object
	if problem.Field == "<nil>" || problem.Field == "" {
		subject = object
	}
	switch _, rule, fromSchema := strings.Cut(problem.Detail, " in body "); {
	case problem.Type == field.ErrorTypeRequired && problem.Detail == "":
		return object + " lacks " + problem.Field + ", which its CRD requires"
	case fromSchema:
		rule, _, _ = strings.Cut(rule, `: "`)
		return subject + " " + rule
	case problem.Detail == "":
		return subject + ": " + strings.ToLower(problem.Type.String())
	}
	return subject + " is refused by its CRD: " + problem.Detail
}
