package explore

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/seatrial/seatrial/reports"
)

// cause is what several plans can fail for.
type cause struct {
	key string
	// seen is set once a run has had all its time and failed for it, unless that did not come again.
	seen atomic.Bool
	// vigil is that of the plan which is waiting out its timeout for it. The explorer's mu guards it.
	vigil *vigil
	// confirming is held while a plan is run again for it, and guards bug, which is set once it is confirmed.
	confirming sync.Mutex
	bug        *reports.Bug
}

// vigil lets one plan wait out its timeout for all that are stuck alike.
type vigil struct {
	over chan struct{}
	end  func()
}

func newVigil() *vigil {
	over := make(chan struct{})
	return &vigil{over, sync.OnceFunc(func() { close(over) })}
}

func (v *vigil) lasts() bool {
	if v == nil {
		return false
	}
	select {
	case <-v.over:
		return false
	default:
		return true
	}
}

func (e *explorer) cause(key string) *cause {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.causes[key] == nil {
		e.causes[key] = &cause{key: key}
	}
	return e.causes[key]
}

// causeOf takes a change that has shown a bug for the cause of whatever else it
// leads to, short of a crash: a field that is ignored is now missing, now left over.
// So it is with an error that the operator cannot get past.
func (e *explorer) causeOf(t trial, d diagnosis) *cause {
	key := words(t.ID, d.symptom)
	e.mu.Lock()
	if known := e.causes[words(t.ID, keepsMetadata)]; known != nil && d.merges {
		key = known.key
	}
	if len(t.changes) == 1 && !d.grave {
		key = cmp.Or(e.troubled[t.changeID(t.changes[0])], key)
	}
	if erring := words(t.ID, d.erring); d.erring != "" {
		key = cmp.Or(e.erring[erring], key)
		e.erring[erring] = key
	}
	e.mu.Unlock()
	return e.cause(key)
}

// knows returns whether another plan has shown the cause that a plan is stuck for,
// or is about to. If none is, v is now the vigil for it.
func (e *explorer) knows(t trial, v *vigil) func(diagnosis) bool {
	return func(d diagnosis) bool {
		c := e.causeOf(t, d)
		if c.seen.Load() || d.lag != nil && !t.witness && !t.overlooks {
			return true
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		if !c.vigil.lasts() {
			c.vigil = v
		}
		return c.vigil != v
	}
}

// explained reports whether all that a run shows has a known cause. It waits for those that are about to be.
func (e *explorer) explained(t trial, d diagnosis) bool {
	var causes []*cause
	for _, symptom := range d.others {
		c := e.causeOf(t, diagnosis{symptom: symptom})
		if causes = append(causes, c); !c.seen.Load() && !e.vigilFor(c).lasts() {
			return false
		}
	}
	return len(causes) > 0 && !slices.ContainsFunc(causes, func(c *cause) bool {
		e.awaitVigil(c)
		return !c.seen.Load()
	})
}

func (e *explorer) vigilFor(c *cause) *vigil {
	e.mu.Lock()
	defer e.mu.Unlock()
	return c.vigil
}

// awaitVigil returns once no plan is waiting out its timeout for c, or confirming it after that.
func (e *explorer) awaitVigil(c *cause) {
	if v := e.vigilFor(c); v != nil {
		<-v.over
	}
}
