// Package timeline turns a history of any length into the bounded picture that
// the HTML report draws.
package timeline

import (
	"fmt"
	"iter"
	"math"
	"path/filepath"
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/reports"
)

// The bounds of a timeline.
const (
	objectLanes     = 120
	objectMoments   = 40
	operatorMoments = 300
	detailLines     = 40
	lineBytes       = 300
	logLines        = 1500
	logLineBytes    = 1000
)

// In returns reports.WriteOptions.Timeline for the report whose folder is dir.
func In(dir string) func(reports.Run) (*reports.Timeline, error) {
	return func(run reports.Run) (*reports.Timeline, error) {
		if !filepath.IsLocal(run.Dir) || run.Verdict == reports.Skipped {
			return nil, nil
		}
		var focus []string
		for _, finding := range run.Findings {
			focus = append(append(focus, finding.Object), finding.Related...)
		}
		return Of(history.Read(filepath.Join(dir, run.Dir, history.FileName)), focus...)
	}
}

// Of reads a history. The objects in focus, as Kind/name, come first and are the
// last to be left out. A history that breaks off gives the timeline up to there.
func Of(records iter.Seq2[history.Record, error], focus ...string) (*reports.Timeline, error) {
	var (
		timeline  reports.Timeline
		spans     = newSpans()
		objects   = newObjects(focus)
		operators operators
		logs      logs
		read      bool
	)
	for record, err := range records {
		if err != nil && !read {
			return nil, err
		}
		if err != nil {
			timeline.Omitted = append(timeline.Omitted, fmt.Sprintf("the history breaks off here: %v", err))
			break
		}
		at := seconds(record.At)
		timeline.Seconds, read = at, true
		switch {
		case record.Change != nil:
			objects.change(at, record.Change)
		case record.Request != nil && !spans.tornDown: // later ones fail because the run is over
			operators.request(at, record.Request)
		case record.Operator != nil:
			operators.turn(at, record.Operator)
		case record.Line != nil:
			logs.add(at, record.Line)
		case record.Step != nil:
			spans.step(at, record.Step)
		case record.Fault != nil:
			spans.fault(at, record.Fault)
		case record.Mark != nil:
			spans.mark(at, record.Mark)
		}
	}
	timeline.Steps, timeline.Faults = spans.end(timeline.Seconds)
	operators.addTo(&timeline)
	objects.addTo(&timeline)
	logs.addTo(&timeline)
	return &timeline, nil
}

func seconds(d time.Duration) float64 { return math.Round(d.Seconds()*1000) / 1000 }

func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// bounded copies the first lines of a detail, each cut to length.
func bounded(lines []string) []string {
	var kept []string
	for i, line := range lines {
		if i == detailLines {
			return append(kept, fmt.Sprintf("… and %d more lines", len(lines)-i))
		}
		kept = append(kept, cut(line, lineBytes))
	}
	return kept
}
