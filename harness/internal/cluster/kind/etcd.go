package kind

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
)

// maxOperations is etcd's default limit for one transaction.
const maxOperations = 128

// etcd is a client of the cluster's store, over etcd's JSON gateway.
type etcd struct{ client *http.Client }

// entry is a key, and in a request also a range of keys.
type entry struct {
	Key      []byte `json:"key"`
	RangeEnd []byte `json:"range_end,omitempty"`
	Value    []byte `json:"value,omitempty"`
}

type operation struct {
	Put    *entry `json:"request_put,omitempty"`
	Delete *entry `json:"request_delete_range,omitempty"`
}

func (s *kindCluster) connectEtcd(ctx context.Context) (*etcd, error) {
	identity, err := s.keyPair(ctx, "apiserver-etcd-client")
	if err != nil {
		return nil, err
	}
	authority, err := s.keyPair(ctx, "etcd/ca")
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AddCert(authority.Leaf)
	return &etcd{&http.Client{Transport: &http.Transport{
		DialContext: func(ctx context.Context, _, addr string) (net.Conn, error) {
			return s.controlPlane.relay.Dial(ctx, addr)
		},
		TLSClientConfig:   &tls.Config{Certificates: []tls.Certificate{identity}, RootCAs: roots},
		DisableKeepAlives: true,
	}}}, nil
}

// read returns every object, by its key.
func (e *etcd) read(ctx context.Context) (map[string][]byte, error) {
	var reply struct{ KVs []entry }
	if err := e.call(ctx, "range", entry{Key: []byte("/registry/"), RangeEnd: []byte("/registry0")}, &reply); err != nil {
		return nil, err
	}
	objects := make(map[string][]byte, len(reply.KVs))
	for _, kv := range reply.KVs {
		objects[string(kv.Key)] = kv.Value
	}
	return objects, nil
}

func (e *etcd) apply(ctx context.Context, operations []operation) error {
	for batch := range slices.Chunk(operations, maxOperations) {
		if err := e.call(ctx, "txn", map[string][]operation{"success": batch}, new(struct{})); err != nil {
			return err
		}
	}
	return nil
}

func (e *etcd) call(ctx context.Context, method string, request, reply any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://127.0.0.1:2379/v3/kv/"+method, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := e.client.Do(req)
	if err != nil {
		return fmt.Errorf("etcd: %w", err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		complaint, _ := io.ReadAll(response.Body)
		return fmt.Errorf("etcd %s: %s: %s", method, response.Status, complaint)
	}
	return json.NewDecoder(response.Body).Decode(reply)
}
