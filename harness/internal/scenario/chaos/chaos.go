// Package chaos reads Chaos Mesh manifests and judges them as Chaos Mesh's
// CRDs and webhooks would, without a cluster.
package chaos

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/chaos-mesh/chaos-mesh/api/genericwebhook"
	"github.com/chaos-mesh/chaos-mesh/api/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
	"github.com/seatrial/seatrial/harness/internal/scenario/suggest"
	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// Read returns the one experiment of a chaos fault as its type in
// chaos-mesh/api, defaulted and validated. Without a namespace it gets the
// run's, which is then also where its selectors look. Its name may be empty.
func Read(apply scenario.Apply, pos scenario.Pos, reader manifest.Reader) (client.Object, error) {
	documents, err := reader.Of(apply, pos)
	if err != nil {
		return nil, err
	}
	if len(documents) != 1 {
		return nil, yamltree.Errorf(pos, "a chaos fault is one experiment, and this has %d; use a fault for each", len(documents))
	}
	document := documents[0]
	experiment, err := spawn(document)
	if err != nil {
		return nil, err
	}
	errs := checkEnums(document)
	if errs.Add(pos, document.Decode(experiment)); len(errs) > 0 {
		return nil, errs.Err()
	}
	if namespace, ok := reader.Vars["namespace"].(string); ok && experiment.GetNamespace() == "" {
		experiment.SetNamespace(namespace)
	}
	if defaulter, ok := experiment.(interface {
		Default(context.Context, runtime.Object) error
	}); ok {
		errs.Add(document.Pos, defaulter.Default(context.Background(), experiment))
	}
	for _, problem := range genericwebhook.Validate(experiment) {
		errs.Addf(document.At(writtenAs(problem.Field)...), "%s: %w", document.Object.GetKind(), problem)
	}
	if len(errs) > 0 {
		return nil, errs.Err()
	}
	return experiment, nil
}

func spawn(document manifest.Document) (client.Object, error) {
	if version := document.Object.GetAPIVersion(); version != v1alpha1.SchemeGroupVersion.String() {
		return nil, yamltree.Errorf(document.At("apiVersion"), "a chaos fault has apiVersion %s, not %s", v1alpha1.SchemeGroupVersion, version)
	}
	kinds, kind := v1alpha1.AllKinds(), document.Object.GetKind()
	if kinds[kind] == nil {
		return nil, yamltree.Errorf(document.At("kind"), "%q is not a kind of experiment%s", kind, suggest.Fix(kind, slices.Collect(maps.Keys(kinds))))
	}
	return kinds[kind].SpawnObject(), nil
}

// writtenAs guesses the keys of a field that the webhook names by its Go path,
// which has embedded structs in it that the manifest does not.
func writtenAs(field string) []string {
	last := field[strings.LastIndex(field, ".")+1:]
	if last == "" {
		return []string{"spec"}
	}
	return []string{"spec", strings.ToLower(last[:1]) + last[1:]}
}
