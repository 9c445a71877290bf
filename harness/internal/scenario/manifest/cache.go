package manifest

import (
	"bytes"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// Cache reads each path once, for runs whose variables differ only by their
// namespace. A Kustomization with large CRDs takes seconds. It is safe for concurrent use.
type Cache struct {
	mu    sync.Mutex
	paths map[string][]cached
}

// cached is a document as JSON, in the namespace of the run that read it.
type cached struct {
	text      []byte
	namespace string
	pos       scenario.Pos
}

// Read is r.Read, but its documents know only their own place. A nil Cache keeps nothing.
func (c *Cache) Read(r Reader, path string) ([]Document, error) {
	if c == nil {
		return r.Read(path)
	}
	namespace, _ := r.Vars["namespace"].(string)
	saved, err := c.load(r, path, namespace)
	documents := make([]Document, len(saved))
	for i, s := range saved {
		documents[i] = Document{Object: &unstructured.Unstructured{}, Pos: s.pos}
		if err := documents[i].Object.UnmarshalJSON(bytes.ReplaceAll(s.text, []byte(s.namespace), []byte(namespace))); err != nil {
			return nil, err
		}
	}
	return documents, err
}

func (c *Cache) load(r Reader, path, namespace string) ([]cached, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if saved, known := c.paths[path]; known {
		return saved, nil
	}
	documents, err := r.Read(path)
	if err != nil {
		return nil, err
	}
	saved := make([]cached, len(documents))
	for i, document := range documents {
		saved[i] = cached{namespace: namespace, pos: document.Pos}
		if saved[i].text, err = document.Object.MarshalJSON(); err != nil {
			return nil, err
		}
	}
	if c.paths == nil {
		c.paths = map[string][]cached{}
	}
	c.paths[path] = saved
	return saved, nil
}
