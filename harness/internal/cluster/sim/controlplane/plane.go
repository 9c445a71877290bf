// Package controlplane runs etcd, the API server, the controller-manager and
// the scheduler as local processes.
package controlplane

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/cluster/sim/gate"
)

const (
	// startLimit is generous: a program that exits is noticed at once.
	startLimit = 3 * time.Minute
	// hangLimit is how long the API server or etcd may go without answering.
	hangLimit = 45 * time.Second
)

// Config says where a control plane runs.
type Config struct {
	// Programs holds a path for each of Names.
	Programs map[string]string
	// Minor is their version of Kubernetes, such as 24.
	Minor int
	// Dir takes keys, sockets and data. It must be closed to other users.
	Dir, LogDir string
	// CacheDir, if set, keeps what speeds up the next start.
	CacheDir string
	// Address is where the API server listens.
	Address  netip.AddrPort
	Services netip.Prefix
	// Tunnel, if set, is the URL of the proxy by which the API server calls pods.
	Tunnel string
	// Processors, if set, is how many each program may use. Threads beyond a
	// cluster's share of the machine only spend time on looking for work.
	Processors int
	// Lasting makes it cheap to keep, at the cost of a slower start.
	Lasting bool
	// CRDs are there from the start, and are no part of a Snapshot.
	CRDs CRDs
	// Fail is told when a program dies or hangs.
	Fail func(error)
}

// Plane is a running control plane.
type Plane struct {
	Credentials

	config Config
	health rest.Interface
	// serving is shut while the API server is stopped on purpose.
	serving gate.Gate

	mu      sync.Mutex
	running map[string]*program
	stopped bool
	// discovered are the CRDs that the controller-manager was last started with.
	discovered map[string]stored
}

// New prepares a control plane. Stop ends whatever Start has started.
func New(config Config) (*Plane, error) {
	credentials, err := newCredentials(config.Address.Addr().AsSlice(), config.Services.Addr().Next().AsSlice())
	if err != nil {
		return nil, err
	}
	if err := credentials.write(config.Dir, config.Address.String()); err != nil {
		return nil, err
	}
	admin := credentials.Config(Admin, config.Address.String())
	admin.QPS = -1
	client, err := kubernetes.NewForConfig(admin)
	if err != nil {
		return nil, err
	}
	return &Plane{Credentials: credentials, config: config, health: client.RESTClient(), running: map[string]*program{}}, nil
}

// Start returns once the API server is ready and the rest have been launched.
// Config.Dir must be the working directory.
// Until ctx ends, it watches that the API server goes on answering.
func (p *Plane) Start(ctx context.Context) error {
	if err := p.start(Etcd); err != nil {
		return err
	}
	// An API server that finds no etcd backs off for a second.
	err := poll(ctx, Etcd, func(ctx context.Context) error {
		conn, err := dialEtcd(ctx)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	if err != nil {
		return err
	}
	planted, err := p.config.plant(ctx)
	if err != nil {
		slog.Warn("the saved roles are not used", "error", err)
	}
	if err := p.config.CRDs.plant(ctx); err != nil {
		return err
	}
	if err := p.startAPIServer(ctx); err != nil {
		return err
	}
	if !planted {
		if err := p.config.harvest(ctx); err != nil {
			slog.Warn("the roles are not saved for the next start", "error", err)
		}
	}
	go p.watchHealth(ctx)
	return p.start(controllerManager, kubeScheduler)
}

func (p *Plane) start(names ...string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, name := range names {
		if err := p.launch(name); err != nil {
			return err
		}
	}
	return nil
}

func (p *Plane) startAPIServer(ctx context.Context) error {
	if err := p.start(apiServer); err != nil {
		return err
	}
	return poll(ctx, apiServer, func(ctx context.Context) error { return p.ask(ctx, "/readyz") })
}

func (p *Plane) ask(ctx context.Context, path string) error {
	return p.health.Get().AbsPath(path).MaxRetries(0).Do(ctx).Error()
}

func poll(ctx context.Context, name string, try func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, 40*time.Millisecond, startLimit, true, func(ctx context.Context) (bool, error) {
		last = try(ctx)
		return last == nil, nil
	})
	if err != nil {
		return fmt.Errorf("%s is not ready: %w", name, errors.Join(last, context.Cause(ctx)))
	}
	return nil
}

func (p *Plane) watchHealth(ctx context.Context) {
	const period = 5 * time.Second
	// Failures are counted, not timed, so that a suspended laptop is not a hang.
	failures := 0
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, period)
		defer cancel()
		err := p.ask(ctx, "/livez")
		if failures++; err == nil || p.serving.IsShut() {
			failures = 0
		}
		if failures >= int(hangLimit/period) {
			p.config.Fail(fmt.Errorf("%s or %s has not answered for %s: %w", apiServer, Etcd, hangLimit, err))
		}
	}, period)
}

// Client is a user's configuration. Its requests wait while the API server is
// stopped, so that an informer does not come out of the outage backed off.
func (p *Plane) Client(user string) *rest.Config {
	config := p.Config(user, p.config.Address.String())
	config.QPS = -1
	config.ContentType = "application/vnd.kubernetes.protobuf"
	config.WarningHandler = rest.NoWarnings{}
	config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		if err := p.serving.Pass(ctx); err != nil {
			return nil, err
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	return config
}

// StopAPIServer kills the API server. The controller-manager and the scheduler
// go with it, as they do when they cannot renew their leases.
func (p *Plane) StopAPIServer() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.serving.Shut()
	p.halt(apiServer, controllerManager, kubeScheduler)
}

// ResumeAPIServer undoes one StopAPIServer.
func (p *Plane) ResumeAPIServer(ctx context.Context) error {
	defer p.serving.Open()
	if p.serving.Holds() > 1 {
		return nil
	}
	if err := p.startAPIServer(ctx); err != nil {
		return err
	}
	return p.start(controllerManager, kubeScheduler)
}

// Stop kills every program, for good.
func (p *Plane) Stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
	p.halt(Names...)
}
