package timeline

import (
	"slices"

	"github.com/seatrial/seatrial/reports"
)

// lane holds at most limit moments. Past that it folds neighbours together rather
// than drop any, so that activity shows wherever there was some.
type lane struct {
	reports.Lane
	limit int
	// grain is the time that one moment may cover.
	grain float64
}

func (l *lane) add(moment reports.Moment) {
	moment.Title, moment.Detail = cut(moment.Title, lineBytes), bounded(moment.Detail)
	l.place(moment)
	for len(l.Moments) > l.limit {
		l.grain = max(2*l.grain, 0.01)
		moments := l.Moments
		l.Moments = nil
		for _, moment := range moments {
			l.place(moment)
		}
	}
}

// place appends a moment, or folds it into the last. A folded moment's detail holds
// the titles of the others, and it takes the title of the first that was trouble.
func (l *lane) place(next reports.Moment) {
	if len(l.Moments) == 0 || max(next.At, next.Until)-l.Moments[len(l.Moments)-1].At >= l.grain {
		l.Moments = append(l.Moments, next)
		return
	}
	last := &l.Moments[len(l.Moments)-1]
	others := slices.Concat([]string{"then " + next.Title}, next.Detail)
	switch {
	case next.Trouble && !last.Trouble:
		last.Detail = slices.Concat(next.Detail, []string{"after " + last.Title}, last.Detail)
		last.Title, last.Trouble = next.Title, true
	case next.Title == last.Title && slices.Equal(next.Detail, last.Detail):
	case len(next.Detail) > 0 || !slices.Contains(last.Detail, others[0]):
		last.Detail = append(last.Detail, others...)
	}
	if len(last.Detail) > detailLines {
		last.Detail = append(last.Detail[:detailLines], "…")
	}
	last.Until, last.More, last.State = max(next.At, next.Until), last.More+1+next.More, next.State
}

func (l *lane) state() reports.State {
	if len(l.Moments) == 0 {
		return ""
	}
	return l.Moments[len(l.Moments)-1].State
}
