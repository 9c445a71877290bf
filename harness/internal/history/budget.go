package history

import (
	"fmt"
	"strings"
	"time"
)

// An operator's log may take this much of a history at once, and this much
// more each second.
const (
	logBurst     = 16 << 20
	logPerSecond = 64 << 10
	lineOverhead = 100
	// panicReserve lets a panic through a flood, for the check no-crash.
	panicReserve = 1 << 20
)

// lineBudget keeps an operator that floods its log from filling the disk.
type lineBudget map[string]*account

type account struct {
	spent   int
	dropped int
}

func newLineBudget() lineBudget { return lineBudget{} }

// admit returns the lines to record in place of line: none, itself, or itself
// after a note of how many were dropped.
func (b lineBudget) admit(now time.Duration, line *Line) []*Line {
	a := b[line.Operator]
	if a == nil {
		a = &account{}
		b[line.Operator] = a
	}
	allowed := logBurst + int(now/time.Second)*logPerSecond
	if a.spent >= allowed && (a.spent >= allowed+panicReserve || !strings.Contains(line.Text, "panic")) {
		a.dropped++
		return nil
	}
	a.spent += len(line.Text) + lineOverhead
	if a.dropped == 0 {
		return []*Line{line}
	}
	note := *line
	note.Text = fmt.Sprintf("[seatrial: %d lines left out; the log is past its limit]", a.dropped)
	a.dropped = 0
	return []*Line{&note, line}
}
