package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"os"
	"path"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/controlplane"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/kubelet"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/network"
	"github.com/seatrial/seatrial/harness/internal/plumbing/child"
)

// Host is the cluster, as the harness calls it. Boot comes first.
type Host struct {
	ctx   context.Context
	dir   string
	files *net.UnixConn
	front net.Listener
	kept  atomic.Bool
	// health ends with the cause of the cluster's failure.
	health context.Context
	fail   context.CancelCauseFunc

	booting     sync.Mutex
	offline     bool
	network     *network.Network
	plane       *controlplane.Plane
	toAPIServer func(net.Conn) (net.Conn, error)
	kubelet     *kubelet.Kubelet
	// snapshot is what Reset goes back to.
	snapshot *controlplane.Snapshot

	processes table[child.Process]
	undos     table[func() error]
	// proxies are the addresses at which operators were told to find the API server.
	proxies table[net.Addr]
}

func (h *Host) stop() {
	h.booting.Lock()
	defer h.booting.Unlock()
	h.stopProcesses()
	if h.kubelet != nil {
		h.kubelet.Wait()
	}
	if h.plane != nil {
		h.plane.Stop()
	}
}

// Broken returns when the cluster has failed, or has been told to end.
func (h *Host) Broken(_ None, breakage *Breakage) error {
	<-h.health.Done()
	cause := context.Cause(h.health)
	if h.ctx.Err() != nil {
		cause = errors.New("the cluster's process was told to end")
	}
	breakage.Unsupported, _ = errors.AsType[*cluster.UnsupportedError](cause)
	breakage.Message = cause.Error()
	return nil
}

// Listen sends a listener that pods and local operators can dial.
func (h *Host) Listen(None, *None) error {
	listener, err := net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(netip.AddrPortFrom(h.network.Control, 0)))
	if err != nil {
		return err
	}
	h.proxies.add(listener.Addr())
	return errors.Join(SendFile(h.files, listener), listener.Close())
}

// Keep lets the cluster outlive the harness. Local operators do not. Those in pods
// reach the API server where the proxy was, or they would crash and hide what failed.
func (h *Host) Keep(None, *None) error {
	h.kept.Store(true)
	h.stopProcesses()
	for _, address := range h.proxies.all() {
		// That of an earlier run on this cluster may have gone to somebody else.
		if listener, err := net.Listen("tcp4", address.String()); err == nil {
			go network.Relay(listener, h.toAPIServer)
		}
	}
	return nil
}

// Rediscover restarts the controller-manager, if there are CRDs that it may not know.
func (h *Host) Rediscover(None, *None) error { return h.plane.Rediscover(h.ctx) }

// DeleteDisk removes a disk's data.
func (h *Host) DeleteDisk(name string, _ *None) error {
	return os.RemoveAll(h.kubelet.HostPath("", path.Join(kubelet.DisksPath, name)))
}

// table numbers values for the harness to refer to.
type table[T any] struct {
	mu     sync.Mutex
	last   int
	values map[int]T
}

func (t *table[T]) add(value T) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.values == nil {
		t.values = map[int]T{}
	}
	t.last++
	t.values[t.last] = value
	return t.last
}

func (t *table[T]) get(id int) (T, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	value, ok := t.values[id]
	if !ok {
		return value, fmt.Errorf("nothing has the number %d", id)
	}
	return value, nil
}

func (t *table[T]) all() []T {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Values(t.values))
}
