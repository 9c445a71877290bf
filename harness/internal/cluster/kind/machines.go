package kind

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/agent/wire"
)

const (
	apiServer         = "kube-apiserver"
	controllerManager = "kube-controller-manager"
	scheduler         = "kube-scheduler"
	manifests         = "/etc/kubernetes/manifests"
	// restartWithin allows for a kubelet that is starved of processor time.
	restartWithin = time.Minute
)

// unplugged drops all of a node's traffic but its relay's.
var unplugged = fmt.Sprintf(`table inet seatrial-lost {
	chain input { type filter hook input priority -10; iifname "eth0" tcp dport %[1]d accept; iifname "eth0" drop; }
	chain output { type filter hook output priority -10; oifname "eth0" tcp sport %[1]d accept; oifname "eth0" drop; }
	chain forward { type filter hook forward priority -10; policy drop; }
}`, wire.RelayPort)

// silence applies a fault that makes a part of the cluster look broken. A fault
// that fails half way is undone when the run ends.
func (l *lease) silence(ctx context.Context, part string, do, undo cluster.Undo) (cluster.Undo, error) {
	if _, taken := l.silenced.LoadOrStore(part, true); taken {
		return nil, fmt.Errorf("%s is already down by another fault", part)
	}
	heal := l.track(func(ctx context.Context) error {
		err := undo(ctx)
		if err == nil {
			l.silenced.Delete(part)
		}
		return err
	})
	return heal, do(ctx)
}

func (l *lease) worker(name string) (*node, error) {
	if name == l.controlPlane.name {
		return nil, &cluster.UnsupportedError{Reason: "on kind, a node fault cannot hit the control plane's node; select a pod on a worker", Blocked: true}
	}
	return l.node(name)
}

func (l *lease) PauseNode(ctx context.Context, name string) (cluster.Undo, error) {
	if _, err := l.worker(name); err != nil {
		return nil, err
	}
	command := func(verb string) cluster.Undo {
		return func(ctx context.Context) error {
			_, err := l.engine.Run(ctx, verb, name)
			return err
		}
	}
	return l.silence(ctx, name, command("pause"), command("unpause"))
}

// LoseNode leaves the node's container running, because one that is restarted
// comes back with another address.
func (l *lease) LoseNode(ctx context.Context, name string) (cluster.Undo, error) {
	n, err := l.worker(name)
	if err != nil {
		return nil, err
	}
	return l.silence(ctx, name, func(ctx context.Context) error {
		if _, err := n.feed(ctx, []byte(unplugged), "nft", "-f", "-"); err != nil {
			return err
		}
		return n.stop(ctx)
	}, func(ctx context.Context) error {
		if err := n.dropTable(ctx, "seatrial-lost"); err != nil {
			return err
		}
		_, err := n.run(ctx, "systemctl", "start", "kubelet")
		return err
	})
}

func (l *lease) StopAPIServer(ctx context.Context) (cluster.Undo, error) {
	const manifest, aside = manifests + "/" + apiServer + ".yaml", "/etc/kubernetes/" + apiServer + ".stopped"
	return l.silence(ctx, apiServer, func(ctx context.Context) error {
		if _, err := l.controlPlane.run(ctx, "mv", manifest, aside); err != nil {
			return err
		}
		return l.killSystem(ctx, apiServer)
	}, func(ctx context.Context) error {
		if err := l.controlPlane.shell(ctx, `[[ ! -e $1 ]] || mv "$1" "$2"`, aside, manifest); err != nil {
			return err
		}
		return until(ctx, func() error { return l.apiReady(ctx) })
	})
}

// Rediscover kills the controller manager, and waits for the kubelet to start it again.
func (l *lease) Rediscover(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, restartWithin, fmt.Errorf("not back in %s", restartWithin))
	defer cancel()
	if _, frozen := l.silenced.LoadOrStore(controllerManager, true); frozen {
		return nil // a restart would undo the fault
	}
	defer l.silenced.Delete(controllerManager)
	if err := l.killSystem(ctx, controllerManager); err != nil || l.down(apiServer) {
		return err
	}
	return until(ctx, func() error { return l.healthy(ctx, controllerManager) })
}

func (s *kindCluster) killSystem(ctx context.Context, container string) error {
	_, err := s.controlPlane.run(ctx, wire.Agent, "kill-system", container)
	return err
}

func (s *kindCluster) apiReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, probeWithin, errors.New("no answer"))
	defer cancel()
	if err := s.kube.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
		return fmt.Errorf("the API server is not ready: %w", err)
	}
	return nil
}
