package graph

import (
	"cmp"
	"fmt"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
)

// StepName is what findings call a step.
func StepName(step history.Step) string { return cmp.Or(step.Name, step.Summary, step.Verb) }

// Dated is a time in a cluster that was not watched. With no run to count from, it
// counts from 1970. It is zero for the zero time.
func Dated(t time.Time) time.Duration { return max(0, t.Sub(time.Unix(0, 0))) }

// Clock spells a time of the run, such as 01:04.5, or a Dated one as kubectl does.
func Clock(at time.Duration) string {
	const longerThanAnyRun = 10 * 365 * 24 * time.Hour
	if at > longerThanAnyRun {
		return time.Unix(0, int64(at)).UTC().Format(time.RFC3339)
	}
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
