// Package gate holds goroutines back for as long as a fault lasts.
package gate

import (
	"context"
	"sync"
)

// Gate is open until it is shut, and again once each Shut has had its Open, so
// that faults may overlap. The zero Gate is open.
type Gate struct {
	mu     sync.Mutex
	holds  int
	opened chan struct{}
}

// Shut adds a hold.
func (g *Gate) Shut() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.holds++; g.holds == 1 {
		g.opened = make(chan struct{})
	}
}

// Open takes one hold away, if there is any.
func (g *Gate) Open() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.holds == 1 {
		close(g.opened)
	}
	g.holds = max(g.holds-1, 0)
}

// Holds is how many calls of Open it takes to open the gate.
func (g *Gate) Holds() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.holds
}

// IsShut reports whether Pass would wait.
func (g *Gate) IsShut() bool { return g.Holds() > 0 }

// Pass waits until the gate is open or ctx ends.
func (g *Gate) Pass(ctx context.Context) error {
	g.mu.Lock()
	holds, opened := g.holds, g.opened
	g.mu.Unlock()
	if holds == 0 {
		return nil
	}
	select {
	case <-opened:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
