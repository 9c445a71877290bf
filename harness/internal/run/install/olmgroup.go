package install

import (
	"context"
	"fmt"
	"slices"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

var operatorGroups = schema.GroupVersionResource{Group: operatorsv1alpha1.GroupName, Version: "v1", Resource: "operatorgroups"}

// ownGroup is the OperatorGroup for a namespace that has none.
func (r *release) ownGroup() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": operatorGroups.GroupVersion().String(), "kind": "OperatorGroup",
		"metadata": map[string]any{"name": "seatrial", "namespace": r.spec.Namespace},
	}}
}

// ensureOperatorGroup returns once OLM knows the group of the install's namespace.
// It gives up on an InstallPlan that comes too long before that.
func (r *release) ensureOperatorGroup(ctx context.Context) error {
	groups, err := r.set.list(ctx, operatorGroups, r.spec.Namespace, nil)
	if err != nil {
		return err
	}
	group := r.ownGroup()
	switch len(groups) {
	case 0:
		err = r.createOperatorGroup(ctx, group)
	case 1:
		group = groups[0]
	default:
		err = fmt.Errorf("namespace %s has %d OperatorGroups, and OLM allows one", r.spec.Namespace, len(groups))
	}
	if err != nil {
		return err
	}
	resource := r.set.env.Kube.Dynamic.Resource(operatorGroups).Namespace(r.spec.Namespace)
	return r.awaitOLM(ctx, group, []source{named(resource, group.GetName())}, func() (progress, error) {
		live, err := resource.Get(ctx, group.GetName(), metav1.GetOptions{})
		if err != nil {
			return progress{}, err
		}
		targets, _, err := unstructured.NestedStringSlice(live.Object, "status", "namespaces")
		return progress{done: len(targets) > 0}, err
	})
}

func (r *release) createOperatorGroup(ctx context.Context, group *unstructured.Unstructured) error {
	target, err := r.target()
	if err != nil {
		return err
	}
	if spec := ensure(group.Object, "spec"); target != "" {
		spec["targetNamespaces"] = []any{target}
	}
	_, err = r.set.env.Kube.Replace(ctx, group, kube.Manager)
	return err
}

// dropOperatorGroup deletes Seatrial's group with its last member, since the next bundle may need other targets.
func (r *release) dropOperatorGroup(ctx context.Context) error {
	left, err := r.set.list(ctx, csvs, r.spec.Namespace, nil)
	isMember := func(csv *unstructured.Unstructured) bool {
		return csv.GetLabels()[operatorsv1alpha1.CopiedLabelKey] == ""
	}
	if err != nil || slices.ContainsFunc(left, isMember) {
		return err
	}
	return r.set.delete(ctx, []*unstructured.Unstructured{r.ownGroup()})
}
