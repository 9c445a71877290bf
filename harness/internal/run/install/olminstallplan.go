package install

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// catalogName is the source that the steps name. OLM wants one, and does not look it up.
const catalogName = "seatrial"

// unpackedBundle is what a step has in place of a manifest that lies in a ConfigMap.
type unpackedBundle struct {
	Kind             string `json:"kind"`
	Name             string `json:"name"`
	Namespace        string `json:"namespace"`
	Catalog          string `json:"catalogSourceName"`
	CatalogNamespace string `json:"catalogSourceNamespace"`
}

// runInstallPlan returns once OLM has written the objects.
func (r *release) runInstallPlan(ctx context.Context, csv *unstructured.Unstructured, objects []*unstructured.Unstructured) error {
	if len(objects) == 0 {
		return nil // OLM passes over a plan with no steps
	}
	crds, err := packCRDs(csv, objects)
	if err != nil {
		return err
	}
	steps, err := stepsFor(csv, objects, crds.GetName())
	if err != nil {
		return err
	}
	if _, err := r.set.env.Kube.Replace(ctx, crds, kube.Manager); err != nil {
		return err
	}
	plan, err := r.createInstallPlan(ctx, csv, steps)
	if err != nil {
		return err
	}
	resource := r.set.env.Kube.Dynamic.Resource(installPlans).Namespace(plan.GetNamespace())
	return r.awaitOLM(ctx, plan, []source{named(resource, plan.GetName())}, func() (progress, error) {
		live, err := resource.Get(ctx, plan.GetName(), metav1.GetOptions{})
		if err != nil {
			return progress{}, err
		}
		message := text(live.Object, "status", "message")
		obstacle := fmt.Sprintf("OLM cannot carry out %s: %s", history.RefOf(plan), message)
		switch phase := operatorsv1alpha1.InstallPlanPhase(text(live.Object, "status", "phase")); {
		case phase == operatorsv1alpha1.InstallPlanPhaseFailed:
			return progress{}, errors.New(obstacle)
		case phase == operatorsv1alpha1.InstallPlanPhaseComplete || message == "":
			return progress{done: phase == operatorsv1alpha1.InstallPlanPhaseComplete}, nil
		}
		return progress{obstacle: obstacle}, nil
	})
}

func (r *release) createInstallPlan(ctx context.Context, csv *unstructured.Unstructured, steps []*operatorsv1alpha1.Step) (*unstructured.Unstructured, error) {
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&operatorsv1alpha1.InstallPlan{
		TypeMeta:   metav1.TypeMeta{APIVersion: installPlans.GroupVersion().String(), Kind: operatorsv1alpha1.InstallPlanKind},
		ObjectMeta: metav1.ObjectMeta{Name: csv.GetName(), Namespace: csv.GetNamespace(), OwnerReferences: ownedBy(csv)},
		Spec: operatorsv1alpha1.InstallPlanSpec{
			ClusterServiceVersionNames: []string{csv.GetName()}, Approval: operatorsv1alpha1.ApprovalAutomatic, Approved: true,
		},
	})
	if err != nil {
		return nil, err
	}
	delete(object, "status")
	plan := &unstructured.Unstructured{Object: object}
	// OLM never goes back to a plan that has ended.
	if err := r.set.delete(ctx, []*unstructured.Unstructured{plan}); err != nil {
		return nil, err
	}
	if plan, err = r.set.env.Kube.Replace(ctx, plan, kube.Manager); err != nil {
		return nil, err
	}
	patch, err := json.Marshal(map[string]operatorsv1alpha1.InstallPlanStatus{
		"status": {Phase: operatorsv1alpha1.InstallPlanPhaseInstalling, CatalogSources: []string{catalogName}, Plan: steps},
	})
	if err != nil {
		return nil, err
	}
	return plan, kube.Retry(ctx, func() error {
		_, err := r.set.env.Kube.Dynamic.Resource(installPlans).Namespace(plan.GetNamespace()).
			Patch(ctx, plan.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: kube.Manager}, "status")
		return err
	})
}

// stepsFor lists the objects, with the CRDs by the name of the ConfigMap that holds them.
func stepsFor(csv *unstructured.Unstructured, objects []*unstructured.Unstructured, configMap string) ([]*operatorsv1alpha1.Step, error) {
	var steps []*operatorsv1alpha1.Step
	for _, obj := range objects {
		manifest, err := obj.MarshalJSON()
		if kube.IsCRD(obj) {
			manifest, err = json.Marshal(unpackedBundle{"ConfigMap", configMap, csv.GetNamespace(), catalogName, csv.GetNamespace()})
		}
		if err != nil {
			return nil, err
		}
		gvk := obj.GroupVersionKind()
		if gvk.Kind == "Secret" {
			gvk.Kind = "BundleSecret" // a plain Secret is a pull secret, which OLM copies from its own namespace
		}
		steps = append(steps, &operatorsv1alpha1.Step{
			Resolving: csv.GetName(), Status: operatorsv1alpha1.StepStatusUnknown,
			Resource: operatorsv1alpha1.StepResource{
				CatalogSource: catalogName, CatalogSourceNamespace: csv.GetNamespace(),
				Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind, Name: obj.GetName(), Manifest: string(manifest),
			},
		})
	}
	return steps, nil
}

// packCRDs compresses the CRDs into a ConfigMap as OLM's unpack Job does, since
// together they may be larger than an InstallPlan can be.
func packCRDs(csv *unstructured.Unstructured, objects []*unstructured.Unstructured) (*unstructured.Unstructured, error) {
	// OLM wants a CSV there. The real one may hold credentials, which no redaction would find once compressed.
	packed := []*unstructured.Unstructured{{Object: map[string]any{
		"apiVersion": csv.GetAPIVersion(), "kind": csv.GetKind(), "metadata": map[string]any{"name": csv.GetName()},
		"spec": map[string]any{"install": map[string]any{"strategy": operatorsv1alpha1.InstallStrategyNameDeployment}},
	}}}
	for _, obj := range objects {
		if kube.IsCRD(obj) {
			packed = append(packed, obj)
		}
	}
	files, all := map[string][]byte{}, []byte(nil)
	for i, obj := range packed {
		var compressed bytes.Buffer
		writer := gzip.NewWriter(&compressed)
		if err := errors.Join(json.NewEncoder(writer).Encode(obj.Object), writer.Close()); err != nil {
			return nil, err
		}
		files[fmt.Sprintf("%d.json", i)] = base64.StdEncoding.AppendEncode(nil, compressed.Bytes())
		all = append(all, compressed.Bytes()...)
	}
	return encode(&corev1.ConfigMap{BinaryData: files, ObjectMeta: metav1.ObjectMeta{
		Name: "bundle-" + digest(all), Namespace: csv.GetNamespace(), OwnerReferences: ownedBy(csv),
		Labels: managedLabels, Annotations: map[string]string{"olm.contentEncoding": "gzip+base64"},
	}})
}
