package scaffold

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/harness/internal/scenario/gotype"
	"github.com/seatrial/seatrial/harness/internal/scenario/manifest"
)

// flaws lists what would keep an installer from giving a working operator. Many
// repositories keep a config/default that nobody has applied for years.
func (p *project) flaws(i *installer) (flaws []string) {
	if len(i.Generated) > 0 {
		return nil
	}
	if len(ofKind(i.documents, crdKind)) == 0 && len(p.holding(crdKind)) > 0 {
		flaws = append(flaws, "it has no CRD, and no RBAC permissions for those in the repository; name them with --crds")
	}
	finders := []func(*installer) string{removedAPI, p.refusedObject, missingDependency, untrustedWebhook, p.missingRBAC}
	if i.Bundle != "" {
		finders = finders[:1] // OLM supplies the rest
	}
	for _, find := range finders {
		if flaw := find(i); flaw != "" {
			flaws = append(flaws, flaw)
		}
	}
	return flaws
}

func removedAPI(i *installer) string {
	for _, object := range ofKind(i.documents, crdKind, "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration") {
		if object.GroupVersionKind().Version == "v1beta1" {
			return fmt.Sprintf("its %s is %s, which Kubernetes has not served since 1.22", object.GetKind(), object.GetAPIVersion())
		}
	}
	return ""
}

// emulated are the groups whose objects an install may have although their CRDs are absent.
var emulated = []string{"cert-manager.io", "monitoring.coreos.com", "apiregistration.k8s.io"}

func (p *project) refusedObject(i *installer) string {
	for _, document := range i.documents {
		gvk := document.Object.GroupVersionKind()
		switch {
		case gvk.Kind == crdKind || gvk.Kind == "List" || gvk.Kind == "":
		case gotype.Of(gvk) == nil && !i.crds.Has(gvk.GroupKind()) && !slices.Contains(emulated, gvk.Group):
			return fmt.Sprintf("it has a %s, whose CRD it does not install", gvk.GroupKind())
		case i.Chart == "":
			if err := document.Check(); err != nil {
				return p.brief(err)
			}
		}
	}
	return ""
}

// missingDependency finds what the operator's pod cannot start without.
func missingDependency(i *installer) string {
	operator := likeliestOperator(containers(i.documents))
	if operator.image == "" {
		return "the operator's container has no image"
	}
	has := func(kind, name string) bool {
		return slices.ContainsFunc(ofKind(i.documents, kind), func(o *unstructured.Unstructured) bool { return o.GetName() == name })
	}
	if name := textAt(operator.pod, "serviceAccountName"); name != "" && name != "default" && !has("ServiceAccount", name) {
		return fmt.Sprintf("it does not create the ServiceAccount %s, which the operator runs as", name)
	}
	for _, volume := range mapsAt(operator.pod, "volumes") {
		name := textAt(volume, "secret", "secretName")
		optional, _, _ := unstructured.NestedBool(volume, "secret", "optional")
		issued := slices.ContainsFunc(ofKind(i.documents, "Certificate"), func(o *unstructured.Unstructured) bool {
			return textAt(o.Object, "spec", "secretName") == name
		})
		if name != "" && !optional && !issued && !has("Secret", name) && len(ofKind(i.documents, "Job")) == 0 {
			return fmt.Sprintf("nothing in it creates the Secret %s, which the operator mounts", name)
		}
	}
	return ""
}

// untrustedWebhook finds a webhook whose CA bundle nothing will fill in.
func untrustedWebhook(i *installer) string {
	for _, rule := range rules(i.documents) {
		names := strings.Join(stringsAt(rule, "resources"), " ")
		if strings.Contains(names, "webhookconfigurations") || slices.Contains(stringsAt(rule, "resources"), "*") && slices.ContainsFunc(stringsAt(rule, "apiGroups"), func(group string) bool {
			return group == "*" || group == "admissionregistration.k8s.io"
		}) {
			return ""
		}
	}
	for _, configuration := range ofKind(i.documents, "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration") {
		for _, hook := range mapsAt(configuration.Object, "webhooks") {
			const placeholder = len("Cg==")
			trusted := len(textAt(hook, "clientConfig", "caBundle")) > placeholder || configuration.GetAnnotations()["cert-manager.io/inject-ca-from"] != ""
			if !trusted && hook["failurePolicy"] != "Ignore" {
				return fmt.Sprintf("nothing gives its webhook %s a CA bundle", hook["name"])
			}
		}
	}
	return ""
}

func (p *project) missingRBAC(i *installer) string {
	if len(ofKind(i.documents, "RoleBinding", "ClusterRoleBinding")) == 0 && len(ofKind(i.documents, "ServiceAccount"))+len(p.holding("RoleBinding", "ClusterRoleBinding")) > 0 {
		return "it gives the operator no RBAC permissions"
	}
	return ""
}

// rules returns the RBAC rules among documents, those of a CSV too.
func rules(documents []manifest.Document) (all []map[string]any) {
	for _, role := range ofKind(documents, "Role", "ClusterRole") {
		all = append(all, mapsAt(role.Object, "rules")...)
	}
	for _, csv := range ofKind(documents, "ClusterServiceVersion") {
		for _, scope := range []string{"permissions", "clusterPermissions"} {
			for _, permission := range mapsAt(csv.Object, "spec", "install", "spec", scope) {
				all = append(all, mapsAt(permission, "rules")...)
			}
		}
	}
	return all
}

func permittedGroups(documents []manifest.Document) map[string]bool {
	groups := map[string]bool{}
	for _, rule := range rules(documents) {
		for _, group := range stringsAt(rule, "apiGroups") {
			groups[group] = true
		}
	}
	for _, binding := range ofKind(documents, "RoleBinding", "ClusterRoleBinding") {
		groups["*"] = groups["*"] || textAt(binding.Object, "roleRef", "name") == "cluster-admin"
	}
	return groups
}
