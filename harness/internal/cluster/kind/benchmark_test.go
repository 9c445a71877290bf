//go:build engine

package kind_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/kind"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// leavesPods gives a reset running pods and bound PVCs to remove.
const leavesPods = `seatrial: v1
name: bench
images: {example.com/db:1: {stub: {}}}
steps:
  - apply:
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: db}
      spec:
        replicas: 3
        podManagementPolicy: Parallel
        selector: {matchLabels: {app: db}}
        template:
          metadata: {labels: {app: db}}
          spec: {containers: [{name: db, image: example.com/db:1, volumeMounts: [{name: data, mountPath: /data}]}]}
        volumeClaimTemplates:
          - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  - expect: {object: StatefulSet/db, match: {status: {readyReplicas: 3}}}
`

// BenchmarkFirstStep times the way to a run's first step: on a new cluster,
// against bare kind, with a target of 1.2 times; and from the end of the run
// before, with a target of 5 s.
func BenchmarkFirstStep(b *testing.B) {
	const resets = 5
	path := filepath.Join(b.TempDir(), "bench.yaml")
	require.NoError(b, os.WriteFile(path, []byte(leavesPods), 0o644))
	cases, err := campaign.Selection{Paths: []string{path}, Setting: scenario.Setting{Backend: "kind"}}.Cases()
	require.NoError(b, err)

	var bare, first, reset time.Duration
	for b.Loop() {
		bare += kind.TimeBare(b)
		since := time.Now()
		session := campaign.Open(b.Context(), campaign.Settings{Backend: "kind", Cluster: cluster.Options{Offline: true}, Out: b.TempDir(), Repeat: 1 + resets})
		b.Cleanup(func() { require.NoError(b, session.Close(b.Context())) })
		for _, job := range session.Jobs(cases...) {
			var ended time.Time
			job.Inspect = func(context.Context, *rest.Config, string) { ended = time.Now() }
			run := session.Run(b.Context(), job)
			require.Equal(b, reports.Pass, run.Verdict, run.Message)
			if took := firstStep(b, session.Path(run.Dir)).Sub(since); job.Repeat == 0 {
				first += took
			} else {
				reset = max(reset, took)
			}
			since = ended
		}
		require.NoError(b, session.Close(b.Context()))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(bare.Seconds()/float64(b.N), "bare-s")
	b.ReportMetric(first.Seconds()/float64(b.N), "seatrial-s")
	b.ReportMetric(float64(first)/float64(bare), "seatrial/bare")
	b.ReportMetric(reset.Seconds(), "slowest-reset-s")
}

func firstStep(b *testing.B, dir string) time.Time {
	var began time.Time
	for record, err := range history.Read(filepath.Join(dir, history.FileName)) {
		require.NoError(b, err)
		if record.Header != nil {
			began = record.Header.Began
		} else if record.Step != nil {
			return began.Add(record.At)
		}
	}
	b.Fatal("no step was run")
	return began
}
