// Package etcd reads and writes a cluster's store behind its API server's back.
package etcd

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
)

// maxOperations is etcd's default limit for one transaction.
const maxOperations = 128

// Store is how to reach etcd. Each call connects anew, since a fault may have cut
// off the node that it is on.
type Store struct {
	// Dial connects to etcd, wherever that is.
	Dial func(context.Context) (net.Conn, error)
	// TLS is nil for none. The server's certificate must be for the loopback address.
	TLS *tls.Config
}

// Do carries out one operation.
func (s Store) Do(ctx context.Context, operation clientv3.Op) (reply clientv3.OpResponse, err error) {
	err = s.with(ctx, func(ctx context.Context, kv clientv3.KV) (err error) {
		reply, err = kv.Do(ctx, operation)
		return err
	})
	return reply, err
}

// Read returns the value of each key with a prefix.
func (s Store) Read(ctx context.Context, prefix string) (map[string][]byte, error) {
	reply, err := s.Do(ctx, clientv3.OpGet(prefix, clientv3.WithPrefix()))
	if err != nil {
		return nil, err
	}
	values := map[string][]byte{}
	for _, entry := range reply.Get().Kvs {
		values[string(entry.Key)] = entry.Value
	}
	return values, nil
}

// Apply carries out operations in order, in as few transactions as etcd allows.
func (s Store) Apply(ctx context.Context, operations []clientv3.Op) error {
	return s.with(ctx, func(ctx context.Context, kv clientv3.KV) error {
		for batch := range slices.Chunk(operations, maxOperations) {
			if _, err := kv.Txn(ctx).Then(batch...).Commit(); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s Store) with(ctx context.Context, do func(context.Context, clientv3.KV) error) error {
	// The client would go on dialling for as long as ctx lasts.
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	dial := grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
		conn, err := s.Dial(ctx)
		if err != nil {
			giveUp(err)
		}
		return conn, err
	})
	client, err := clientv3.New(clientv3.Config{
		Context: ctx, Endpoints: []string{"127.0.0.1:2379"}, TLS: s.TLS, DialOptions: []grpc.DialOption{dial, grpc.WithNoProxy()}, Logger: zap.NewNop(),
	})
	if err == nil {
		defer client.Close()
		err = do(ctx, client)
	}
	if err != nil {
		return fmt.Errorf("etcd: %w", cmp.Or(context.Cause(ctx), err))
	}
	return nil
}
