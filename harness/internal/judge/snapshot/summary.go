package snapshot

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/judge/explain"
)

// Summary says what was looked at, and what could not be.
func (r Result) Summary() (lines []string) {
	looked := fmt.Sprintf("resources looked at: %d, %s", r.Looked, r.Scope)
	switch {
	case r.Stuck():
	case r.Blind():
		lines = append(lines, "Too little could be read to tell whether something is stuck ("+looked+").")
	default:
		lines = append(lines, "Nothing is stuck ("+looked+").")
	}
	if len(r.Changing) > 0 {
		lines = append(lines, "Not ready, but still changing: "+explain.Some(r.Changing))
	}
	// What may hide a stuck resource comes first.
	gaps := slices.Concat(slices.DeleteFunc(slices.Clone(r.Gaps), func(g Gap) bool { return !g.Hides }), slices.DeleteFunc(slices.Clone(r.Gaps), func(g Gap) bool { return g.Hides }))
	var reasons []string
	what := map[string][]string{}
	for _, gap := range gaps {
		if what[gap.Why] == nil {
			reasons = append(reasons, gap.Why)
		}
		what[gap.Why] = append(what[gap.Why], gap.What)
	}
	const listed = 20
	for _, why := range reasons {
		names := what[why]
		if len(names) > listed {
			names = append(names[:listed], fmt.Sprintf("and %d more", len(names)-listed))
		}
		lines = append(lines, fmt.Sprintf("Not seen (%s): %s", why, strings.Join(names, ", ")))
	}
	return lines
}
