// Package cluster is what a run asks of a backend. The backends are in the
// packages below it.
package cluster

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
	"github.com/seatrial/seatrial/harness/internal/plumbing/child"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// Options are a backend's settings for one invocation.
type Options struct {
	Offline bool
	// Kubernetes is a version such as 1.24 or v1.24.3, or empty for the default.
	Kubernetes string
	// ControlPlane is a folder with another version's programs, for sim.
	ControlPlane string
	// NodeImage replaces kind's default node image.
	NodeImage string
	// Context names the kubeconfig context of an existing cluster.
	Context string
	// Log takes progress that a waiting user should see, at level Info.
	Log *slog.Logger
}

// Version is Kubernetes, read. It is zero if none is asked for.
func (o Options) Version() (version binaries.Version, err error) {
	if o.Kubernetes == "" {
		return version, nil
	}
	if version, err = binaries.ParseVersion(o.Kubernetes); err != nil {
		return version, fmt.Errorf("--kubernetes: %w", err)
	}
	return version, nil
}

// Backend hands out clusters. It is safe for concurrent use.
type Backend interface {
	// Acquire returns a cluster that holds nothing of an earlier run that could
	// affect this one, with its nodes Ready. ctx bounds only the call.
	Acquire(ctx context.Context, spec Spec) (Cluster, error)
	Traits() Traits
	// Close removes every cluster but those that were kept.
	Close(ctx context.Context) error
}

// Screener is a backend that can tell from a scenario that it cannot run it.
type Screener interface {
	// Screen returns an UnsupportedError before anything is built or downloaded.
	Screen(*scenario.Scenario) error
}

// Traits are what a backend is like. Nothing above it goes by its name.
type Traits struct {
	// Parallel is how many runs at once the backend and this machine bear.
	Parallel int
	// Capacity, if set, is how many may be open, at work or waiting. It follows the memory that they take.
	Capacity int
	// ClusterPerRun means that more runs than that can be asked for.
	ClusterPerRun bool
	// Shared means that the cluster has other users.
	Shared bool
	// StubsByDefault means that an image with no entry is a stub, and is not pulled.
	StubsByDefault bool
	// OS is the system that its containers' programs are built for.
	OS string
	// Emulated lists what stands in for the real thing in every run.
	Emulated []string
}

// Spec is what one run needs.
type Spec struct {
	// Nodes are added to one plain worker.
	Nodes  []scenario.NodePool
	Images Images
	// LogDir takes the logs of the cluster's own programs.
	LogDir string
	// Reuse, if set, says that more runs are to come.
	Reuse *Reuse
}

// Reuse lets a backend that starts a cluster for each run reset one instead.
type Reuse struct {
	// CRDs may stay, without their resources, for the next run with the same Owner.
	CRDs  []string
	Owner string
	// Unused asks for a cluster that no run has had. It may begin with those CRDs.
	Unused bool
}

// Cluster is one run's cluster. Further abilities are optional interfaces.
type Cluster interface {
	// Config is an administrator's, with a bearer token and an embedded CA. Any
	// process of this machine can use it.
	Config() *rest.Config
	// Listen returns a listener in this process that from can dial at its Addr.
	Listen(ctx context.Context, from Origin) (net.Listener, error)
	// Start runs a local operator where its packets for pods and Services stay
	// on this machine. The process dies with the harness.
	Start(ctx context.Context, cmd child.Command) (child.Process, error)
	// Broken yields the cause if the cluster fails by itself, not by a fault.
	Broken() <-chan error
	// Release gives the cluster back, with any fault undone.
	Release(ctx context.Context) error
	// Keep is Release for a cluster that must outlive the harness, untouched. It
	// returns the path of an administrator's kubeconfig.
	Keep(ctx context.Context) (kubeconfig string, err error)
}

// Origin is who dials a listener.
type Origin int

// The origins.
const (
	FromPods    Origin = iota
	FromProcess        // one that Start started
)

// Authority is a cluster whose CA can sign, so that its pods trust the proxy.
type Authority interface {
	CA() tls.Certificate
}

// Rediscoverer can cut short the garbage collector's wait for new CRDs.
type Rediscoverer interface {
	// Rediscover is called when new CRDs are established. It returns once a new
	// controller manager runs, whose caches may still be filling.
	Rediscover(ctx context.Context) error
}

// Health is a cluster that can fail some time before Broken says so.
type Health interface {
	// AwaitHealth returns once nothing is wrong that no fault explains, or with
	// what is still wrong when ctx ends.
	AwaitHealth(ctx context.Context) error
}

// Disks is a cluster whose nodes can hold the volumes that the harness provisions.
type Disks interface {
	// CreateDisk returns the source of a new, empty volume that any user can
	// write to. An empty node means that every node must see the same data.
	CreateDisk(ctx context.Context, name, node string) (corev1.PersistentVolumeSource, error)
	DeleteDisk(ctx context.Context, name string) error
}

// UnsupportedError says what a backend cannot do here. It makes a run skipped.
type UnsupportedError struct {
	// Reason gives the cause and, where there is one, the cure.
	Reason string
	// Blocked means that this is no limit of the backend: the scenario or the machine
	// lacks something. A report with such a run is no full answer.
	Blocked bool
}

func (e *UnsupportedError) Error() string { return e.Reason }

// InconclusiveError says why a run shows too little to judge the operator by. It
// makes the run inconclusive.
type InconclusiveError struct {
	// Reason gives the cause and, where there is one, the cure.
	Reason string
}

func (e *InconclusiveError) Error() string { return e.Reason }
