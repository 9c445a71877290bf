package install

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

var (
	csvs         = operatorsv1alpha1.SchemeGroupVersion.WithResource("clusterserviceversions")
	installPlans = operatorsv1alpha1.SchemeGroupVersion.WithResource("installplans")
	// registrations are what OLM makes so that the API server calls an operator.
	registrations = []schema.GroupVersionResource{
		admissionregistrationv1.SchemeGroupVersion.WithResource("validatingwebhookconfigurations"),
		admissionregistrationv1.SchemeGroupVersion.WithResource("mutatingwebhookconfigurations"),
		{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"},
	}
)

// specDigest, on a pod template, tells when OLM has carried a CSV's change to its Deployment.
const specDigest = "seatrial.dev/spec-digest"

// handToOLM gives the cluster's OLM what its resolver would: a CSV and an approved
// InstallPlan. A Subscription would need a catalog, and so a registry to pull it from.
func (r *release) handToOLM(ctx context.Context) error {
	plan, err := r.planInstall()
	if err != nil {
		return err
	}
	objects, err := r.adaptBundle(ctx, plan.objects)
	if err != nil {
		return err
	}
	for _, obj := range objects {
		if err := r.place(obj); err != nil {
			return err
		}
	}
	sortForInstall(objects)
	if err := r.claim(ctx, objects); err != nil {
		return err
	}
	if err := r.ensureOperatorGroup(ctx); err != nil {
		return err
	}
	r.set.emulate("OLM's catalog: Seatrial wrote the CSV and the InstallPlan, and the cluster's OLM carried them out")
	csv, err := r.createCSV(ctx, plan.csv)
	if err != nil {
		return err
	}
	for _, obj := range objects {
		plan.mark(obj, csv)
	}
	if err := r.runInstallPlan(ctx, csv, objects); err != nil {
		return err
	}
	made, err := r.awaitInstalling(ctx, csv)
	if err != nil {
		return err
	}
	if err := r.noteInstalled(ctx, slices.Concat([]*unstructured.Unstructured{csv}, objects, made)); err != nil {
		return err
	}
	r.supervisors = []*unstructured.Unstructured{csv}
	r.commit, r.remove = r.awaitReplaced, r.deleteCSVs
	return nil
}

// createCSV writes the CSV with its deployments instrumented, since OLM undoes any change to those.
func (r *release) createCSV(ctx context.Context, csv *operatorsv1alpha1.ClusterServiceVersion) (*unstructured.Unstructured, error) {
	// The resolver names the CSV that is installed, whichever edge has led from it.
	csv.Spec.Replaces = ""
	if r.previous != nil && r.previous.bundle.csv.Name != csv.Name {
		csv.Spec.Replaces = r.previous.bundle.csv.Name
	}
	csv.ObjectMeta = metav1.ObjectMeta{
		Name: csv.Name, Namespace: r.spec.Namespace, Annotations: csv.Annotations,
		Labels: merged(csv.Labels, managedLabels, map[string]string{kube.OperatorLabel: r.name}),
	}
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(csv)
	if err != nil {
		return nil, err
	}
	delete(object, "status")
	for _, described := range deploymentsOf(object) {
		deployment := &unstructured.Unstructured{Object: map[string]any{"spec": described["spec"]}}
		deployment.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind("Deployment"))
		if err := r.instrument(deployment); err != nil {
			return nil, err
		}
		spec, err := json.Marshal(described["spec"])
		if err != nil {
			return nil, err
		}
		ensure(ensure(podTemplate(deployment), "metadata"), "annotations")[specDigest] = digest(spec)
	}
	return r.set.env.Kube.Replace(ctx, &unstructured.Unstructured{Object: object}, kube.Manager)
}

func deploymentsOf(csv map[string]any) []map[string]any {
	return mapsAt(csv, "spec", "install", "spec", "deployments")
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return fmt.Sprintf("%x", sum[:5])
}

// noteInstalled reads back what OLM has written, and adds the webhooks that it registered.
func (r *release) noteInstalled(ctx context.Context, objects []*unstructured.Unstructured) error {
	for _, obj := range objects {
		live, _, err := r.set.live(ctx, obj)
		if err != nil {
			return err
		}
		if live != nil {
			r.wrote(live)
		}
	}
	for _, resource := range registrations {
		registered, err := r.set.list(ctx, resource, "", ownerLabels(r.bundle.csv.Name, r.spec.Namespace))
		if err != nil {
			return err
		}
		r.objects = append(r.objects, registered...)
	}
	return nil
}

// awaitReplaced returns once OLM has removed the old CSV, which it does when the new operator is ready.
func (r *release) awaitReplaced(ctx context.Context) error {
	if r.previous == nil || r.previous.bundle.csv.Name == r.bundle.csv.Name {
		return nil
	}
	old, next := r.previous.supervisors[0], r.supervisors[0]
	resource := r.set.env.Kube.Dynamic.Resource(csvs).Namespace(r.spec.Namespace)
	err := r.awaitOLM(ctx, old, []source{{resource: resource}}, func() (progress, error) {
		if live, _, err := r.set.live(ctx, old); live == nil {
			return progress{done: err == nil}, err
		}
		status, err := r.set.statusOf(ctx, next)
		if err != nil {
			return progress{}, err
		}
		return heldUp(next, status)
	})
	if err != nil {
		return err
	}
	return r.awaitPodsGone(ctx, r.previous.workloads)
}

// deleteCSVs deletes the operator's CSV, and any that failed to replace it. It
// returns once OLM and the garbage collector have removed what goes with them.
func (r *release) deleteCSVs(ctx context.Context) error {
	ours, err := r.set.list(ctx, csvs, r.spec.Namespace, labels.Set{kube.OperatorLabel: r.name})
	if err != nil {
		return err
	}
	if err := r.set.delete(ctx, ours); err != nil {
		return err
	}
	for _, obj := range r.objects {
		live, _, err := r.set.live(ctx, obj)
		if err == nil && live != nil && r.owns(live) {
			err = r.set.awaitGone(ctx, live)
		}
		if err != nil {
			return err
		}
	}
	return r.dropOperatorGroup(ctx)
}

func (s *Set) list(ctx context.Context, resource schema.GroupVersionResource, namespace string, with labels.Set) ([]*unstructured.Unstructured, error) {
	var found []*unstructured.Unstructured
	err := kube.Retry(ctx, func() error {
		list, err := s.env.Kube.Dynamic.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{LabelSelector: with.String()})
		if err != nil {
			return fmt.Errorf("list %s: %w", resource.GroupResource(), err)
		}
		for i := range list.Items {
			found = append(found, &list.Items[i])
		}
		return nil
	})
	return found, err
}
