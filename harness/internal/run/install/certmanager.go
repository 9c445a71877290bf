package install

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/harness/internal/history"
)

var certificateKind = schema.GroupKind{Group: "cert-manager.io", Kind: "Certificate"}

// keyAlgorithms are those besides RSA, which is cert-manager's default.
var keyAlgorithms = map[string]x509.PublicKeyAlgorithm{"ECDSA": x509.ECDSA, "Ed25519": x509.Ed25519}

// certificate is the part of a Certificate that the emulation honours.
type certificate struct {
	Spec struct {
		SecretName     string            `json:"secretName"`
		CommonName     string            `json:"commonName"`
		DNSNames       []string          `json:"dnsNames"`
		IPAddresses    []string          `json:"ipAddresses"`
		SecretTemplate metav1.ObjectMeta `json:"secretTemplate"`
		IsCA           bool              `json:"isCA"`
		PrivateKey     struct {
			Algorithm string `json:"algorithm"`
			Encoding  string `json:"encoding"`
		} `json:"privateKey"`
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
		if obj.GroupVersionKind().GroupKind() == certificateKind {
			if err := r.issue(ctx, obj); err != nil {
				return nil, fmt.Errorf("%s: %w", history.RefOf(obj), err)
			}
		}
	}
	for _, obj := range objects {
		r.injectCA(obj)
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
	pair, err := r.set.certs.issue(certRequest{
		commonName: spec.CommonName, hosts: slices.Concat(spec.DNSNames, spec.IPAddresses), isCA: spec.IsCA,
		algorithm: cmp.Or(keyAlgorithms[spec.PrivateKey.Algorithm], x509.RSA), pkcs8: spec.PrivateKey.Encoding == "PKCS8",
	})
	if err != nil {
		return err
	}
	secret := pair.secret(spec.SecretName, "ca.crt")
	secret.Namespace = cmp.Or(obj.GetNamespace(), r.spec.Namespace)
	secret.Labels, secret.Annotations = spec.SecretTemplate.Labels, spec.SecretTemplate.Annotations
	r.set.certs.vouched = append(r.set.certs.vouched,
		history.Ref{Kind: certificateKind.Kind, Namespace: secret.Namespace, Name: obj.GetName()},
		history.Ref{Kind: "Secret", Namespace: secret.Namespace, Name: secret.Name})
	encoded, err := encode(secret)
	if err != nil {
		return err
	}
	_, err = r.set.env.Kube.Apply(ctx, encoded)
	return err
}

// injectCA reports whether obj asked for the emulation's CA, and now has it.
// A working CA of obj's own stays, unless the source that it names was issued.
func (r *release) injectCA(obj *unstructured.Unstructured) bool {
	if r.injectedCA == nil || !wantsCA(obj) {
		return false
	}
	issued, injected := slices.Contains(r.set.certs.vouched, caSource(obj)), false
	for _, config := range clientConfigs(obj) {
		own, _ := base64.StdEncoding.DecodeString(text(config, "caBundle"))
		if issued || !x509.NewCertPool().AppendCertsFromPEM(own) {
			config["caBundle"], injected = base64.StdEncoding.EncodeToString(r.injectedCA), true
		}
	}
	return injected
}

// caSource is the Certificate or Secret whose CA obj asks for, if any.
func caSource(obj *unstructured.Unstructured) history.Ref {
	kind, source := certificateKind.Kind, obj.GetAnnotations()["cert-manager.io/inject-ca-from"]
	if source == "" {
		kind, source = "Secret", obj.GetAnnotations()["cert-manager.io/inject-ca-from-secret"]
	}
	namespace, name, _ := strings.Cut(source, "/")
	return history.Ref{Kind: kind, Namespace: namespace, Name: name}
}

func wantsCA(obj *unstructured.Unstructured) bool {
	return caSource(obj).Name != "" && len(clientConfigs(obj)) > 0
}

func (p keyPair) secret(name, caKey string) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Type:       corev1.SecretTypeTLS,
		Data:       map[string][]byte{corev1.TLSCertKey: p.cert, corev1.TLSPrivateKeyKey: p.key, caKey: p.ca},
	}
}
