package controlplane

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apimachinery/pkg/util/wait"
)

// The prefixes of keys in etcd.
const (
	allKeys        = "/registry/"
	eventKeys      = "/registry/events/"
	namespaceKeys  = "/registry/namespaces/"
	crdKeys        = "/registry/apiextensions.k8s.io/customresourcedefinitions/"
	apiServiceKeys = "/registry/apiregistration.k8s.io/apiservices/"
)

// heartbeats are keys that the cluster's own programs keep renewing.
var heartbeats = regexp.MustCompile(`^/registry/(masterleases/|peerserverleases/|leases/kube-node-lease/sim-|leases/kube-system/apiserver-)`)

// stored is the value of a key, and the revision at which it was written.
type stored struct {
	Key, Value []byte
	Revision   int64
}

// Snapshot is etcd as it was before any run.
type Snapshot struct {
	objects map[string]stored
	// crds holds the revision of each CRD that the last Restore left in place.
	crds map[string]int64
}

// Snapshot waits until the controllers have made what they make in an empty cluster.
func (p *Plane) Snapshot(ctx context.Context) (*Snapshot, error) {
	const steady = 300 * time.Millisecond
	var last map[string]stored
	err := wait.PollUntilContextTimeout(ctx, steady, startLimit, true, func(ctx context.Context) (bool, error) {
		now, err := read(ctx, allKeys, false)
		done := err == nil && furnished(now) && maps.EqualFunc(last, now, sameRevision)
		last = now
		return done, err
	})
	if err != nil {
		return nil, fmt.Errorf("wait for the controllers: %w", err)
	}
	objects, err := read(ctx, allKeys, true)
	s := &Snapshot{}
	s.spare(objects, slices.Collect(maps.Keys(p.config.CRDs)))
	s.objects = objects
	return s, err
}

func sameRevision(a, b stored) bool { return a.Revision == b.Revision }

func furnished(objects map[string]stored) bool {
	for key := range objects {
		if namespace, found := strings.CutPrefix(key, namespaceKeys); found &&
			(objects[allKeys+"serviceaccounts/"+namespace+"/default"].Key == nil || objects[allKeys+"configmaps/"+namespace+"/kube-root-ca.crt"].Key == nil) {
			return false
		}
	}
	return true
}

// Restore writes the snapshot to etcd itself, which no finalizer or dead webhook
// can hold up, and returns the keys that differed. The named CRDs stay, without
// their resources, unless they have changed since an earlier call left them.
func (s *Snapshot) Restore(ctx context.Context, crds []string) (differed []string, err error) {
	now, err := read(ctx, allKeys, false)
	if err != nil {
		return nil, err
	}
	s.spare(now, crds)
	var namespaces, rest []clientv3.Op
	for _, key := range slices.Sorted(maps.Keys(now)) {
		if _, old := s.objects[key]; old {
			continue
		}
		differed = append(differed, key)
		// Namespaces go first, so that controllers cannot fill them again.
		if deletion := clientv3.OpDelete(key); strings.HasPrefix(key, namespaceKeys) {
			namespaces = append(namespaces, deletion)
		} else {
			rest = append(rest, deletion)
		}
	}
	if err := store.Apply(ctx, append(namespaces, rest...)); err != nil {
		return nil, err
	}
	for key, object := range s.objects {
		if sameRevision(object, now[key]) {
			continue
		}
		reply, err := store.Do(ctx, clientv3.OpPut(key, string(object.Value)))
		if err != nil {
			return nil, err
		}
		object.Revision = reply.Put().Header.Revision
		s.objects[key], differed = object, append(differed, key)
	}
	_, err = store.Do(ctx, clientv3.OpDelete(eventKeys, clientv3.WithPrefix()))
	return differed, err
}

// spare takes the CRDs that stay out of objects, with the APIServices of their groups.
func (s *Snapshot) spare(objects map[string]stored, crds []string) {
	spared, groups := map[string]int64{}, map[string]bool{}
	for _, name := range crds {
		crd, exists := objects[crdKeys+name]
		if earlier, known := s.crds[name]; exists && (!known || earlier == crd.Revision) {
			_, group, _ := strings.Cut(name, ".")
			spared[name], groups[group] = crd.Revision, true
			delete(objects, crdKeys+name)
		}
	}
	s.crds = spared
	maps.DeleteFunc(objects, func(key string, _ stored) bool {
		service, found := strings.CutPrefix(key, apiServiceKeys)
		_, group, _ := strings.Cut(service, ".")
		_, old := s.objects[key]
		return found && groups[group] && !old
	})
}

// read leaves out Events and heartbeats.
func read(ctx context.Context, prefix string, values bool) (map[string]stored, error) {
	options := []clientv3.OpOption{clientv3.WithPrefix()}
	if !values {
		options = append(options, clientv3.WithKeysOnly())
	}
	reply, err := store.Do(ctx, clientv3.OpGet(prefix, options...))
	if err != nil {
		return nil, err
	}
	objects := map[string]stored{}
	for _, found := range reply.Get().Kvs {
		if key := string(found.Key); !strings.HasPrefix(key, eventKeys) && !heartbeats.MatchString(key) {
			objects[key] = stored{found.Key, found.Value, found.ModRevision}
		}
	}
	return objects, nil
}

// Rediscover makes the garbage collector read the API's kinds anew, unless the
// CRDs are as they were when it last did.
func (p *Plane) Rediscover(ctx context.Context) error {
	crds, err := read(ctx, crdKeys, false)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.running[controllerManager] == nil || maps.EqualFunc(crds, p.discovered, sameRevision) {
		return nil // a stopped one comes back with the API server
	}
	p.discovered = crds
	return p.launch(controllerManager)
}
