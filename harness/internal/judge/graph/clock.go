package graph

import (
	"cmp"
	"fmt"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
)

// StepName is what findings call a step.
func StepName(step history.Step) string { return cmp.Or(step.Name, step.Summary, step.Verb) }

// Clock spells a time of the run, such as 01:04.5.
func Clock(at time.Duration) string {
	tenths := at / (100 * time.Millisecond)
	return fmt.Sprintf("%02d:%02d.%d", tenths/600, tenths/10%60, tenths%10)
}

// Span spells a length of time, no finer than a reader needs.
func Span(d time.Duration) string {
	if d >= 10*time.Second {
		return d.Round(time.Second).String()
	}
	return d.Round(100 * time.Millisecond).String()
}
