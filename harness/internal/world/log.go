package world

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/field"
)

// Line is a line of a log.
type Line struct {
	At   time.Duration
	Text string
	// Gist is the message and the error of a structured line that tells of
	// trouble, without the fields around them. Otherwise it is Text.
	Gist string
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
	tellingField = regexp.MustCompile(`[ ",{](?:msg|message|err|error|panic)(?:=|": ?)("(?:[^"\\]|\\.)*")`)
	klogError    = regexp.MustCompile(`^[EF]\d{4} `)
)

func (l *Log) add(at time.Duration, text string) {
	line := Line{At: at, Text: field.Clip(text, 700)}
	if line.Gist = line.Text; line.Text == "" {
		return
	}
	lower := strings.ToLower(line.Text)
	if klogError.MatchString(text) || slices.ContainsFunc(troubleWords, func(word string) bool { return strings.Contains(lower, word) }) {
		line.Gist = Gist(text)
		l.Errors = append(l.Errors[max(0, len(l.Errors)-keptLines):], line)
	}
	l.Lines = append(l.Lines[max(0, len(l.Lines)-keptLines):], line)
}

// Gist shortens a line in JSON or logfmt to its message and its error.
func Gist(text string) string {
	var parts []string
	for _, match := range tellingField.FindAllStringSubmatch(text, 3) {
		if part, err := strconv.Unquote(match[1]); err == nil && part != "" {
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		return field.Clip(text, 700)
	}
	return field.Clip(strings.Join(parts, ": "), 400)
}
