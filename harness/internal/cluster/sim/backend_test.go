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
	if testing.Short() {
		t.Skip("it needs etcd")
	}
	dir := t.TempDir()
	acquire := func() error {
		b, err := New(t.Context(), cluster.Options{ControlPlane: dir, Offline: true})
		require.NoError(t, err)
		_, err = b.Acquire(t.Context(), cluster.Spec{})
		return err
	}
	require.ErrorContains(t, acquire(), filepath.Join(dir, "kube-"))

	const script = "#!/bin/sh\n[ $1 = --version ] && echo Kubernetes v1.30.1 && exit\necho unknown flag\nexit 2\n"
	for _, name := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(script), 0o700))
	}
	assert.Regexp(t, "kube-apiserver exited with code 2.*unknown flag", acquire(), "etcd comes from our own build")
}
