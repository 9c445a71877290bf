package install

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/harness/internal/history"
)

var certificateKind = schema.GroupKind{Group: "cert-manager.io", Kind: "Certificate"}

// certificate is the part of a Certificate that the emulation honours.
type certificate struct {
	Spec struct {
		SecretName     string            `json:"secretName"`
		CommonName     string            `json:"commonName"`
		DNSNames       []string          `json:"dnsNames"`
		IPAddresses    []string          `json:"ipAddresses"`
		SecretTemplate metav1.ObjectMeta `json:"secretTemplate"`
	} `json:"spec"`
}

// emulateCertManager does nothing where there is a cert-manager. Elsewhere it
// writes each Certificate's Secret, fills in the CA bundles that ask for it, and
// returns the objects that are not cert-manager's. One authority signs for every Issuer.
func (r *release) emulateCertManager(ctx context.Context, objects []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	own := func(obj *unstructured.Unstructured) bool {
		return obj.GroupVersionKind().Group == certificateKind.Group
	}
	if !slices.ContainsFunc(objects, own) && !slices.ContainsFunc(objects, wantsCA) {
		return objects, nil
	}
	if absent, err := r.set.lacks(ctx, certificateKind, objects); err != nil || !absent {
		return objects, err
	}
	r.set.emulate("cert-manager: Seatrial issued the install's Certificates and injected their CA")
	var err error
	if r.injectedCA, err = r.set.certs.bundle(); err != nil {
		return nil, err
	}
	for _, obj := range objects {
		r.injectCA(obj)
		if obj.GroupVersionKind().GroupKind() == certificateKind {
			if err := r.issue(ctx, obj); err != nil {
				return nil, fmt.Errorf("%s: %w", history.RefOf(obj), err)
			}
		}
	}
	return slices.DeleteFunc(objects, own), nil
}

// issue writes a Secret that no uninstall removes, as cert-manager does.
func (r *release) issue(ctx context.Context, obj *unstructured.Unstructured) error {
	wanted, err := decode[certificate](obj.Object)
	if err != nil {
		return err
	}
	spec := wanted.Spec
	pair, err := r.set.certs.issue(spec.CommonName, slices.Concat(spec.DNSNames, spec.IPAddresses))
	if err != nil {
		return err
	}
	secret := pair.secret(spec.SecretName)
	secret.Namespace = cmp.Or(obj.GetNamespace(), r.spec.Namespace)
	secret.Labels, secret.Annotations = spec.SecretTemplate.Labels, spec.SecretTemplate.Annotations
	encoded, err := encode(secret)
	if err != nil {
		return err
	}
	_, err = r.set.env.Kube.Apply(ctx, encoded)
	return err
}

// injectCA reports whether obj asked for the emulation's CA, and now has it.
func (r *release) injectCA(obj *unstructured.Unstructured) bool {
	if r.injectedCA == nil || !wantsCA(obj) {
		return false
	}
	for _, config := range clientConfigs(obj) {
		config["caBundle"] = base64.StdEncoding.EncodeToString(r.injectedCA)
	}
	return true
}

func wantsCA(obj *unstructured.Unstructured) bool {
	annotations := obj.GetAnnotations()
	asks := annotations["cert-manager.io/inject-ca-from"] != "" || annotations["cert-manager.io/inject-ca-from-secret"] != ""
	return asks && len(clientConfigs(obj)) > 0
}

func (p keyPair) secret(name string) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Type:       corev1.SecretTypeTLS,
		Data:       map[string][]byte{corev1.TLSCertKey: p.cert, corev1.TLSPrivateKeyKey: p.key, "ca.crt": p.ca},
	}
}
