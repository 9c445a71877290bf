package install

import (
	"cmp"
	"context"
	"crypto/x509"
	"fmt"
	"slices"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// addWebhooks gives each deployment that serves webhooks a Service and a
// certificate, and registers the webhooks.
func (p *bundlePlan) addWebhooks(deployments map[string]*appsv1.Deployment, certs *authority) error {
	if err := checkWebhooks(p.csv); err != nil {
		return err
	}
	var scope *metav1.LabelSelector
	if p.target != "" {
		scope = &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: p.target}}
	}
	services := map[string]*corev1.Service{}
	for _, webhook := range p.csv.Spec.WebhookDefinitions {
		deployment := deployments[webhook.DeploymentName]
		if deployment == nil || deployment.Spec.Selector == nil {
			return fmt.Errorf("webhook %s: the bundle has no deployment %q with a selector", webhook.GenerateName, webhook.DeploymentName)
		}
		name := webhook.DomainName() + "-service"
		host := name + "." + p.namespace
		pair, err := certs.issue(certRequest{
			commonName: host, hosts: []string{host, host + ".svc", host + ".svc.cluster.local"}, algorithm: x509.ECDSA,
		})
		if err != nil {
			return err
		}
		if services[name] == nil {
			services[name] = &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.ServiceSpec{Selector: deployment.Spec.Selector.MatchLabels}}
			p.made = append(p.made, services[name], pair.secret(name+"-cert", "olmCAKey"))
			p.grantServing(name, cmp.Or(deployment.Spec.Template.Spec.ServiceAccountName, "default"))
			mountCertificate(&deployment.Spec.Template.Spec, name+"-cert", "apiservice-cert", "/apiserver.local.config/certificates", "apiserver")
			mountCertificate(&deployment.Spec.Template.Spec, name+"-cert", "webhook-cert", "/tmp/k8s-webhook-server/serving-certs", "tls")
		}
		webhook.ContainerPort = cmp.Or(webhook.ContainerPort, 443)
		expose(services[name], webhook)

		meta := metav1.ObjectMeta{Name: p.generatedName(webhook.GenerateName, "webhook")}
		switch webhook.Type {
		case operatorsv1alpha1.ValidatingAdmissionWebhook:
			p.made = append(p.made, &admissionregistrationv1.ValidatingWebhookConfiguration{
				ObjectMeta: meta, Webhooks: []admissionregistrationv1.ValidatingWebhook{webhook.GetValidatingWebhook(p.namespace, scope, pair.ca)},
			})
		case operatorsv1alpha1.MutatingAdmissionWebhook:
			p.made = append(p.made, &admissionregistrationv1.MutatingWebhookConfiguration{
				ObjectMeta: meta, Webhooks: []admissionregistrationv1.MutatingWebhook{webhook.GetMutatingWebhook(p.namespace, scope, pair.ca)},
			})
		case operatorsv1alpha1.ConversionWebhook:
			if err := p.convertWith(webhook, name, pair.ca); err != nil {
				return err
			}
		default:
			return fmt.Errorf("webhook %s has the unknown type %q", webhook.GenerateName, webhook.Type)
		}
	}
	return nil
}

// grantServing lets the account behind a Service read its certificate, and have
// the API server judge who calls it. Bundles lean on this without saying so.
func (p *bundlePlan) grantServing(service, account string) {
	secret := metav1.ObjectMeta{Name: service + "-cert", Namespace: p.namespace}
	p.made = append(p.made, &rbacv1.Role{ObjectMeta: secret, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: []string{secret.Name}, Verbs: []string{"get"}},
	}})
	p.bind(secret, account, secret.Name)
	p.bind(metav1.ObjectMeta{Name: service + "-system:auth-delegator"}, account, "system:auth-delegator")
	p.bind(metav1.ObjectMeta{Name: service + "-auth-reader", Namespace: metav1.NamespaceSystem}, account, "extension-apiserver-authentication-reader")
}

func expose(service *corev1.Service, webhook operatorsv1alpha1.WebhookDescription) {
	port := webhook.ContainerPort
	if !slices.ContainsFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == port }) {
		service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{
			Name: fmt.Sprint(port), Port: port, TargetPort: ptr.Deref(webhook.TargetPort, intstr.FromInt32(port)),
		})
	}
}

// mountCertificate puts STEM.crt and STEM.key at path, over what the bundle mounts there.
// That volume stays: it may be mounted elsewhere too, and a node ignores it if not.
func mountCertificate(pod *corev1.PodSpec, secret, volume, path, stem string) {
	for i := range pod.Containers {
		container := &pod.Containers[i]
		container.VolumeMounts = slices.DeleteFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == path })
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: volume, MountPath: path})
	}
	pod.Volumes = slices.DeleteFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == volume })
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: volume, VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{
		SecretName: secret,
		Items:      []corev1.KeyToPath{{Key: corev1.TLSCertKey, Path: stem + ".crt"}, {Key: corev1.TLSPrivateKeyKey, Path: stem + ".key"}},
	}}})
}

func (p *bundlePlan) convertWith(webhook operatorsv1alpha1.WebhookDescription, service string, ca []byte) error {
	conversion, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook: &apiextensionsv1.WebhookConversion{
			ConversionReviewVersions: webhook.AdmissionReviewVersions,
			ClientConfig: &apiextensionsv1.WebhookClientConfig{CABundle: ca, Service: &apiextensionsv1.ServiceReference{
				Namespace: p.namespace, Name: service, Path: webhook.WebhookPath, Port: &webhook.ContainerPort,
			}},
		},
	})
	if err != nil {
		return err
	}
	for _, name := range webhook.ConversionCRDs {
		i := slices.IndexFunc(p.objects, func(obj *unstructured.Unstructured) bool { return kube.IsCRD(obj) && obj.GetName() == name })
		if i < 0 {
			return fmt.Errorf("webhook %s converts %s, which the bundle does not hold", webhook.GenerateName, name)
		}
		ensure(p.objects[i].Object, "spec")["conversion"] = conversion
	}
	return nil
}

// dropConversions keeps the CRDs that an uninstall leaves behind readable
// without their webhook, as OLM does.
func (r *release) dropConversions(ctx context.Context) error {
	for _, obj := range r.objects {
		if !kube.IsCRD(obj) || len(clientConfigs(obj)) == 0 {
			continue
		}
		live, _, err := r.set.live(ctx, obj)
		if live != nil {
			unstructured.RemoveNestedField(live.Object, "spec", "conversion")
			_, err = r.set.env.Kube.Replace(ctx, live, olmManager)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
