package controlplane

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"
)

// KeyPair is a certificate and its key, in PEM.
type KeyPair struct{ Cert, Key []byte }

// TLS parses the pair.
func (p KeyPair) TLS() (tls.Certificate, error) { return tls.X509KeyPair(p.Cert, p.Key) }

// Credentials are one cluster's secrets.
type Credentials struct {
	CA KeyPair
	// Server is what the API server and the kubelets show to their peers.
	Server KeyPair
	// Tokens are bearer tokens by user. Each user has every right.
	Tokens map[string]string
}

// The users that have a token.
const (
	Admin       = "kubernetes-admin"
	Kubelet     = "system:kubelet"
	controllers = "system:kube-controller-manager"
	scheduler   = "system:kube-scheduler"
)

func newCredentials(addresses ...net.IP) (Credentials, error) {
	c := Credentials{Tokens: map[string]string{}}
	for _, user := range []string{Admin, Kubelet, controllers, scheduler} {
		c.Tokens[user] = rand.Text()
	}
	var err error
	c.CA, err = issue(nil, &x509.Certificate{
		Subject: pkix.Name{CommonName: "kubernetes"}, IsCA: true, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	})
	if err != nil {
		return c, err
	}
	ca, err := c.CA.TLS()
	if err != nil {
		return c, err
	}
	c.Server, err = issue(&ca, &x509.Certificate{
		Subject:     pkix.Name{CommonName: apiServer},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		IPAddresses: append(addresses, net.IPv4(127, 0, 0, 1)),
		DNSNames: []string{
			"localhost", "kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local",
		},
	})
	return c, err
}

// issue makes a key and has ca sign it; a nil ca means that it signs itself.
func issue(ca *tls.Certificate, template *x509.Certificate) (KeyPair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return KeyPair{}, err
	}
	if ca == nil {
		ca = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	der, err := x509.CreateCertificate(rand.Reader, template, ca.Leaf, &key.PublicKey, ca.PrivateKey)
	if err != nil {
		return KeyPair{}, err
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	return KeyPair{Cert: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), Key: keyPEM}, err
}

// Config is the client configuration of a user for the API server at address.
func (c Credentials) Config(user, address string) *rest.Config {
	return &rest.Config{
		Host: "https://" + address, BearerToken: c.Tokens[user],
		TLSClientConfig: rest.TLSClientConfig{CAData: c.CA.Cert},
	}
}

// WriteKubeconfig writes the same as Config to a file that only its owner can read.
func (c Credentials) WriteKubeconfig(path, user, address string) error {
	const name = "seatrial-sim"
	return clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{name: {Server: "https://" + address, CertificateAuthorityData: c.CA.Cert}},
		AuthInfos:      map[string]*api.AuthInfo{name: {Token: c.Tokens[user]}},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path)
}

// write leaves in dir the files that the programs' flags name.
func (c Credentials) write(dir, address string) error {
	accountKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	var tokens []byte
	for user, token := range c.Tokens {
		tokens = fmt.Appendf(tokens, "%s,%s,%[2]s,system:masters\n", token, user)
	}
	for name, data := range map[string][]byte{
		"ca.crt": c.CA.Cert, "ca.key": c.CA.Key, "server.crt": c.Server.Cert, "server.key": c.Server.Key,
		"accounts.key": accountKey, "tokens.csv": tokens,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return err
		}
	}
	return errors.Join(
		c.WriteKubeconfig(filepath.Join(dir, "controllers.conf"), controllers, address),
		c.WriteKubeconfig(filepath.Join(dir, "scheduler.conf"), scheduler, address),
	)
}
