// Package agent builds seatrial-agent, the harness's hand inside a cluster of
// real nodes. Its source uses only the standard library, so it builds in seconds.
package agent

import (
	"context"
	"embed"
	"log/slog"
	"path/filepath"
	"runtime"

	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
)

//go:embed go.mod.txt seatrial-agent/*.go wire/*.go
var source embed.FS

// Program is the agent, for Linux.
var Program = binaries.Program{
	Name: "seatrial-agent", Title: "the node agent", Source: source, Imports: []string{"wire"},
	OS: "linux", Arch: runtime.GOARCH,
}

// Build returns the path of the agent.
func Build(ctx context.Context, log *slog.Logger) (string, error) {
	dir, err := Program.Build(ctx, log)
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, Program.Name), nil
}
