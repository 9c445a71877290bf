package proxy

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
)

// BenchmarkAddedLatency sends each request both directly and through the proxy.
// The target for added-µs, the difference of the medians, is at most 1000.
func BenchmarkAddedLatency(b *testing.B) {
	object := stored.DeepCopy()
	object.Data = map[string]string{"config": strings.Repeat("key=value\n", 400)}
	for _, protocol := range protocols {
		b.Run(protocol, func(b *testing.B) {
			r := newRig(b, answer(http.StatusOK, object))
			timer := func(config *rest.Config) func() time.Duration {
				client := clientOf(b, config, protocol)
				return func() time.Duration {
					began := time.Now()
					_, err := fetch(client, config.Host+pod)
					took := time.Since(began)
					require.NoError(b, err)
					return took
				}
			}
			timeDirect, timeProxied := timer(r.direct), timer(r.proxied)
			var direct, proxied []time.Duration
			for b.Loop() {
				direct, proxied = append(direct, timeDirect()), append(proxied, timeProxied())
			}
			b.ReportMetric(median(direct), "direct-µs")
			b.ReportMetric(median(proxied)-median(direct), "added-µs")
			b.ReportMetric(0, "ns/op")
		})
	}
}

func median(times []time.Duration) (microseconds float64) {
	slices.Sort(times)
	return float64(times[len(times)/2]) / float64(time.Microsecond)
}
