package sim

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/rpc"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/controlplane"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/host"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/kubelet"
)

// releaseLimit is how long a cluster's process may take to end by itself.
const releaseLimit = 5 * time.Second

// simCluster is the harness's end of a cluster's process.
type simCluster struct {
	dir, logPath string
	// address is the API server's, on the machine's loopback.
	address      string
	credentials  controlplane.Credentials
	ca           tls.Certificate
	noNamespaces string

	process *os.Process
	exited  chan struct{}
	calls   *rpc.Client
	broken  chan error
	// ended is set by Release and by Keep.
	ended atomic.Bool
	// removed is the bytes of the CRDs that resets have removed.
	removed int

	// filesMu keeps a call and its file together.
	filesMu sync.Mutex
	files   *net.UnixConn
}

var _ interface {
	cluster.Cluster
	cluster.Authority
	cluster.Rediscoverer
	cluster.Disks
	cluster.Containers
	cluster.Machines
	cluster.Network
} = (*simCluster)(nil)

const none = host.None(false)

// call runs a method of host.Host.
func call[Result any](ctx context.Context, c *simCluster, method string, argument any) (Result, error) {
	var result, zero Result
	select {
	case done := <-c.calls.Go("Host."+method, argument, &result, nil).Done:
		if _, remote := errors.AsType[rpc.ServerError](done.Error); done.Error != nil && !remote {
			return zero, fmt.Errorf("the cluster's process has ended (see %s): %w", c.logPath, done.Error)
		}
		return result, done.Error
	case <-ctx.Done():
		return zero, context.Cause(ctx)
	}
}

// tell runs a method that has no result.
func (c *simCluster) tell(ctx context.Context, method string, argument any) error {
	_, err := call[host.None](ctx, c, method, argument)
	return err
}

func (c *simCluster) watch() {
	breakage, err := call[host.Breakage](context.Background(), c, "Broken", none)
	switch {
	case c.ended.Load():
	case err != nil:
		c.broken <- err
	case breakage.Unsupported != nil:
		c.broken <- breakage.Unsupported
	default:
		c.broken <- errors.New(breakage.Message)
	}
}

func (c *simCluster) Broken() <-chan error { return c.broken }

func (c *simCluster) Config() *rest.Config {
	return c.credentials.Config(controlplane.Admin, c.address)
}

func (c *simCluster) CA() tls.Certificate { return c.ca }

func (c *simCluster) Listen(ctx context.Context, _ cluster.Origin) (net.Listener, error) {
	c.filesMu.Lock()
	defer c.filesMu.Unlock()
	if err := c.tell(context.WithoutCancel(ctx), "Listen", none); err != nil {
		return nil, err
	}
	socket, err := host.ReceiveFile(c.files)
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	return net.FileListener(socket)
}

func (c *simCluster) Rediscover(ctx context.Context) error { return c.tell(ctx, "Rediscover", none) }

// CreateDisk only names a folder. The first pod with a program makes it.
func (c *simCluster) CreateDisk(_ context.Context, name, _ string) (corev1.PersistentVolumeSource, error) {
	return corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: path.Join(kubelet.DisksPath, name)}}, nil
}

func (c *simCluster) DeleteDisk(ctx context.Context, name string) error {
	return c.tell(ctx, "DeleteDisk", name)
}

// Release does its work even if ctx has ended: it is quick.
func (c *simCluster) Release(context.Context) error {
	if c.ended.Swap(true) {
		return nil
	}
	_, _ = c.calls.Close(), c.files.Close() // the order to end
	select {
	case <-c.exited:
	case <-time.After(releaseLimit):
		_ = c.process.Kill() // all that it started dies with it
		<-c.exited
	}
	return os.RemoveAll(c.dir)
}

func (c *simCluster) Keep(ctx context.Context) (string, error) {
	kubeconfig := filepath.Join(c.dir, "kubeconfig")
	err := errors.Join(
		c.credentials.WriteKubeconfig(kubeconfig, controlplane.Admin, c.address),
		os.WriteFile(filepath.Join(c.dir, "pid"), []byte(strconv.Itoa(c.process.Pid)+"\n"), 0o600),
	)
	if err == nil {
		err = c.tell(ctx, "Keep", none)
	}
	if err != nil {
		return "", errors.Join(err, c.Release(ctx))
	}
	c.ended.Store(true)
	return kubeconfig, errors.Join(c.calls.Close(), c.files.Close())
}
