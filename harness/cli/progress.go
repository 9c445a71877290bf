package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/seatrial/seatrial/harness/internal/plumbing/stopwatch"
	"github.com/seatrial/seatrial/reports"
)

// progress prints log records as short lines for a person who is waiting.
type progress struct {
	out   io.Writer
	level slog.Level
	began time.Time
	attrs []slog.Attr
}

func newProgress(out io.Writer, level slog.Level) *slog.Logger {
	return slog.New(progress{out: out, level: level, began: time.Now()})
}

func (p progress) Enabled(_ context.Context, level slog.Level) bool { return level >= p.level }

func (p progress) WithGroup(string) slog.Handler { return p }

func (p progress) WithAttrs(attrs []slog.Attr) slog.Handler {
	p.attrs = slices.Concat(p.attrs, attrs)
	return p
}

// Handle puts the run and the step before the message, and other attributes after it.
func (p progress) Handle(_ context.Context, record slog.Record) error {
	var before, after []string
	record.AddAttrs(p.attrs...)
	for attr := range record.Attrs {
		if attr.Key == "run" || attr.Key == "step" {
			before = append(before, attr.Value.String())
		} else {
			after = append(after, attr.String())
		}
	}
	line := strings.Join(slices.Concat(before, []string{record.Message}, after), "  ")
	elapsed := int(time.Since(p.began).Seconds())
	_, err := fmt.Fprintf(p.out, "%3d:%02d  %s\n", elapsed/60, elapsed%60, oneLine(line))
	return err
}

// oneLine keeps users' text from steering the terminal or a CI runner.
func oneLine(text string) string {
	return reports.Line(strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		return r
	}, text))
}

// printLines prints text that may quote a user's, and keeps its lines.
func printLines(out io.Writer, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		fmt.Fprintln(out, reports.Line(line))
	}
}

// pauser holds a failed run until a line, or the end, of in.
func pauser(in io.Reader, out io.Writer) func(ctx context.Context, id, kubeconfig string) {
	lines := bufio.NewScanner(in)
	return func(ctx context.Context, id, kubeconfig string) {
		defer stopwatch.Pause(ctx)()
		fmt.Fprintf(out, "\n%s has failed, and its cluster is paused for a look around:\n\n    export KUBECONFIG=%s\n\nPress Enter to go on.\n", oneLine(id), kubeconfig)
		entered := make(chan bool, 1)
		go func() { entered <- lines.Scan() }()
		select {
		case <-entered:
		case <-ctx.Done():
		}
	}
}
