package install

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"strings"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// authority signs the serving certificates that cert-manager or OLM would.
type authority struct {
	key  *ecdsa.PrivateKey
	cert *x509.Certificate
	// issued keeps an upgrade from changing a certificate whose names stay.
	issued map[string]keyPair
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

// issue returns a certificate for hosts, which are DNS names or addresses.
func (a *authority) issue(commonName string, hosts []string) (pair keyPair, err error) {
	id := commonName + " " + strings.Join(hosts, " ")
	if pair, ok := a.issued[id]; ok {
		return pair, nil
	}
	if pair.ca, err = a.bundle(); err != nil {
		return pair, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: commonName},
		NotBefore: a.cert.NotBefore, NotAfter: a.cert.NotAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return pair, err
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, a.cert, key.Public(), a.key)
	if err != nil {
		return pair, err
	}
	pair.cert = pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: signed})
	if pair.key, err = keyutil.MarshalPrivateKeyToPEM(key); err != nil {
		return pair, err
	}
	a.issued[id] = pair
	return pair, nil
}
