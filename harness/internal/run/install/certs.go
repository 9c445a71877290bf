package install

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/seatrial/seatrial/harness/internal/history"
)

// authority signs the serving certificates that cert-manager or OLM would.
type authority struct {
	key  *ecdsa.PrivateKey
	cert *x509.Certificate
	// issued keeps an upgrade from changing a certificate whose names stay.
	issued map[string]keyPair
	// vouched are the Certificates and Secrets that have been issued.
	vouched []history.Ref
}

// certRequest says what to issue.
type certRequest struct {
	commonName string
	// hosts are DNS names or addresses.
	hosts       []string
	algorithm   x509.PublicKeyAlgorithm
	pkcs8, isCA bool
}

// keyPair is in PEM.
type keyPair struct{ cert, key, ca []byte }

// bundle returns the authority's own certificate, in PEM.
func (a *authority) bundle() ([]byte, error) {
	if a.cert == nil {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		if err != nil {
			return nil, err
		}
		if a.cert, err = cert.NewSelfSignedCACert(cert.Config{CommonName: "seatrial-webhooks", NotBefore: time.Now().Add(-time.Hour)}, key); err != nil {
			return nil, err
		}
		a.key, a.issued = key, map[string]keyPair{}
	}
	return cert.EncodeCertificates(a.cert)
}

func (a *authority) issue(request certRequest) (pair keyPair, err error) {
	id := fmt.Sprintf("%#v", request)
	if pair, ok := a.issued[id]; ok {
		return pair, nil
	}
	if pair.ca, err = a.bundle(); err != nil {
		return pair, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: request.commonName},
		NotBefore: a.cert.NotBefore, NotAfter: a.cert.NotAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	if request.isCA {
		template.IsCA, template.BasicConstraintsValid = true, true
		template.KeyUsage |= x509.KeyUsageCertSign
	}
	for _, host := range request.hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	key, err := request.newKey()
	if err != nil {
		return pair, err
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, a.cert, key.Public(), a.key)
	if err != nil {
		return pair, err
	}
	pair.cert = pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: signed})
	if pair.key, err = request.encode(key); err != nil {
		return pair, err
	}
	a.issued[id] = pair
	return pair, nil
}

func (r certRequest) newKey() (crypto.Signer, error) {
	switch r.algorithm {
	case x509.ECDSA:
		return ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	case x509.Ed25519:
		_, key, err := ed25519.GenerateKey(rand.Reader)
		return key, err
	default:
		return rsa.GenerateKey(rand.Reader, 2048)
	}
}

func (r certRequest) encode(key crypto.Signer) ([]byte, error) {
	if !r.pkcs8 && r.algorithm != x509.Ed25519 { // which has no other form
		return keyutil.MarshalPrivateKeyToPEM(key)
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: keyutil.PrivateKeyBlockType, Bytes: der}), err
}
