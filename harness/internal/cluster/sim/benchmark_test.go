package sim

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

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
