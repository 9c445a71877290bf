package bench

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/render/timeline"
)

// cost is what one run took.
type cost struct {
	steps, timeline time.Duration
	allocated       uint64
}

func (c *cost) add(b *testing.B, objects int) {
	var steps strings.Builder
	steps.WriteString(warmUp(b))
	for i := range objects {
		fmt.Fprintf(&steps, "- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: map-%d}, data: {key: value}}\n", i)
		fmt.Fprintf(&steps, "- expect: {object: ConfigMap/map-%d, match: {data: {key: value}}}\n", i)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	path := execute(b, steps.String(), nil)
	runtime.ReadMemStats(&after)
	c.allocated += after.TotalAlloc - before.TotalAlloc
	c.steps += stepTime(b, path)

	began := time.Now()
	_, err := timeline.Of(history.Read(path))
	require.NoError(b, err)
	c.timeline += time.Since(began)
}

// BenchmarkTenTimesTheSteps reports how many times as much ten times the steps and
// objects cost: in the steps, in the report's timeline, and in bytes that the whole run allocates.
func BenchmarkTenTimesTheSteps(b *testing.B) {
	var once, tenfold cost
	for b.Loop() {
		once.add(b, 200)
		tenfold.add(b, 2000)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(tenfold.steps)/float64(once.steps), "times-steps")
	b.ReportMetric(float64(tenfold.timeline)/float64(once.timeline), "times-timeline")
	b.ReportMetric(float64(tenfold.allocated)/float64(once.allocated), "times-bytes")
}
