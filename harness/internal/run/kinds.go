package run

import (
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// kinds remembers the kinds that a run has resolved.
type kinds struct {
	mu       sync.Mutex
	mappings map[string]*meta.RESTMapping
}

// resolve still knows a kind whose CRD has been removed, so that its objects
// can be called absent, while a misspelt kind stays an error.
func (k *kinds) resolve(client *kube.Client, kind string) (*meta.RESTMapping, error) {
	mapping, err := client.Resolve(kind)
	k.mu.Lock()
	defer k.mu.Unlock()
	if known := k.mappings[kind]; known != nil && meta.IsNoMatchError(err) {
		return known, nil
	}
	if err != nil {
		return nil, err
	}
	if k.mappings == nil {
		k.mappings = map[string]*meta.RESTMapping{}
	}
	k.mappings[kind] = mapping
	return mapping, nil
}
