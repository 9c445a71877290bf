package controlplane

import (
	"context"
	"slices"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// CRDs are CustomResourceDefinitions as etcd holds them, by name.
//
// A large one takes the API server seconds to establish, and each revision on the way
// stays in its watch cache. One that is in etcd when it starts costs little of either.
type CRDs map[string][]byte

// largeCRDs is a size at which they take as much of the API server's heap as all else.
const largeCRDs = 512 << 10

// ReadCRDs returns those that the cluster has, but for the named.
func ReadCRDs(ctx context.Context, but []string) (CRDs, error) {
	keys, err := read(ctx, crdKeys, false)
	if err != nil {
		return nil, err
	}
	crds := CRDs{}
	for key := range keys {
		if name := strings.TrimPrefix(key, crdKeys); !slices.Contains(but, name) {
			reply, err := store.Do(ctx, clientv3.OpGet(key))
			if err != nil {
				return nil, err
			}
			for _, found := range reply.Get().Kvs {
				crds[name] = found.Value
			}
		}
	}
	return crds, nil
}

// Size is in bytes.
func (c CRDs) Size() (size int) {
	for _, value := range c {
		size += len(value)
	}
	return size
}

// plant makes a request of each, since one alone can be as large as etcd allows.
func (c CRDs) plant(ctx context.Context) error {
	for name, value := range c {
		if _, err := store.Do(ctx, clientv3.OpPut(crdKeys+name, string(value))); err != nil {
			return err
		}
	}
	return nil
}
