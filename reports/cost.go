package reports

import (
	"fmt"
	"slices"
)

// A cost has grown only if it passes all of: the baseline's highest times factor,
// that highest plus slack, and that highest plus twice the spread of its repeats.
var costs = []struct {
	format        string
	of            func(Cost) float64
	factor, slack float64
}{
	{"time to converge rose from %.1fs to %.1fs", func(c Cost) float64 { return c.ConvergeSeconds }, 2, 5},
	{"API writes rose from %.0f to %.0f", func(c Cost) float64 { return float64(c.Writes) }, 1.5, 20},
	{"pod restarts rose from %.0f to %.0f", func(c Cost) float64 { return float64(c.Restarts) }, 1.5, 1},
}

// costlier compares the cheapest repeat of now with the dearest of before. Only
// passes on one backend compare: a failure runs until its timeout.
func costlier(before, now runs) []string {
	measured := func(run Run) bool { return run.Verdict == Pass && run.Cost != nil && run.Backend == now[0].Backend }
	if now = now.where(measured); len(now) == 0 {
		return nil
	}
	if before = before.where(measured); len(before) == 0 {
		return nil
	}
	var warnings []string
	for _, cost := range costs {
		low, high := before.span(cost.of)
		least, _ := now.span(cost.of)
		if least > max(high*cost.factor, high+cost.slack, high+2*(high-low)) {
			warnings = append(warnings, fmt.Sprintf(cost.format, high, least))
		}
	}
	return warnings
}

func (rs runs) span(of func(Cost) float64) (low, high float64) {
	var values []float64
	for _, run := range rs {
		values = append(values, of(*run.Cost))
	}
	return slices.Min(values), slices.Max(values)
}
