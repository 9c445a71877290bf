package activity

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/judge/field"
)

// Line is a line of a log.
type Line struct {
	At time.Duration
	// Instance is the pod or process that wrote it.
	Instance string
	Text     string
	// Gist is the message and the error of a structured line that tells of
	// trouble, without the fields around them. Otherwise it is Text.
	Gist string
	// Exception is the line of a stack trace that says what went wrong. In Errors,
	// Text and Gist then begin with the message that the trace belongs to.
	Exception string
	// Level, in a trace, is that of the message that the trace belongs to.
	Level Level
}

// Log is the end of an operator's log, oldest line first.
type Log struct {
	// Lines are the latest of any kind, and Errors those that tell of trouble,
	// which a chatty operator would otherwise push out.
	Lines, Errors []Line

	// heading is set while the last of Errors may still be followed by its trace.
	heading bool
	// headed is the latest line that was no part of a trace.
	headed Line
}

const keptLines = 256

// Alternatives share one ^, since with one each regexp would scan the whole line.
var (
	troubleWords = []string{"error", "fail", "exception", "panic", "fatal", "forbidden", "cannot", "unable"}
	tellingField = regexp.MustCompile(`[ ",{](?:msg|message|err|error|panic)(?:=|": ?)("(?:[^"\\]|\\.)*")`)
	traceFrame   = regexp.MustCompile(`^(\s|Traceback \(most recent|During handling of|The above exception)`)
	exception    = regexp.MustCompile(`^(Caused by: )?[\w.$]*(Error|Exception)(: |$)`)

	// RuntimeException matches the exceptions that a Go program would have panicked for.
	RuntimeException = regexp.MustCompile(`^((Key|Index|Attribute|Name|UnboundLocal|ZeroDivision|Recursion|Reference)Error: |` +
		`(java\.lang|System)\.(\w*IndexOutOf\w+|Arithmetic|DivideByZero|ClassCast)Exception)`)
)

// Troubled reports whether a line's level or its words tell of trouble.
func (l Line) Troubled() bool {
	lower := strings.ToLower(l.Text)
	return l.Level == Error || slices.ContainsFunc(troubleWords, func(word string) bool { return strings.Contains(lower, word) })
}

// Of returns those of Lines that one instance wrote.
func (l *Log) Of(instance string) []Line {
	return slices.DeleteFunc(slices.Clone(l.Lines), func(line Line) bool { return line.Instance != instance })
}

// add returns the line, or for the end of a trace the whole error, and whether it tells of trouble.
func (l *Log) add(at time.Duration, instance, text string) (line Line, trouble bool) {
	if strings.Contains(text, "\x1b") {
		text = colour.ReplaceAllString(text, "")
	}
	line = Line{At: at, Instance: instance, Text: field.Clip(text, 700)}
	if line.Gist = line.Text; line.Text == "" {
		return line, false
	}
	thrown := exception.MatchString(text)
	framed := traceFrame.MatchString(text)
	if !thrown && !framed {
		line.Level = LevelOf(text)
		l.headed = line
	} else if at-l.headed.At < time.Second {
		line.Level = l.headed.Level
	}
	l.Lines = append(l.Lines[max(0, len(l.Lines)-keptLines):], line)
	switch {
	case framed && line.Level == Error && strings.HasPrefix(l.headed.Text, "fail: "): // .NET puts the message below
		return line, true
	case framed:
	case thrown && l.heading && at-l.Errors[len(l.Errors)-1].At < time.Second:
		last := &l.Errors[len(l.Errors)-1]
		last.Text, last.Gist, last.Exception = last.Text+": "+line.Text, last.Gist+": "+line.Text, line.Text
		l.heading = false
		return *last, true
	case line.Troubled():
		line.Gist = Gist(text)
		if l.heading = !thrown; thrown {
			line.Exception = line.Text
		}
		l.Errors = append(l.Errors[max(0, len(l.Errors)-keptLines):], line)
		l.Lines[len(l.Lines)-1] = line
		return line, true
	default:
		l.heading = false
	}
	return line, false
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
