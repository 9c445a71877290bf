package activity

import (
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/kubernetes/scheme"
)

// builtInKinds maps plurals to kinds, to name an object that was never made.
var builtInKinds = sync.OnceValue(func() map[string]string {
	kinds := map[string]string{}
	for kind := range scheme.Scheme.AllKnownTypes() {
		plural, _ := meta.UnsafeGuessKindToResource(kind)
		kinds[plural.Resource] = kind.Kind
	}
	return kinds
})
