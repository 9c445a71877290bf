package sim

import (
	"context"
	"fmt"
	"net/netip"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/host"
)

func (c *simCluster) Kill(ctx context.Context, pod *corev1.Pod, containers ...string) error {
	return c.tell(ctx, "Kill", host.Containers{Pod: pod.UID, Names: containers})
}

func (c *simCluster) Freeze(ctx context.Context, pod *corev1.Pod) (cluster.Undo, error) {
	return c.disrupt(ctx, "Freeze", pod.UID)
}

func (c *simCluster) PauseNode(ctx context.Context, node string) (cluster.Undo, error) {
	return c.disrupt(ctx, "PauseNode", node)
}

func (c *simCluster) LoseNode(ctx context.Context, node string) (cluster.Undo, error) {
	return c.disrupt(ctx, "LoseNode", node)
}

func (c *simCluster) StopAPIServer(ctx context.Context) (cluster.Undo, error) {
	return c.disrupt(ctx, "StopAPIServer", none)
}

func (c *simCluster) Drop(ctx context.Context, link cluster.Link) (cluster.Undo, error) {
	if c.noNamespaces != "" {
		return nil, &cluster.UnsupportedError{Reason: "pods have no network to disturb: " + c.noNamespaces, Blocked: true}
	}
	from, err := addresses(link.From)
	if err != nil {
		return nil, err
	}
	to, err := addresses(link.To)
	if err != nil {
		return nil, err
	}
	undo, err := c.disrupt(ctx, "Drop", host.Link{From: from, To: to, Percent: link.Percent})
	if err != nil && ctx.Err() == nil {
		return nil, &cluster.UnsupportedError{
			Reason:  fmt.Sprintf("the kernel does not take rules that drop packets (%v); load its modules nf_tables and nft_numgen", err),
			Blocked: true,
		}
	}
	return undo, err
}

func addresses(pods []*corev1.Pod) ([]netip.Addr, error) {
	var all []netip.Addr
	for _, pod := range pods {
		address, err := netip.ParseAddr(pod.Status.PodIP)
		if err != nil {
			return nil, fmt.Errorf("pod %s has no address yet", pod.Name)
		}
		all = append(all, address)
	}
	return all, nil
}

func (c *simCluster) disrupt(ctx context.Context, method string, argument any) (cluster.Undo, error) {
	id, err := call[int](ctx, c, method, argument)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) error { return c.tell(ctx, "Undo", id) }, nil
}
