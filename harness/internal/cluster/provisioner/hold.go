package provisioner

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Hold keeps the supply from some objects until it is released.
type Hold struct {
	supply *Provisioner
	kind   string
	covers func(name string) bool
	hit    chan Ref
	held   map[Ref]bool // guarded by supply.mu
}

// Stall stops provisioning and resizing for a StorageClass, or for all if it is empty.
func (s *Provisioner) Stall(class string) *Hold {
	return s.hold(pvcKind, func(name string) bool { return class == "" || name == class })
}

// Withhold gives no address to the Services whose name matches a glob, or to any
// if it is empty. Those that have an address keep it.
func (s *Provisioner) Withhold(serviceGlob string) *Hold {
	return s.hold(serviceKind, func(name string) bool {
		matches, _ := path.Match(serviceGlob, name)
		return serviceGlob == "" || matches
	})
}

func (s *Provisioner) hold(kind string, covers func(string) bool) *Hold {
	hold := &Hold{supply: s, kind: kind, covers: covers, hit: make(chan Ref, 1), held: map[Ref]bool{}}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holds[hold] = true
	return hold
}

// heldBack reports whether an object that is due to be served must wait. name is
// what holds select by: a PVC's class, or a Service's name.
func (s *Provisioner) heldBack(ref Ref, name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := false
	for hold := range s.holds {
		if hold.kind != ref.Kind || !hold.covers(name) {
			continue
		}
		if len(hold.held) == 0 {
			hold.hit <- ref
		}
		hold.held[ref], held = true, true
	}
	return held
}

// Hit yields the first object that is held back, once.
func (h *Hold) Hit() <-chan Ref { return h.hit }

// Release ends the hold. It returns once each object that was held back is
// served, is gone, or waits only for another hold.
func (h *Hold) Release(ctx context.Context) (proof string, err error) {
	s := h.supply
	s.mu.Lock()
	delete(s.holds, h)
	s.mu.Unlock()

	served := map[Ref]<-chan struct{}{}
	for ref := range h.held {
		served[ref] = s.serveAgain(ref)
	}
	var names []string
	for ref, done := range served {
		select {
		case <-done:
			names = append(names, ref.String())
		case <-s.stopped:
			return "", errors.New("the run has ended")
		case <-ctx.Done():
			return "", fmt.Errorf("%s is not served yet: %w", ref, context.Cause(ctx))
		}
	}
	if len(names) == 0 {
		return "nothing was held back", nil
	}
	slices.Sort(names)
	const shown = 5
	if len(names) > shown {
		names = append(names[:shown], fmt.Sprintf("and %d more", len(names)-shown))
	}
	return "no longer held back: " + strings.Join(names, ", "), nil
}
