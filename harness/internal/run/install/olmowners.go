package install

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

const ownerLabel = "olm.owner"

// managedLabels are on all that OLM writes. Its caches hold nothing else.
var managedLabels = map[string]string{"olm.managed": "true"}

// ownerLabels stand in for an owner reference, which cannot leave the CSV's namespace.
func ownerLabels(csv, namespace string) labels.Set {
	return labels.Set{ownerLabel: csv, ownerLabel + ".kind": operatorsv1alpha1.ClusterServiceVersionKind, ownerLabel + ".namespace": namespace}
}

func ownedBy(csv *unstructured.Unstructured) []metav1.OwnerReference {
	return []metav1.OwnerReference{{
		APIVersion: csv.GetAPIVersion(), Kind: csv.GetKind(), Name: csv.GetName(), UID: csv.GetUID(),
		Controller: new(false), BlockOwnerDeletion: new(false),
	}}
}

// mark gives an object that has its namespace the labels and the owner that OLM does.
// The CRDs and the RBAC objects that a bundle ships get no owner, and so outlive it.
func (p *bundlePlan) mark(obj, csv *unstructured.Unstructured) {
	obj.SetLabels(merged(obj.GetLabels(), managedLabels))
	shipped := p.ships(obj)
	idleAccount := obj.GetKind() == rbacv1.ServiceAccountKind && !slices.Contains(p.accounts, obj.GetName())
	if shipped && (kube.IsCRD(obj) || obj.GroupVersionKind().Group == rbacv1.GroupName || idleAccount) {
		return
	}
	if obj.GetNamespace() == csv.GetNamespace() {
		obj.SetOwnerReferences(ownedBy(csv))
	}
	if !shipped || obj.GetNamespace() == "" {
		obj.SetLabels(merged(obj.GetLabels(), ownerLabels(csv.GetName(), csv.GetNamespace())))
	}
}

// owns reports whether obj goes when the release's CSV does. Of what only has the
// labels, OLM removes no more than RBAC objects and webhook configurations.
func (r *release) owns(obj *unstructured.Unstructured) bool {
	name, group := r.bundle.csv.Name, obj.GroupVersionKind().Group
	isCSV := func(owner metav1.OwnerReference) bool {
		return owner.Kind == operatorsv1alpha1.ClusterServiceVersionKind && owner.Name == name
	}
	if obj.GetKind() == operatorsv1alpha1.ClusterServiceVersionKind {
		return true
	}
	if owners := obj.GetOwnerReferences(); len(owners) > 0 {
		return len(owners) == 1 && isCSV(owners[0])
	}
	return (group == rbacv1.GroupName || group == admissionregistrationv1.GroupName) &&
		ownerLabels(name, r.spec.Namespace).AsSelector().Matches(labels.Set(obj.GetLabels()))
}

func isClusterRBAC(obj *unstructured.Unstructured) bool {
	return obj.GroupVersionKind().Group == rbacv1.GroupName && obj.GetNamespace() == ""
}

// place gives an object the install's namespace, or none if its kind has none.
func (r *release) place(obj *unstructured.Unstructured) error {
	mapping, err := r.set.env.Kube.Mapping(obj.GroupVersionKind())
	if err != nil {
		return fmt.Errorf("%s: %w", history.RefOf(obj), err)
	}
	obj.SetNamespace(r.set.env.Kube.NamespaceOf(mapping, cmp.Or(obj.GetNamespace(), r.spec.Namespace)))
	return nil
}

// adaptBundle is adapt that also leaves out what only OpenShift's console reads.
func (r *release) adaptBundle(ctx context.Context, objects []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	var kept []*unstructured.Unstructured
	for _, obj := range objects {
		if kind := obj.GroupVersionKind().GroupKind(); kind.Group == "console.openshift.io" {
			if absent, err := r.set.lacks(ctx, kind, nil); err != nil {
				return nil, err
			} else if absent {
				r.set.emulate(fmt.Sprintf("%s was left out: the cluster has no CRD for it", history.RefOf(obj)))
				continue
			}
		}
		kept = append(kept, obj)
	}
	return r.adapt(ctx, kept)
}
