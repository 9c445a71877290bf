// Package simtest gives tests a simulated cluster.
package simtest

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/sim"
)

// Start returns a cluster with one worker, which ends with the test. It takes
// seconds, so share it among subtests.
func Start(t testing.TB, images ...cluster.Image) cluster.Cluster {
	t.Helper()
	return StartWith(t, cluster.Spec{Images: images})
}

// StartWith is Start for any spec.
func StartWith(t testing.TB, spec cluster.Spec) cluster.Cluster {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a cluster")
	}
	backend, err := sim.New(t.Context(), cluster.Options{Offline: true})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, backend.Close(context.Background())) })
	c, err := backend.Acquire(t.Context(), spec)
	require.NoError(t, err)
	// Pods are refused until the controllers have made their ServiceAccount.
	accounts := kubernetes.NewForConfigOrDie(c.Config()).CoreV1().ServiceAccounts(metav1.NamespaceDefault)
	require.EventuallyWithT(t, func(collect *assert.CollectT) {
		_, err := accounts.Get(t.Context(), "default", metav1.GetOptions{})
		assert.NoError(collect, err)
	}, time.Minute, 100*time.Millisecond)
	return c
}
