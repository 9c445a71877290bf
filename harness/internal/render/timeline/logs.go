package timeline

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/reports"
)

// logs keeps the start of the log, where a stall begins, and its end.
type logs struct {
	head, tail []reports.LogLine
	dropped    int
}

func (l *logs) add(at float64, line *history.Line) {
	entry := reports.LogLine{At: at, Source: cmp.Or(line.Instance, line.Operator), Text: cut(line.Text, logLineBytes)}
	if len(l.head) < logLines/2 {
		l.head = append(l.head, entry)
		return
	}
	if l.tail = append(l.tail, entry); len(l.tail) > logLines/2 {
		l.tail = l.tail[1:]
		l.dropped++
	}
}

func (l *logs) addTo(timeline *reports.Timeline) {
	timeline.Logs = slices.Concat(l.head, l.tail)
	if l.dropped > 0 {
		timeline.Omitted = append(timeline.Omitted, fmt.Sprintf("%d log lines between %.1fs and %.1fs", l.dropped, l.head[len(l.head)-1].At, l.tail[0].At))
	}
}
