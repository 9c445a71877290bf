package kind

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/harness/internal/cluster"
)

// Drop filters on the nodes of one end only, so that a packet meets the rule
// once. Where a node forwards, a Service's address is already its pod's.
func (l *lease) Drop(ctx context.Context, link cluster.Link) (cluster.Undo, error) {
	table := "seatrial-drop-" + rand.Text()[:8]
	near := link.From
	if len(near) == 0 {
		near = link.To
	}
	if len(near) == 0 {
		return nil, errors.New("a link needs pods at one end")
	}
	rules := map[*node]string{}
	for _, pod := range near {
		n, err := l.node(pod.Spec.NodeName)
		if err != nil {
			return nil, fmt.Errorf("pod %s: %w", pod.Name, err)
		}
		if rules[n], err = dropRules(table, localTo(n.name, link)); err != nil {
			return nil, err
		}
	}
	nodes := slices.DeleteFunc(l.nodes(), func(n *node) bool { return rules[n] == "" })
	undo := l.track(func(ctx context.Context) error {
		return each(nodes, func(n *node) error { return n.dropTable(ctx, table) })
	})
	return undo, each(nodes, func(n *node) error {
		_, err := n.feed(ctx, []byte(rules[n]), "nft", "-f", "-")
		return err
	})
}

// localTo narrows the filtering end of a link to the pods of one node.
func localTo(node string, link cluster.Link) cluster.Link {
	end := &link.From
	if len(link.From) == 0 {
		end = &link.To
	}
	*end = slices.DeleteFunc(slices.Clone(*end), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != node })
	return link
}

func dropRules(table string, link cluster.Link) (string, error) {
	from, errFrom := addressMatch("saddr", link.From)
	to, errTo := addressMatch("daddr", link.To)
	chance := ""
	if link.Percent < 100 {
		chance = fmt.Sprintf("numgen random mod 10000 < %d ", int(math.Round(link.Percent*100)))
	}
	return fmt.Sprintf(`table inet %s {
	chain forward {
		type filter hook forward priority -10
		%s%s%sdrop
	}
}`, table, from, to, chance), errors.Join(errFrom, errTo)
}

func addressMatch(field string, pods []*corev1.Pod) (string, error) {
	if len(pods) == 0 {
		return "", nil
	}
	var addresses []string
	for _, pod := range pods {
		address, err := netip.ParseAddr(pod.Status.PodIP)
		if err != nil || pod.Spec.HostNetwork {
			return "", fmt.Errorf("pod %s has no address of its own", pod.Name)
		}
		addresses = append(addresses, address.String())
	}
	return fmt.Sprintf("ip %s { %s } ", field, strings.Join(addresses, ", ")), nil
}

// dropTable adds the table first, so that a missing one is no error.
func (n *node) dropTable(ctx context.Context, table string) error {
	_, err := n.run(ctx, "nft", fmt.Sprintf("add table inet %s; delete table inet %[1]s", table))
	return err
}
