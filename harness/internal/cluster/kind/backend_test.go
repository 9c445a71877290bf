package kind

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/cluster/kind/engine"
)

// pullingDocker holds only the built image, and pulls if $REGISTRY says so.
const pullingDocker = `#!/bin/sh
case "$*" in
image*localhost/seatrial-node*) ;;
pull*) echo "the registry is $REGISTRY" >&2; [ "$REGISTRY" = up ] ;;
run*/kind/version) echo v1.24.17 ;;
*) exit 1 ;;
esac
`

func TestChoiceOfNodeImage(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	require.NoError(t, os.WriteFile(filepath.Join(bin, "docker"), []byte(pullingDocker), 0o755))
	for name, c := range map[string]struct {
		options                        cluster.Options
		registry, image, said, failure string
	}{
		"by default":                {registry: "up", image: "docker.io/kindest/node:"},
		"offline":                   {options: cluster.Options{Offline: true}, registry: "up", image: "localhost/seatrial-node:"},
		"the pull fails":            {registry: "down", image: "localhost/seatrial-node:", said: "the registry is down"},
		"named":                     {options: cluster.Options{NodeImage: "mine:1"}, registry: "up", image: "mine:1"},
		"short name":                {options: cluster.Options{NodeImage: "kindest/node:v1.24.17"}, registry: "up", image: "docker.io/kindest/node:v1.24.17"},
		"a version":                 {options: cluster.Options{Kubernetes: "1.24"}, registry: "up", image: "docker.io/kindest/node:v1.24.17"},
		"a version, missing":        {options: cluster.Options{Kubernetes: "1.24"}, registry: "down", failure: "the registry is down"},
		"named, of another version": {options: cluster.Options{NodeImage: "mine:1", Kubernetes: "1.25"}, registry: "up", failure: "it has Kubernetes v1.24.17"},
		"named and missing":         {options: cluster.Options{NodeImage: "mine:1"}, registry: "down", failure: "the registry is down"},
		"named and offline":         {options: cluster.Options{NodeImage: "mine:1", Offline: true}, registry: "up", failure: "offline it cannot be pulled"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("REGISTRY", c.registry)
			var log bytes.Buffer
			c.options.Log = slog.New(slog.NewTextHandler(&log, nil))
			image, err := (&backend{options: c.options, engine: engine.Docker}).findImage(t.Context())
			if c.failure != "" {
				assert.ErrorContains(t, err, c.failure)
				return
			}
			require.NoError(t, err)
			assert.Contains(t, image.name, c.image)
			assert.Contains(t, log.String(), c.said)
		})
	}
}
