package kind

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
	"github.com/seatrial/seatrial/harness/internal/plumbing/etcd"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// kindCluster is a kind cluster, for all the runs that it serves.
type kindCluster struct {
	*reservation
	image   nodeImage
	agent   string
	offline bool
	size    size
	// token is the administrator's, and opens the relays.
	token string

	controlPlane *node
	workers      []*node
	config       *rest.Config
	kube         *kube.Client
	ca           tls.Certificate
	etcd         etcd.Store
	fresh        snapshot
	// stop ends the servers that the cluster calls.
	stop []func() error

	// images are the present run's.
	images atomic.Pointer[cluster.Images]
	pulls  pulls
	// cutOff is set once the relay has dropped the harness's listeners.
	cutOff atomic.Bool
	broken atomic.Bool
}

func newKindCluster(c *reservation, image nodeImage, agent string, offline bool) *kindCluster {
	s := &kindCluster{reservation: c, image: image, agent: agent, offline: offline, token: rand.Text()}
	s.images.Store(new(cluster.Images))
	return s
}

// serves reports whether the cluster can be reset for a run.
func (s *kindCluster) serves(needed size) bool {
	return !s.broken.Load() && !s.cutOff.Load() && s.size.covers(needed)
}

func (s *kindCluster) controlPlaneName() string { return s.name + "-control-plane" }

func (s *kindCluster) nodes() []*node { return append([]*node{s.controlPlane}, s.workers...) }

func (s *kindCluster) nodeNames() []string {
	var names []string
	for _, n := range s.nodes() {
		names = append(names, n.name)
	}
	return names
}

func (s *kindCluster) node(name string) (*node, error) {
	for _, n := range s.nodes() {
		if n.name == name {
			return n, nil
		}
	}
	return nil, fmt.Errorf("cluster %s has no node %q", s.name, name)
}

func (s *kindCluster) disconnect() {
	for _, stop := range s.stop {
		_ = stop()
	}
}

// node is a node's container. Its relay is many times quicker than the engine's exec.
type node struct {
	name, address string
	relay         wire.Relay
	// parked is set on a worker that the present run does not need.
	parked bool
}

func (n *node) run(ctx context.Context, argv ...string) ([]byte, error) {
	return n.feed(ctx, nil, argv...)
}

func (n *node) feed(ctx context.Context, input []byte, argv ...string) ([]byte, error) {
	output, err := n.relay.Run(ctx, input, argv...)
	if err != nil {
		return nil, fmt.Errorf("node %s: %w", n.name, err)
	}
	return output, nil
}

// shell runs a script, whose arguments are $1 and on.
func (n *node) shell(ctx context.Context, script string, args ...string) error {
	_, err := n.run(ctx, append([]string{"bash", "-euc", script, "bash"}, args...)...)
	return err
}

// each calls do for all items at once.
func each[T any](items []T, do func(T) error) error {
	errs := make([]error, len(items))
	var group sync.WaitGroup
	for i, item := range items {
		group.Go(func() { errs[i] = do(item) })
	}
	group.Wait()
	return errors.Join(errs...)
}

// until repeats try, for a state that no watch tells of. If ctx ends first, the
// error holds the last that try gave.
func until(ctx context.Context, try func() error) error {
	var last error
	for {
		err := try()
		if err == nil {
			return nil
		} else if last == nil || ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", context.Cause(ctx), last)
		case <-time.After(100 * time.Millisecond):
		}
	}
}
