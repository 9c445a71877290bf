package bench

import (
	"context"
	"log/slog"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/controlplane"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim/network"
)

// BenchmarkEmptyScenario is a whole run, from reading the file to writing the report,
// against the four programs until the controllers are at work. The target is a ratio of 1.5.
func BenchmarkEmptyScenario(b *testing.B) {
	const empty = `steps: [{if: "false", settle: {}}]` // a scenario must list a step
	execute(b, empty, nil)                             // warms the caches
	compare(b, func() time.Duration { return startPrograms(b) }, func() time.Duration {
		began := time.Now()
		execute(b, empty, nil)
		return time.Since(began)
	})
}

func startPrograms(b *testing.B) time.Duration {
	programs, err := binaries.Source{Offline: true}.Get(b.Context(), slog.New(slog.DiscardHandler))
	require.NoError(b, err)
	free, err := net.Listen("tcp4", "127.0.0.1:0")
	require.NoError(b, err)
	require.NoError(b, free.Close())
	dir := b.TempDir()
	b.Chdir(dir)
	ctx, fail := context.WithCancelCause(b.Context())
	defer fail(nil)

	began := time.Now()
	plane, err := controlplane.New(controlplane.Config{
		Programs: programs.Paths, Minor: programs.Version.Minor, Dir: dir, LogDir: dir, Services: network.Shared.Services, Fail: fail,
		Address: netip.MustParseAddrPort(free.Addr().String()),
	})
	require.NoError(b, err)
	defer plane.Stop()
	require.NoError(b, plane.Start(ctx))
	config := plane.Client(controlplane.Admin)
	config.QPS = -1
	accounts := kubernetes.NewForConfigOrDie(config).CoreV1().ServiceAccounts(metav1.NamespaceDefault)
	require.NoError(b, wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		_, err := accounts.Get(ctx, "default", metav1.GetOptions{})
		return err == nil, nil
	}))
	return time.Since(began)
}
