package install

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// checkWebhooks returns an error for a definition that makes OLM fail the CSV.
func checkWebhooks(csv *operatorsv1alpha1.ClusterServiceVersion) error {
	names := sets.New[string]()
	for _, webhook := range csv.Spec.WebhookDefinitions {
		name := webhook.GenerateName
		if names.Has(name) {
			return fmt.Errorf("webhook %s is defined twice", name)
		}
		names.Insert(name)
		err := checkRules(webhook.Rules)
		if webhook.Type == operatorsv1alpha1.ConversionWebhook {
			err = cmp.Or(err, checkConversion(csv, webhook.ConversionCRDs))
		}
		if err != nil {
			return fmt.Errorf("webhook %s: %w", name, err)
		}
	}
	return nil
}

// checkRules keeps a webhook from standing in the way of OLM, or of its own removal.
func checkRules(rules []admissionregistrationv1.RuleWithOperations) error {
	for _, rule := range rules {
		for _, group := range rule.APIGroups {
			if group == "*" || group == operatorsv1alpha1.GroupName {
				return fmt.Errorf("OLM allows no rule for the group %q", group)
			}
		}
		// OLM does spell these as kinds, and so lets the resources' real names pass.
		for _, resource := range []string{"*", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"} {
			if slices.Contains(rule.APIGroups, admissionregistrationv1.GroupName) && slices.Contains(rule.Resources, resource) {
				return fmt.Errorf("OLM allows no rule for %q in the group %s", resource, admissionregistrationv1.GroupName)
			}
		}
	}
	return nil
}

func checkConversion(csv *operatorsv1alpha1.ClusterServiceVersion, crds []string) error {
	for _, mode := range csv.Spec.InstallModes {
		if mode.Supported && mode.Type != operatorsv1alpha1.InstallModeTypeAllNamespaces {
			return errors.New("it converts, which OLM allows a CSV that supports AllNamespaces alone")
		}
	}
	if len(crds) == 0 {
		return errors.New("it converts, so OLM wants a CRD in its conversionCRDs")
	}
	for _, name := range crds {
		if !slices.ContainsFunc(csv.Spec.CustomResourceDefinitions.Owned, func(crd operatorsv1alpha1.CRDDescription) bool { return crd.Name == name }) {
			return fmt.Errorf("it converts %s, which the CSV does not own", name)
		}
	}
	return nil
}

// checkCRDs returns an error for a CRD that OLM would wait for in vain.
func (b *bundle) checkCRDs(installed sets.Set[string]) error {
	crds := b.csv.Spec.CustomResourceDefinitions
	for _, crd := range slices.Concat(crds.Owned, crds.Required) {
		held := b.crd(crd.Name)
		if held == nil && !installed.Has(crd.Name) {
			return fmt.Errorf("%s requires the CRD %s: install what provides it first", b.csv.Name, crd.Name)
		}
		serves := func(version map[string]any) bool { return version["name"] == crd.Version && version["served"] == true }
		// A v1beta1 CRD may have no list of versions.
		if held != nil && text(held.Object, "spec", "version") == "" && !slices.ContainsFunc(mapsAt(held.Object, "spec", "versions"), serves) {
			return fmt.Errorf("%s requires the version %q of the CRD %s, which does not serve it", b.csv.Name, crd.Version, crd.Name)
		}
	}
	return nil
}

// crd returns the bundle's CRD of that name, or nil.
func (b *bundle) crd(name string) *unstructured.Unstructured {
	for _, obj := range b.others {
		if kube.IsCRD(obj) && obj.GetName() == name {
			return obj
		}
	}
	return nil
}

// checkRivals returns an error if another install's CSV owns one of the bundle's
// CRDs, and the two operators have a namespace in common.
func (r *release) checkRivals() error {
	r.set.mu.Lock()
	defer r.set.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(r.set.operators)) {
		rival := r.set.operators[name].release.Load()
		if name == r.name || rival == nil || rival.bundle == nil {
			continue
		}
		for _, crd := range r.bundle.csv.Spec.CustomResourceDefinitions.Owned {
			if rival.bundle.csv.OwnsCRD(crd.Name) && r.overlaps(rival) {
				return fmt.Errorf("OLM would not install %s: %s of operator %q owns the CRD %s in the same namespaces",
					r.bundle.csv.Name, rival.bundle.csv.Name, name, crd.Name)
			}
		}
	}
	return nil
}

func (r *release) overlaps(other *release) bool {
	ours, _ := r.target() // planning has reported any error
	theirs, _ := other.target()
	return ours == "" || theirs == "" || sets.New(ours, r.spec.Namespace).HasAny(theirs, other.spec.Namespace)
}

// checkKubeVersion returns an error if the cluster is older than the CSV allows.
func (b *bundle) checkKubeVersion(client *kube.Client) error {
	if b.csv.Spec.MinKubeVersion == "" {
		return nil
	}
	least, err := version.ParseGeneric(b.csv.Spec.MinKubeVersion)
	if err != nil {
		return fmt.Errorf("minKubeVersion of %s: %w", b.csv.Name, err)
	}
	server, err := client.Discovery().ServerVersion()
	if err != nil {
		return err
	}
	running, err := version.ParseGeneric(server.GitVersion)
	if err == nil && running.LessThan(least) {
		err = fmt.Errorf("OLM would not install %s on Kubernetes %s: its minKubeVersion is %s", b.csv.Name, running, least)
	}
	return err
}
