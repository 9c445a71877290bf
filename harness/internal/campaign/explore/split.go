package explore

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/seatrial/seatrial/harness/internal/campaign/explore/mutate"
	"github.com/seatrial/seatrial/harness/internal/judge/endstate"
	"github.com/seatrial/seatrial/reports"
)

// division gives, for each part of a plan, the places of its changes.
type division [][]int

func (p plan) divisible() bool { return p.narrowed != nil && len(p.changes) > 1 }

// parts are the plans that make p's changes between them.
func (p plan) parts(d division) (parts []plan) {
	for _, places := range d {
		var changes []mutate.Change
		for _, i := range places {
			changes = append(changes, p.changes[i])
		}
		if part, ok := p.narrowed(changes); ok {
			parts = append(parts, part)
		}
	}
	return parts
}

// isolating gives each change that is picked a part of its own, and the others one
// together. It is nil if none is picked.
func (p plan) isolating(picked func(mutate.Change) bool) (d division) {
	var others []int
	for i, c := range p.changes {
		if picked(c) {
			d = append(d, []int{i})
		} else {
			others = append(others, i)
		}
	}
	if len(d) > 0 && len(others) > 0 {
		d = append(d, others)
	}
	return d
}

// dividedAfter isolates the changes that a failure names, which takes one round of
// runs. If it names none, halving takes three. A wrong guess costs only time.
func (p plan) dividedAfter(o outcome) division {
	if p.witness { // any change will probably do
		return p.isolating(func(c mutate.Change) bool { return c.String() == p.changes[0].String() })
	}
	clues := []string{o.Message}
	for _, f := range o.Findings {
		clues = append(clues, f.Message)
		for _, line := range f.Explanation {
			if f.Check != endstate.SameEndState || strings.Contains(line, ": expected ") {
				clues = append(clues, line)
			}
		}
	}
	text := strings.Join(clues, "\n")
	if d := p.isolating(func(c mutate.Change) bool {
		return c.ShowsIn(text) || slices.ContainsFunc(o.Findings, func(f reports.Finding) bool {
			kind, _, _ := strings.Cut(f.Object, "/")
			return (f.Reason == "ObjectExtra" || f.Reason == "ObjectMissing") && c.IsAbout(kind)
		})
	}); d != nil {
		return d
	}
	halves := make(division, 2)
	for i := range p.changes {
		half := 2 * i / len(p.changes)
		halves[half] = append(halves[half], i)
	}
	return halves
}

// replace puts a plan's parts in its place, and returns them.
func (e *explorer) replace(whole trial, d division) []trial {
	var parts []trial
	for _, part := range whole.parts(d) {
		parts = append(parts, trial{whole.subject, part})
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	i := slices.IndexFunc(e.trials, func(t trial) bool { return t.id() == whole.id() })
	e.trials = slices.Replace(slices.Clone(e.trials), i, i+1, parts...)
	return parts
}

// split runs a plan's parts, and reports whether any accounts for a failure.
func (e *explorer) split(ctx, budgeted context.Context, t trial, d division, urgent bool) bool {
	var group sync.WaitGroup
	var accounted atomic.Bool
	for _, part := range e.replace(t, d) {
		part.urgent = urgent
		group.Go(func() {
			if e.resume(part) || e.try(ctx, budgeted, part, func() {}) {
				accounted.Store(true)
			}
		})
	}
	group.Wait()
	return accounted.Load()
}

func (t trial) changeID(c mutate.Change) string {
	return words(t.ID, t.resource.object.String(), c.String())
}

// putOff takes the changes out of a plan that have failed or been refused in
// another. They would mostly do so again, and hide the rest.
func (e *explorer) putOff(t trial) (now *trial, later []trial) {
	troubled := func(c mutate.Change) bool {
		e.mu.Lock()
		defer e.mu.Unlock()
		_, known := e.troubled[t.changeID(c)]
		return known
	}
	parts := []trial{t}
	if d := t.isolating(troubled); d != nil && t.divisible() {
		parts = slices.DeleteFunc(e.replace(t, d), e.resume)
		e.record(t, entry{Split: d})
	}
	for _, part := range parts {
		if len(part.changes) == 1 && troubled(part.changes[0]) {
			later = append(later, part)
		} else {
			now = &part
		}
	}
	return now, later
}
