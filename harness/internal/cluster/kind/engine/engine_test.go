package engine

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFindTakesTheEngineThatAnswers(t *testing.T) {
	const up, down = "exit 0", "echo no daemon >&2; exit 1"
	for _, c := range []struct {
		scripts   map[string]string
		preferred string
		want      Engine
		cause     string
	}{
		{scripts: map[string]string{"docker": up, "podman": up}, want: Docker},
		{scripts: map[string]string{"docker": up, "podman": up}, preferred: "podman", want: Podman},
		{scripts: map[string]string{"docker": down, "podman": up}, want: Podman},
		{scripts: map[string]string{"docker": "echo podman version 5", "podman": up}, want: Podman},
		{scripts: map[string]string{"docker": down}, cause: "no daemon; podman is not installed"},
	} {
		bin := t.TempDir()
		t.Setenv("PATH", bin)
		for name, script := range c.scripts {
			require.NoError(t, os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script), 0o755))
		}
		got, err := Find(t.Context(), c.preferred)
		assert.Equal(t, c.want, got)
		if c.cause != "" {
			assert.ErrorIs(t, err, ErrNone)
			assert.ErrorContains(t, err, c.cause)
		}
	}
}

func TestANetworkHasTheDaemonsMTU(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	script := "#!/bin/sh\nif [ $2 = inspect ]; then echo 1380; else echo \"$*\" >$0.asked; fi"
	require.NoError(t, os.WriteFile(filepath.Join(bin, "docker"), []byte(script), 0o755))
	require.NoError(t, Docker.CreateNetwork(t.Context(), "trial"))
	asked, err := os.ReadFile(filepath.Join(bin, "docker.asked"))
	require.NoError(t, err)
	assert.Equal(t, "network create --opt com.docker.network.driver.mtu=1380 trial\n", string(asked))
}
