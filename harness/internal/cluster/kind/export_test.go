//go:build engine

package kind

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/agent"
)

// TimeBare is how long kind takes to make two nodes whose system pods are ready.
// Of Seatrial it uses only what the offline node image cannot do without.
func TimeBare(b *testing.B) time.Duration {
	ctx := b.Context()
	opened, err := New(ctx, cluster.Options{Offline: true})
	require.NoError(b, err)
	defer func() { require.NoError(b, opened.Close(context.WithoutCancel(ctx))) }()
	k := opened.(*backend)
	image, err := k.findImage(ctx)
	require.NoError(b, err)
	binary, err := agent.Build(ctx, k.options.Log)
	require.NoError(b, err)
	owned, err := newReservation(k.engine)
	require.NoError(b, err)
	s := newKindCluster(owned, image, binary, true)
	k.kindCluster = s
	shared, err := s.createSurroundings(ctx)
	require.NoError(b, err)
	config, err := s.kindConfig(size{workers: 1}, shared)
	require.NoError(b, err)

	began := time.Now()
	require.NoError(b, s.boot(ctx, config))
	for _, step := range []func(context.Context) error{s.findNodes, s.connect, s.startPodNetwork} {
		require.NoError(b, step(ctx))
	}
	require.NoError(b, s.awaitSystemPods(ctx, allReady))
	return time.Since(began)
}

func allReady(pods []*corev1.Pod) error {
	const expected = 4 + 2 + 2 // the control plane, and two each of kube-proxy and CoreDNS
	if len(pods) < expected || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !podReady(pod) }) {
		return errors.New("a system pod is not ready")
	}
	return nil
}
