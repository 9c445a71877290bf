package sim

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/controlplane"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/network"
)

// BenchmarkStartUp compares a cluster's whole life with starting the four
// programs alone, with the same flags, until the controllers are at work.
func BenchmarkStartUp(b *testing.B) {
	backend := newBackend(b)
	var bare, whole, release time.Duration
	for b.Loop() {
		bare += startBare(b, backend.programs)

		began := time.Now()
		c, err := backend.Acquire(b.Context(), cluster.Spec{})
		require.NoError(b, err)
		awaitControllers(b, b.Context(), c.Config())
		acquired := time.Now()
		require.NoError(b, c.Release(b.Context()))
		whole, release = whole+time.Since(began), release+time.Since(acquired)
	}
	b.ReportMetric(bare.Seconds()/float64(b.N), "bare-s")
	b.ReportMetric(whole.Seconds()/float64(b.N), "sim-s")
	b.ReportMetric(release.Seconds()/float64(b.N), "release-s")
	b.ReportMetric(float64(whole)/float64(bare), "sim/bare")
	require.Less(b, float64(whole)/float64(bare), 1.5)
}

func startBare(b *testing.B, programs map[string]string) time.Duration {
	free, err := net.Listen("tcp4", "127.0.0.1:0")
	require.NoError(b, err)
	require.NoError(b, free.Close())
	dir := b.TempDir()
	b.Chdir(dir)
	ctx, cancel := context.WithCancelCause(b.Context())
	defer cancel(nil)

	began := time.Now()
	plane, err := controlplane.New(controlplane.Config{
		Programs: programs, Dir: dir, LogDir: dir, Services: network.Shared.Services, Fail: cancel,
		Address: netip.MustParseAddrPort(free.Addr().String()),
	})
	require.NoError(b, err)
	defer plane.Stop()
	require.NoError(b, plane.Start(ctx))
	awaitControllers(b, ctx, plane.Client(controlplane.Admin))
	return time.Since(began)
}

func awaitControllers(b *testing.B, ctx context.Context, config *rest.Config) {
	config.QPS = -1
	accounts := kubernetes.NewForConfigOrDie(config).CoreV1().ServiceAccounts("default")
	require.NoError(b, wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		_, err := accounts.Get(ctx, "default", metav1.GetOptions{})
		return err == nil, nil
	}))
}

// BenchmarkStubs is the time until a Deployment of 1,000 stubs is ready.
func BenchmarkStubs(b *testing.B) {
	const replicas = 1000
	for b.Loop() {
		b.StopTimer()
		f := acquire(b, newBackend(b))
		b.StartTimer()
		f.apply(fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: many}, spec: {replicas: %d,
			selector: {matchLabels: {app: many}}, template: {metadata: {labels: {app: many}}, spec: {containers: [{name: c, image: member}]}}}}`, replicas))
		require.NoError(b, wait.PollUntilContextCancel(b.Context(), tick, true, func(ctx context.Context) (bool, error) {
			deployment, err := f.kube.AppsV1().Deployments("default").Get(ctx, "many", metav1.GetOptions{})
			return err == nil && deployment.Status.ReadyReplicas == replicas, err
		}))
		require.NoError(b, f.Release(b.Context()))
	}
}
