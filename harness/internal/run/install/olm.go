package install

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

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

// deployBundle does what OLM does with a bundle once its install plan is approved.
func deployBundle(ctx context.Context, r *release) (err error) {
	if r.bundle, err = readBundle(r.spec.OLM.Bundle, r.set.env.reader()); err != nil {
		return err
	}
	if r.previous != nil {
		if err := r.bundle.follows(r.previous.bundle); err != nil {
			return err
		}
	}
	plan, err := r.planBundle()
	if err != nil {
		return err
	}
	if err := r.prepareOLM(ctx); err != nil {
		return err
	}
	objects, err := r.adapt(ctx, plan.objects)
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
		if err := r.writeOwned(ctx, obj, csv); err != nil {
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
	if r.knownCRDs.Has("subscriptions." + operatorsv1alpha1.GroupName) {
		return &cluster.UnsupportedError{Reason: "this cluster has a real OLM, which takes bundles only as images; apply a Subscription instead"}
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

// writeOwned overwrites what exists, whoever made it. A CRD gets no owner, so
// that it stays; an owner reference cannot leave the CSV's namespace, so the
// labels alone mark what is outside.
func (r *release) writeOwned(ctx context.Context, obj, csv *unstructured.Unstructured) error {
	mapping, err := r.set.env.Kube.Mapping(obj.GroupVersionKind())
	if meta.IsNoMatchError(err) && obj.GroupVersionKind().Group == "console.openshift.io" {
		r.set.emulate(fmt.Sprintf("%s was left out: the cluster has no CRD for it", history.RefOf(obj)))
		return nil
	} else if err != nil {
		return fmt.Errorf("%s: %w", history.RefOf(obj), err)
	}
	obj.SetNamespace(r.set.env.Kube.NamespaceOf(mapping, cmp.Or(obj.GetNamespace(), csv.GetNamespace())))
	obj.SetLabels(merged(obj.GetLabels(), map[string]string{"olm.managed": "true"}))
	if !kube.IsCRD(obj) {
		obj.SetLabels(merged(obj.GetLabels(), r.ownerLabels()))
	}
	if obj.GetNamespace() == csv.GetNamespace() {
		obj.SetOwnerReferences([]metav1.OwnerReference{{
			APIVersion: csv.GetAPIVersion(), Kind: csv.GetKind(), Name: csv.GetName(), UID: csv.GetUID(),
			Controller: ptr.To(false), BlockOwnerDeletion: ptr.To(false),
		}})
	}
	stored, err := r.set.env.Kube.Replace(ctx, obj, olmManager)
	if err != nil {
		return err
	}
	r.wrote(stored)
	return nil
}

func (r *release) ownerLabels() map[string]string {
	return map[string]string{
		"olm.owner":           r.bundle.csv.Name,
		"olm.owner.kind":      operatorsv1alpha1.ClusterServiceVersionKind,
		"olm.owner.namespace": r.spec.Namespace,
	}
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

func (r *release) owns(obj *unstructured.Unstructured) bool {
	labels := obj.GetLabels()
	return obj.GetKind() == operatorsv1alpha1.ClusterServiceVersionKind ||
		labels["olm.owner"] == r.bundle.csv.Name && labels["olm.owner.namespace"] == r.spec.Namespace
}
