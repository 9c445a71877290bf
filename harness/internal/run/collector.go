package run

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// How long the garbage collector can take to learn of a new kind: after a
// restart, and by its own discovery, whose period is fixed at 30 s.
const (
	restartedCollector = 10 * time.Second
	unaidedCollector   = 45 * time.Second
)

// collector keeps the garbage collector's start-up delay from being held against an operator.
type collector struct {
	cluster cluster.Cluster

	mu sync.Mutex
	// unknown is set while a kind has been defined since the collector last looked.
	unknown bool
	ready   time.Time
	// young holds when each kind was defined, until an object of it is applied.
	young map[schema.GroupKind]time.Time
}

// observe notes new CRDs, whoever made them.
func (c *collector) observe(r history.Record) {
	if r.Change == nil || r.Change.Type != history.Added || r.Change.Resource != "customresourcedefinitions" {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unknown, c.ready = true, time.Now().Add(unaidedCollector)
	spec := graph.Fields(r.Change.Object.Object).Map("spec")
	c.young[schema.GroupKind{Group: spec.String("group"), Kind: spec.String("names", "kind")}] = time.Now()
}

// isYoung reports, once, whether the API server would hold up a create of that kind.
func (c *collector) isYoung(kind schema.GroupKind) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer delete(c.young, kind)
	return time.Since(c.young[kind]) < 5*time.Second
}

// catchUp tells the collector of the kinds that it does not know, where the cluster can.
// The time that this takes is the harness's, so ctx must not carry a step's timeout.
func (c *collector) catchUp(ctx context.Context) error {
	rediscoverer, ok := c.cluster.(cluster.Rediscoverer)
	c.mu.Lock()
	due := ok && c.unknown
	c.unknown = c.unknown && !due
	c.mu.Unlock()
	if !due {
		return nil
	}
	if err := rediscoverer.Rediscover(ctx); err != nil {
		return fmt.Errorf("restarting the garbage collector: %w", err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.unknown {
		c.ready = time.Now().Add(restartedCollector)
	}
	return nil
}

// readyBy is when the collector surely knows every kind.
func (c *collector) readyBy() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now := time.Now(); now.After(c.ready) {
		return now
	}
	return c.ready
}
