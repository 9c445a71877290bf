package sim

import (
	"context"
	"log/slog"
	"sync"

	"github.com/seatrial/seatrial/harness/internal/cluster/binaries"
)

// programs are got when the first cluster is wanted, so that a run that cannot
// work waits for no download.
type programs struct {
	source binaries.Source
	log    *slog.Logger

	mu    sync.Mutex
	known bool
	found binaries.Programs
	err   error
}

func (p *programs) get(ctx context.Context) (binaries.Programs, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.known {
		p.found, p.err = p.source.Get(ctx, p.log)
		p.known = ctx.Err() == nil
	}
	return p.found, p.err
}
