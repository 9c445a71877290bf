package pack

import (
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/cluster/image"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

func project(t *testing.T) Order {
	t.Setenv("SEATRIAL_CACHE", t.TempDir())
	t.Chdir(t.TempDir())
	require.NoError(t, os.CopyFS(".", fstest.MapFS{
		"go.mod":           {Data: []byte("module example.com/op\n")},
		"cmd/op/main.go":   {Data: []byte("package main\nfunc main() { print(`the operator`) }\n")},
		"config/map.yaml":  {Data: []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n")},
		"config/.git/HEAD": {},
		"cases/a.yaml":     {Data: []byte("{seatrial: v1, name: a, images: {op: {go: ../cmd/op}}, steps: [{apply: ../config/map.yaml}]}\n")},
	}))
	return Order{
		Selection: campaign.Selection{Paths: []string{"cases"}, Setting: scenario.Setting{Backend: "sim"}},
		Log:       slog.New(slog.DiscardHandler),
	}
}

func TestAPackedGoEntryNeedsNoGo(t *testing.T) {
	order, root := project(t), tree(t.TempDir())
	order.With = []string{"config"}
	require.NoError(t, root.addScenarios(t.Context(), order))
	assert.NoDirExists(t, root.at("/work/config/.git"))

	t.Setenv("PATH", "")
	built, err := image.Build(t.Context(), map[string]scenario.Image{"op": {Go: root.at("/work/cmd/op")}}, order.Log)
	require.NoError(t, err)
	assert.Equal(t, "op", filepath.Base(built[0].Binary))
	said, err := exec.Command(built[0].Binary).CombinedOutput()
	require.NoError(t, err)
	assert.Equal(t, "the operator", string(said))
}

func TestWhatTheImageWouldLackIsNamed(t *testing.T) {
	order := project(t)
	err := tree(t.TempDir()).addScenarios(t.Context(), order)
	assert.ErrorContains(t, err, "--with")
	assert.ErrorContains(t, err, "config/map.yaml")

	order.With = []string{".."}
	assert.ErrorContains(t, tree(t.TempDir()).addScenarios(t.Context(), order), "outside the working directory")
}
