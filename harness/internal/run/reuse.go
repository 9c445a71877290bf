package run

import (
	"slices"
	"sync"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// keptCRDs records the CRDs that a reused cluster has kept as if the run had just
// installed them, so that it is judged as it would be on a new cluster.
type keptCRDs struct {
	history.Recorder
	reuse *cluster.Reuse
	found sync.Map
}

func (k *keptCRDs) Record(r history.Record) {
	if c := r.Change; k.reuse != nil && c != nil && c.Type == history.Existed && kube.IsCRD(c.Object) && slices.Contains(k.reuse.CRDs, c.Object.GetName()) {
		c.Type = history.Added
		k.found.Store(c.Object.GetName(), true)
	}
	k.Recorder.Record(r)
}

func (k *keptCRDs) has(name string) bool {
	_, found := k.found.Load(name)
	return found
}
