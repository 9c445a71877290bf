package install

import (
	"crypto/sha256"
	"fmt"
	"slices"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// bundlePlan is the objects that OLM makes of a bundle.
type bundlePlan struct {
	csv *operatorsv1alpha1.ClusterServiceVersion
	// namespace holds the operator, which watches target: "" means all.
	namespace, target string
	// annotations are the CSV's, which its pods get too.
	annotations map[string]string
	// objects begin with those that the bundle ships.
	objects []*unstructured.Unstructured
	shipped int
	// accounts are the ServiceAccounts that the CSV has permissions for.
	accounts []string
	// made are not among objects yet.
	made []runtime.Object
}

// planInstall plans what an InstallPlan holds: the bundle's objects, and the
// ServiceAccounts and roles for the CSV's permissions.
func (r *release) planInstall() (*bundlePlan, error) {
	p := &bundlePlan{csv: r.bundle.csv.DeepCopy(), namespace: r.spec.Namespace, shipped: len(r.bundle.others)}
	for _, obj := range r.bundle.others {
		obj = obj.DeepCopy()
		obj.SetNamespace("")
		p.objects = append(p.objects, obj)
	}
	strategy := p.csv.Spec.InstallStrategy.StrategySpec
	for i, permission := range strategy.Permissions {
		p.grant(permission, p.namespace, fmt.Sprint("own", i))
	}
	for i, permission := range strategy.ClusterPermissions {
		p.grant(permission, "", fmt.Sprint("cluster", i))
	}
	return p, p.encodeMade()
}

// planBundle adds to that what OLM then makes of the CSV.
func (r *release) planBundle() (*bundlePlan, error) {
	p, err := r.planInstall()
	if err != nil {
		return nil, err
	}
	if p.target, err = r.target(); err != nil {
		return nil, err
	}
	p.annotations = merged(p.csv.Annotations, map[string]string{
		"olm.operatorGroup": r.name, "olm.operatorNamespace": p.namespace, "olm.targetNamespaces": p.target,
	})
	strategy := p.csv.Spec.InstallStrategy.StrategySpec
	for i, permission := range strategy.Permissions {
		if p.target == "" { // OLM lets an operator that watches all namespaces see them
			permission.Rules = append(slices.Clip(permission.Rules),
				rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"namespaces"}, Verbs: []string{"get", "list", "watch"}})
		}
		if p.target != p.namespace {
			p.grant(permission, p.target, fmt.Sprint("target", i))
		}
	}
	deployments := map[string]*appsv1.Deployment{}
	for _, spec := range strategy.DeploymentSpecs {
		deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: spec.Name, Labels: spec.Label}, Spec: spec.Spec}
		deployment.Spec.Template.Annotations = merged(spec.Spec.Template.Annotations, p.annotations)
		p.made = append(p.made, deployment)
		deployments[spec.Name] = deployment
	}
	if err := p.addWebhooks(deployments, &r.set.certs); err != nil {
		return nil, fmt.Errorf("%s: %w", p.csv.Name, err)
	}
	return p, p.encodeMade()
}

func (r *release) target() (string, error) {
	return r.bundle.target(r.spec.Namespace, r.set.env.Kube.Namespace)
}

func (p *bundlePlan) encodeMade() error {
	for _, typed := range p.made {
		obj, err := encode(typed)
		if err != nil {
			return err
		}
		p.objects = append(p.objects, obj)
	}
	p.made = nil
	return nil
}

func (p *bundlePlan) ships(obj *unstructured.Unstructured) bool {
	return slices.Contains(p.objects[:p.shipped], obj)
}

// grant gives an account its rules in a namespace, or in all if that is empty.
func (p *bundlePlan) grant(permission operatorsv1alpha1.StrategyDeploymentPermissions, namespace, salt string) {
	p.addAccount(permission.ServiceAccountName)
	meta := metav1.ObjectMeta{Name: p.generatedName(p.csv.Name, salt), Namespace: namespace}
	if namespace == "" {
		p.made = append(p.made, &rbacv1.ClusterRole{ObjectMeta: meta, Rules: permission.Rules})
	} else {
		p.made = append(p.made, &rbacv1.Role{ObjectMeta: meta, Rules: permission.Rules})
	}
	p.bind(meta, permission.ServiceAccountName, meta.Name)
}

// bind gives an account a Role of the binding's namespace, or without one a ClusterRole.
func (p *bundlePlan) bind(binding metav1.ObjectMeta, account, role string) {
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: account, Namespace: p.namespace}}
	ref := func(kind string) rbacv1.RoleRef {
		return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: role}
	}
	if binding.Namespace == "" {
		p.made = append(p.made, &rbacv1.ClusterRoleBinding{ObjectMeta: binding, Subjects: subjects, RoleRef: ref("ClusterRole")})
	} else {
		p.made = append(p.made, &rbacv1.RoleBinding{ObjectMeta: binding, Subjects: subjects, RoleRef: ref("Role")})
	}
}

func (p *bundlePlan) addAccount(name string) {
	shipped := slices.ContainsFunc(p.objects, func(obj *unstructured.Unstructured) bool {
		return obj.GetKind() == rbacv1.ServiceAccountKind && obj.GetName() == name
	})
	if name != "" && name != "default" && !shipped && !slices.Contains(p.accounts, name) {
		p.made = append(p.made, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	p.accounts = append(p.accounts, name)
}

// generatedName differs between namespaces, so that two installs do not share it.
func (p *bundlePlan) generatedName(prefix, salt string) string {
	sum := sha256.Sum256([]byte(p.namespace + "/" + salt))
	return fmt.Sprintf("%s-%x", prefix, sum[:4])
}
