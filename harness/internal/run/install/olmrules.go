package install

import (
	"fmt"
	"slices"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// checkWebhooks returns an error for a definition that makes OLM fail the CSV.
func checkWebhooks(csv *operatorsv1alpha1.ClusterServiceVersion) error {
	narrower := slices.ContainsFunc(csv.Spec.InstallModes, func(mode operatorsv1alpha1.InstallMode) bool {
		return mode.Supported && mode.Type != operatorsv1alpha1.InstallModeTypeAllNamespaces
	})
	names := sets.New[string]()
	for _, webhook := range csv.Spec.WebhookDefinitions {
		name := webhook.GenerateName
		if names.Has(name) {
			return fmt.Errorf("webhook %s is defined twice", name)
		}
		names.Insert(name)
		if webhook.Type == operatorsv1alpha1.ConversionWebhook && narrower {
			return fmt.Errorf("webhook %s converts, which OLM allows a CSV that supports AllNamespaces alone", name)
		}
		for _, rule := range webhook.Rules {
			for _, group := range rule.APIGroups {
				if group == "*" || group == operatorsv1alpha1.GroupName {
					return fmt.Errorf("webhook %s: OLM allows no rule for the group %q", name, group)
				}
			}
		}
	}
	return nil
}

// checkCRDs returns an error for a CRD that OLM would wait for in vain.
func (b *bundle) checkCRDs(installed sets.Set[string]) error {
	crds := b.csv.Spec.CustomResourceDefinitions
	for _, crd := range slices.Concat(crds.Owned, crds.Required) {
		held := slices.ContainsFunc(b.others, func(obj *unstructured.Unstructured) bool { return kube.IsCRD(obj) && obj.GetName() == crd.Name })
		if !held && !installed.Has(crd.Name) {
			return fmt.Errorf("%s requires the CRD %s: install what provides it first", b.csv.Name, crd.Name)
		}
	}
	return nil
}
