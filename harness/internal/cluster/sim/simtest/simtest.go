// Package simtest gives tests a simulated cluster.
package simtest

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
	backend, err := sim.New(t.Context(), cluster.Options{Offline: true})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, backend.Close(context.Background())) })
	c, err := backend.Acquire(t.Context(), spec)
	require.NoError(t, err)
	return c
}
