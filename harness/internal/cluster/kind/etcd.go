package kind

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"

	"github.com/seatrial/seatrial/harness/internal/plumbing/etcd"
)

// registry is the prefix of the API server's keys.
const registry = "/registry/"

func (s *kindCluster) connectEtcd(ctx context.Context) (etcd.Store, error) {
	identity, err := s.keyPair(ctx, "apiserver-etcd-client")
	if err != nil {
		return etcd.Store{}, err
	}
	authority, err := s.keyPair(ctx, "etcd/ca")
	if err != nil {
		return etcd.Store{}, err
	}
	roots := x509.NewCertPool()
	roots.AddCert(authority.Leaf)
	return etcd.Store{
		Dial: func(ctx context.Context) (net.Conn, error) { return s.controlPlane.relay.Dial(ctx, "127.0.0.1:2379") },
		TLS:  &tls.Config{Certificates: []tls.Certificate{identity}, RootCAs: roots},
	}, nil
}
