package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

const teams = 200

// BenchmarkScale settles 200 custom resources of 5 stub pods each, against the
// same Deployments with no operator and no harness. The targets are 60 s, and
// 400 MiB for the harness. The simulated nodes are a second process.
func BenchmarkScale(b *testing.B) {
	self, err := os.Executable()
	require.NoError(b, err)
	crd, err := filepath.Abs("testdata/teams.yaml")
	require.NoError(b, err)
	var resources strings.Builder
	for i := range teams {
		fmt.Fprintf(&resources, "---\n{apiVersion: example.com/v1, kind: Team, metadata: {name: team-%d}}\n", i)
	}
	file := filepath.Join(b.TempDir(), "teams.yaml")
	require.NoError(b, os.WriteFile(file, []byte(resources.String()), 0o644))
	scenario := fmt.Sprintf(`timeout: 4m
steps:
- install: {name: op, run: [%q, %s], manifests: [%q]}
%s- apply: %q
- expect: {objects: Deployment, count: %d, cel: "self.?status.?readyReplicas.orValue(0) == self.spec.replicas"}
- settle: {}
`, self, asOperator, crd, strings.TrimPrefix(warmUp(b), "steps:\n"), file, teams+1)

	var own, nodes float64
	compare(b, func() time.Duration { return timeBare(b, createTeams) }, func() time.Duration {
		debug.FreeOSMemory()
		require.NoError(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)) // forgets the peak so far
		history := execute(b, scenario, func() { nodes = max(nodes, peakOfChildren(b)) })
		own = max(own, peak(b, "self"))
		return stepTime(b, history)
	})
	b.ReportMetric(own, "harness-MiB")
	b.ReportMetric(nodes, "nodes-MiB")
}

func createTeams(c bare) {
	written := make(chan error)
	// The server drops a watch that nobody reads, so the writes go on beside it.
	go func() {
		var err error
		for i := 0; i < teams && err == nil; i++ {
			_, err = c.deployments.Create(c.b.Context(), deployment(fmt.Sprint("team-", i), teamSize), metav1.CreateOptions{})
		}
		written <- err
	}()
	done := map[string]bool{"warm": true}
	c.await(c.changes, func(event watch.Event) bool {
		if d := event.Object.(*appsv1.Deployment); rolledOut(d) {
			done[d.Name] = true
		}
		return len(done) > teams
	})
	require.NoError(c.b, <-written)
}

// peak is the most memory that a process has held, in MiB.
func peak(b *testing.B, pid string) float64 {
	status, err := os.ReadFile("/proc/" + pid + "/status")
	require.NoError(b, err)
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	_, err = fmt.Sscan(line, &kib)
	require.NoError(b, err)
	return kib / 1024
}

// peakOfChildren counts the cluster's process, but not the programs that it started.
func peakOfChildren(b *testing.B) (sum float64) {
	paths, err := filepath.Glob("/proc/[0-9]*/status")
	require.NoError(b, err)
	for _, path := range paths {
		if status, _ := os.ReadFile(path); strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", os.Getpid())) {
			sum += peak(b, filepath.Base(filepath.Dir(path)))
		}
	}
	return sum
}
