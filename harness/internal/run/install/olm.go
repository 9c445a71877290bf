package install

import (
	"context"
	"slices"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

const olmManager = "olm"

// csvDefinition serves ClusterServiceVersions without OLM's schema, whose size
// would cost every run seconds. A bundle's CSV is checked by decoding it.
func csvDefinition() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": kube.CRDs.GroupVersion().String(),
		"kind":       "CustomResourceDefinition",
		"metadata":   map[string]any{"name": "clusterserviceversions." + operatorsv1alpha1.GroupName},
		"spec": map[string]any{
			"group": operatorsv1alpha1.GroupName,
			"scope": "Namespaced",
			"names": map[string]any{
				"kind": operatorsv1alpha1.ClusterServiceVersionKind, "plural": "clusterserviceversions", "shortNames": []any{"csv", "csvs"},
			},
			"versions": []any{map[string]any{
				"name": operatorsv1alpha1.GroupVersion, "served": true, "storage": true,
				"schema": map[string]any{"openAPIV3Schema": map[string]any{"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
			}},
		},
	}}
}

// emulateOLM does what OLM does with a bundle once its InstallPlan is approved.
func (r *release) emulateOLM(ctx context.Context) error {
	if len(r.bundle.csv.Spec.APIServiceDefinitions.Owned) > 0 {
		return &cluster.UnsupportedError{Reason: "a bundle's own APIServices need OLM in the cluster"}
	}
	plan, err := r.planBundle()
	if err != nil {
		return err
	}
	if err := r.prepareOLM(ctx); err != nil {
		return err
	}
	objects, err := r.adaptBundle(ctx, plan.objects)
	if err != nil {
		return err
	}
	csv, err := r.writeCSV(ctx, plan, operatorsv1alpha1.CSVPhaseInstalling)
	if err != nil {
		return err
	}
	r.wrote(csv)
	sortForInstall(objects)
	for _, obj := range objects {
		if err := r.writeOwned(ctx, plan, obj, csv); err != nil {
			return err
		}
	}
	r.remove = func(ctx context.Context) error {
		if err := r.deleteOwned(ctx, nil); err != nil {
			return err
		}
		return r.dropConversions(ctx)
	}
	r.commit = func(ctx context.Context) error {
		if _, err := r.writeCSV(ctx, plan, operatorsv1alpha1.CSVPhaseSucceeded); err != nil || r.previous == nil {
			return err
		}
		if err := r.previous.deleteOwned(ctx, r.objects); err != nil {
			return err
		}
		return r.awaitPodsGone(ctx, r.previous.workloads)
	}
	return nil
}

func (r *release) prepareOLM(ctx context.Context) error {
	if err := r.checkRivals(); err != nil {
		return err
	}
	if err := r.bundle.checkCRDs(r.knownCRDs); err != nil {
		return err
	}
	if err := r.bundle.checkKubeVersion(r.set.env.Kube); err != nil {
		return err
	}
	if err := r.checkResources(ctx); err != nil {
		return err
	}
	r.set.emulate("OLM: Seatrial installed the bundle as OLM would, without a catalog or OLM's controllers")
	if definition := csvDefinition(); !r.knownCRDs.Has(definition.GetName()) {
		_, err := r.set.env.Kube.Apply(ctx, definition)
		return err
	}
	return nil
}

func (r *release) writeCSV(ctx context.Context, plan *bundlePlan, phase operatorsv1alpha1.ClusterServiceVersionPhase) (*unstructured.Unstructured, error) {
	csv := r.bundle.source.DeepCopy()
	csv.SetNamespace(r.spec.Namespace)
	csv.SetAnnotations(plan.annotations)
	csv.Object["status"] = map[string]any{"phase": string(phase)}
	return r.set.env.Kube.Apply(ctx, csv)
}

// writeOwned overwrites what exists, whoever made it.
func (r *release) writeOwned(ctx context.Context, plan *bundlePlan, obj, csv *unstructured.Unstructured) error {
	if err := r.place(obj); err != nil {
		return err
	}
	plan.mark(obj, csv)
	if plan.ships(obj) && isClusterRBAC(obj) {
		// OLM names the CSV on what it takes over, but not in a way that would make it the owner.
		if live, _, err := r.set.live(ctx, obj); err != nil {
			return err
		} else if live != nil {
			obj.SetLabels(merged(obj.GetLabels(), map[string]string{ownerLabel: csv.GetName()}))
		}
	}
	stored, err := r.set.env.Kube.Replace(ctx, obj, olmManager)
	if err != nil {
		return err
	}
	r.wrote(stored)
	return nil
}

// deleteOwned deletes the CSV and all that still names it as its owner, but for
// what a successor keeps.
func (r *release) deleteOwned(ctx context.Context, kept []*unstructured.Unstructured) error {
	var owned []*unstructured.Unstructured
	for _, obj := range slices.Backward(r.objects) {
		if slices.ContainsFunc(kept, func(k *unstructured.Unstructured) bool { return history.RefOf(k) == history.RefOf(obj) }) {
			continue
		}
		live, _, err := r.set.live(ctx, obj)
		if err != nil {
			return err
		}
		if live != nil && r.owns(live) {
			owned = append(owned, live)
		}
	}
	return r.set.delete(ctx, owned)
}
