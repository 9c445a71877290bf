package scenario

import (
	"fmt"

	"github.com/seatrial/seatrial/harness/internal/scenario/yamltree"
)

// StepKey tells a step from the scenario's others. It stays the same when lines
// or other steps are added, when variables change, and when the step waits longer.
func (s *Scenario) StepKey(index int) string {
	key, earlier := s.Steps[index].key(), 0
	for _, step := range s.Steps[:index] {
		if step.key() == key {
			earlier++
		}
	}
	return fmt.Sprint(key, " ", earlier)
}

func (s Step) key() string {
	written := s.written.Get(s.Verb())
	if s.Name != "" || written == nil {
		return s.Verb() + " " + s.Name
	}
	action := written.Value(yamltree.Core)
	if keys, ok := action.(Object); ok {
		delete(keys, "within")
		delete(keys, "timeout")
	}
	return s.Verb() + " " + yamltree.Text(action)
}
