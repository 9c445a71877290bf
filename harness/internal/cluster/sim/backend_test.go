package sim

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/cluster"
)

func TestOtherControlPlane(t *testing.T) {
	dir := t.TempDir()
	_, err := New(t.Context(), cluster.Options{ControlPlane: dir})
	require.ErrorContains(t, err, filepath.Join(dir, "kube-"))

	for _, name := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\necho unknown flag\nexit 2\n"), 0o700))
	}
	b, err := New(t.Context(), cluster.Options{ControlPlane: dir})
	require.NoError(t, err, "etcd comes from our own build")
	_, err = b.Acquire(t.Context(), cluster.Spec{})
	assert.Regexp(t, "kube-apiserver exited with code 2.*unknown flag", err)
}
