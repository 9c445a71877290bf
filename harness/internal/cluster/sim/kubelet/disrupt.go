package kubelet

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// running returns the instances of the named containers, or of all.
func (p *pod) running(names ...string) []*instance {
	p.mu.Lock()
	defer p.mu.Unlock()
	var instances []*instance
	for _, s := range slices.Concat(p.inits, p.apps) {
		if s.isRunning() && (len(names) == 0 || slices.Contains(names, s.spec().Name)) {
			instances = append(instances, s.current)
		}
	}
	return instances
}

// Kill returns once the named containers of a pod, or all, are dead.
func (k *Kubelet) Kill(uid types.UID, names []string) error {
	p, err := k.pod(uid)
	if err != nil {
		return err
	}
	instances := p.running(names...)
	if len(instances) == 0 {
		return fmt.Errorf("pod %s has no such container running", p.latest.Load().Name)
	}
	kill(instances)
	return nil
}

func kill(instances []*instance) {
	for _, i := range instances {
		i.process.Kill()
	}
	for _, i := range instances {
		<-i.done
	}
}

// Freeze stops what runs in a pod. Its node goes on probing it.
func (k *Kubelet) Freeze(ctx context.Context, uid types.UID) (undo func() error, err error) {
	p, err := k.pod(uid)
	if err != nil {
		return nil, err
	}
	instances := p.running()
	if len(instances) == 0 {
		return nil, fmt.Errorf("pod %s has no container running", p.latest.Load().Name)
	}
	thaw := freeze(instances)
	// A stub is probed only while it could fail.
	ctx, cancel := context.WithCancel(ctx)
	stubs := slices.DeleteFunc(slices.Clone(instances), func(i *instance) bool { return !i.isStub })
	for _, i := range stubs {
		ctx, cancel := i.lifetime(ctx)
		context.AfterFunc(ctx, cancel)
		go i.probeReadiness(ctx)
		go i.probeLiveness(ctx)
	}
	return func() error {
		cancel()
		thaw()
		for _, i := range stubs {
			p.change(func() { i.ready = i.ready || !i.thawed.IsShut() })
		}
		return nil
	}, nil
}

func freeze(instances []*instance) (thaw func()) {
	apply := func(i *instance, move func()) {
		i.pod.change(func() {
			if move(); i.exit == nil {
				i.process.Freeze(i.thawed.IsShut())
			}
		})
	}
	for _, i := range instances {
		apply(i, i.thawed.Shut)
	}
	return func() {
		for _, i := range instances {
			apply(i, i.thawed.Open)
		}
	}
}

// PauseNode freezes a node's kubelet and containers.
func (k *Kubelet) PauseNode(ctx context.Context, name string) (undo func() error, err error) {
	n, instances, err := k.silence(name)
	if err != nil {
		return nil, err
	}
	thaw := freeze(instances)
	return func() error {
		thaw()
		return k.revive(ctx, n)
	}, nil
}

// LoseNode kills a node's containers and silences its kubelet.
func (k *Kubelet) LoseNode(ctx context.Context, name string) (undo func() error, err error) {
	n, instances, err := k.silence(name)
	if err != nil {
		return nil, err
	}
	n.lost.Add(1)
	kill(instances)
	return func() error {
		n.lost.Add(-1)
		return k.revive(ctx, n)
	}, nil
}

// silence stops a node's kubelet, and returns what runs there.
func (k *Kubelet) silence(name string) (*node, []*instance, error) {
	n := k.nodes[name]
	if n == nil {
		return nil, nil, fmt.Errorf("there is no node %q", name)
	}
	n.awake.Shut()
	var pods []*pod
	k.mu.Lock()
	for _, p := range k.pods {
		if p.node == n {
			pods = append(pods, p)
		}
	}
	k.mu.Unlock()
	var instances []*instance
	for _, p := range pods {
		instances = append(instances, p.running()...)
	}
	return n, instances, nil
}

// revive does not wait for the heartbeat: the API server may be stopped too.
func (k *Kubelet) revive(ctx context.Context, n *node) error {
	n.awake.Open()
	go k.report(ctx, n) //nolint:errcheck // the next heartbeat tries again
	return nil
}
