package world

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/field"
)

// Line is a line of a log.
type Line struct {
	At   time.Duration
	Text string
}

// Log is the end of an operator's log, oldest line first.
type Log struct {
	// Lines are the latest of any kind, and Errors those that tell of trouble,
	// which a chatty operator would otherwise push out.
	Lines, Errors []Line
}

const keptLines = 256

var (
	troubleWords = []string{"error", "fail", "exception", "panic", "fatal", "forbidden", "cannot", "unable"}
	klogError    = regexp.MustCompile(`^[EF]\d{4} `)
)

func (l *Log) add(at time.Duration, text string) {
	line := Line{At: at, Text: field.Clip(text, 700)}
	if line.Text == "" {
		return
	}
	l.Lines = append(l.Lines[max(0, len(l.Lines)-keptLines):], line)
	lower := strings.ToLower(line.Text)
	if klogError.MatchString(text) || slices.ContainsFunc(troubleWords, func(word string) bool { return strings.Contains(lower, word) }) {
		l.Errors = append(l.Errors[max(0, len(l.Errors)-keptLines):], line)
	}
}
