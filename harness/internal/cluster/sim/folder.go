package sim

import (
	"context"
	"log/slog"

	"github.com/seatrial/seatrial/harness/internal/plumbing/scratch"
)

// folders hold one cluster each, whose process keeps the lock.
const folders scratch.Kind = "sim"

// Clean removes the folders of this user's clusters whose processes are dead.
// Running and kept clusters stay.
func Clean(_ context.Context, log *slog.Logger) error { return folders.Sweep(log) }
