package explore

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strings"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/campaign/explore/mutate"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
)

// mostDryRuns bounds the changes to one resource that are tried beforehand. The
// others come last, and a plan finds out if they are refused.
const mostDryRuns = 300

// survey is what the API server and the webhooks let a plan do to a resource. A
// dry run finds that out in milliseconds, where a plan takes seconds.
type survey struct {
	// sample is the resource as its step writes it.
	sample  map[string]any
	changes []mutate.Change
	// longestName is at most the length of a label's value.
	longestName int
}

// costly is a change that others on a shared cluster would feel, or pay for.
var costly = regexp.MustCompile(`=(system-|LoadBalancer|NodePort)`)

func (e *explorer) surveyAll(ctx context.Context, s *subject, admin *rest.Config, namespace string, resources []*resource) error {
	client, err := kube.New(admin, namespace)
	if err != nil {
		return err
	}
	setting := e.setting()
	setting.Namespace = namespace
	bound, err := s.Bind(setting)
	if err != nil {
		return err
	}
	for _, r := range resources {
		step := bound.Steps[r.step]
		documents, err := manifest.Reader{Vars: bound.Vars, Offline: setting.Offline}.Of(*step.Apply, step.Pos)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(documents, func(d manifest.Document) bool {
			return d.Object.GetKind() == r.object.Kind && d.Object.GetName() == r.object.Name
		})
		if i < 0 || step.With != nil {
			r.omit("changes", "its step does not write it as it stands in the file")
			continue
		}
		if r.survey, err = surveyOne(ctx, client, documents[i].Object, e.wants(Spec)); err != nil {
			return fmt.Errorf("finding the changes that %s takes: %w", r.object.Ref, err)
		}
		r.changes = slices.DeleteFunc(r.changes, func(c mutate.Change) bool {
			return e.session.Traits().Shared && (costly.MatchString(c.String()) || costly.MatchString(c.To(c.Other).String()))
		})
	}
	return nil
}

func surveyOne(ctx context.Context, client *kube.Client, sample *unstructured.Unstructured, all bool) (survey, error) {
	mapping, err := client.Mapping(sample.GroupVersionKind())
	if err != nil {
		return survey{}, err
	}
	schema, err := schemaOf(ctx, client, mapping.Resource.GroupResource().String(), mapping.Resource.Version)
	if err != nil {
		return survey{}, err
	}
	resource := client.Resource(mapping, sample.GetNamespace())
	live, err := resource.Get(ctx, sample.GetName(), metav1.GetOptions{})
	if err != nil {
		return survey{}, err
	}
	changes := slices.DeleteFunc(mutate.Of(schema, sample), func(c mutate.Change) bool {
		return !all && !rolls(c) || strings.Contains(fmt.Sprint(c.Value), client.Namespace)
	})
	idle := make([]bool, len(changes))
	var group errgroup.Group
	group.SetLimit(4)
	for i, c := range changes[:min(len(changes), mostDryRuns)] {
		group.Go(func() error {
			idle[i] = !takes(ctx, resource, live, c)
			if c.Other != nil && !idle[i] && !takes(ctx, resource, live, c.To(c.Other)) {
				changes[i].Other = nil
			}
			return context.Cause(ctx)
		})
	}
	found := survey{sample: sample.Object, longestName: longestName(ctx, resource, sample)}
	err = group.Wait()
	for i, c := range changes {
		if !idle[i] {
			found.changes = append(found.changes, c)
		}
	}
	return found, err
}

func schemaOf(ctx context.Context, client *kube.Client, name, version string) (mutate.Schema, error) {
	object, err := client.Dynamic.Resource(kube.CRDs).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return mutate.Schema{}, err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &crd); err != nil {
		return mutate.Schema{}, err
	}
	for _, served := range crd.Spec.Versions {
		if served.Name == version && served.Schema != nil && served.Schema.OpenAPIV3Schema != nil {
			return *served.Schema.OpenAPIV3Schema, nil
		}
	}
	return mutate.Schema{}, nil
}

// takes reports whether a change is accepted, and is not undone by a default.
func takes(ctx context.Context, resource dynamic.ResourceInterface, live *unstructured.Unstructured, c mutate.Change) bool {
	patch, _ := json.Marshal(mutate.Patch(live.Object, c)) // it is made of JSON's types
	options := metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict}
	changed, err := resource.Patch(ctx, live.GetName(), types.JSONPatchType, patch, options)
	return err == nil && (strings.HasPrefix(c.Field(), "metadata.") || !equality.Semantic.DeepEqual(changed.Object["spec"], live.Object["spec"]))
}

func longestName(ctx context.Context, resource dynamic.ResourceInterface, sample *unstructured.Unstructured) int {
	shortest := len(sample.GetName())
	return shortest + sort.Search(validation.LabelValueMaxLength-shortest, func(more int) bool {
		longer := sample.DeepCopy()
		longer.SetName(padded(sample.GetName(), shortest+more+1))
		_, err := resource.Create(ctx, longer, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err != nil
	})
}

func padded(name string, length int) string { return name + strings.Repeat("x", length-len(name)) }
