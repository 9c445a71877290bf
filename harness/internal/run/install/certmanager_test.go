package install

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/scenario"
)

func TestCertManagerEmulation(t *testing.T) {
	r := newRig(t)
	release := &release{operator: r.named("op"), spec: scenario.Install{Namespace: "run"}}
	theirs, err := new(authority).bundle()
	require.NoError(t, err)

	for spec, want := range map[string]string{
		"":                               "RSA PRIVATE KEY, RSA, false",
		"privateKey: {algorithm: ECDSA}": "EC PRIVATE KEY, ECDSA, false",
		"privateKey: {encoding: PKCS8}":  "PRIVATE KEY, RSA, false",
		"isCA: true, privateKey: {algorithm: Ed25519}": "PRIVATE KEY, Ed25519, true",
	} {
		objects, err := parseObjects(strings.NewReader(
			"{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: serving}, spec: {secretName: tls, commonName: a, " + spec + "}}"))
		require.NoError(t, err)
		_, err = release.emulateCertManager(r.ctx, objects)
		require.NoError(t, err)
		data := func(key string) []byte {
			decoded, err := base64.StdEncoding.DecodeString(text(r.get("Secret/tls").Object, "data", key))
			require.NoError(t, err)
			return decoded
		}
		pair, err := tls.X509KeyPair(data("tls.crt"), data("tls.key"))
		require.NoError(t, err)
		block, _ := pem.Decode(data("tls.key"))
		assert.Equal(t, want, fmt.Sprintf("%s, %s, %t", block.Type, pair.Leaf.PublicKeyAlgorithm, pair.Leaf.IsCA), spec)
	}

	for _, test := range []struct {
		annotation string
		own, want  []byte
	}{
		{"inject-ca-from: run/serving", theirs, release.injectedCA},
		{"inject-ca-from-secret: run/tls", theirs, release.injectedCA},
		{"inject-ca-from: run/later", []byte("\n"), release.injectedCA},
		{"inject-ca-from: run/absent", theirs, theirs},
		{"inject-ca-from-secret: run/serving", theirs, theirs},
	} {
		objects, err := parseObjects(strings.NewReader(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration,
  metadata: {annotations: {cert-manager.io/%s}}, webhooks: [{clientConfig: {service: {name: hook}, caBundle: %q}}]}`,
			test.annotation, base64.StdEncoding.EncodeToString(test.own))))
		require.NoError(t, err)
		release.injectCA(objects[0])
		assert.True(t, clientConfigs(objects[0])[0]["caBundle"] == base64.StdEncoding.EncodeToString(test.want), test.annotation)
	}
}
