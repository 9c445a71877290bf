package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/explain"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

var (
	// panicLine is how the common runtimes report a fault that the program did not
	// handle, and nullLine a null dereference. Any other traceback is no panic:
	// correct programs log those too.
	panicLine = regexp.MustCompile(`^panic: |^fatal error: |Observed a panic|"panic: |\[recovered\]|http: panic serving|` +
		`thread '.*' .*panicked at|^Exception in thread |^Unhandled exception\. |UnhandledPromiseRejection|^Fatal Python error|^Segmentation fault`)
	nullLine   = regexp.MustCompile(`^((Attribute|Type)Error: .*'NoneType'|TypeError: Cannot read properties of|(Caused by: )?java\.lang\.NullPointerException|System\.NullReferenceException)`)
	panicWords = []string{"panic", "atal ", "xception", "Unhandled", "recovered", "Segmentation", "Error: "}
	// reloadLine is why a program that cannot swap its certificates or settings says that it ends.
	reloadLine = regexp.MustCompile(`(?i)reload|restart|rotat|certificate|config.* chang`)
	// lossLine marks a panic as the way in which a program gives up its lease or permissions.
	lossLine = regexp.MustCompile(`(?i)leader ?election|leadership|\blease|forbidden|unauthorized`)
)

const (
	// leaseMemory is how long after losing touch with its lease an operator may notice.
	leaseMemory = 45 * time.Second
	// killMemory is how long after a fault has ended an exit that it caused may be recorded.
	killMemory = 15 * time.Second
	// logLag is how long the rest of a trace, or the record of a fault, may take.
	logLag    = 500 * time.Millisecond
	keptTrace = 8
	lastWords = 3
)

// noCrash promises that the operator neither panics nor exits of its own accord.
type noCrash struct {
	suspects []crash
	// configured is when a Secret or a ConfigMap of no resource last changed.
	configured time.Duration
}

// crash is a panic, or an exit if it has no text.
type crash struct {
	writer graph.Writer
	at     time.Duration
	step   history.Step
	text   string
	code   int
	// deprived means that the scenario had taken its lease or its permissions.
	deprived bool
}

func (n *noCrash) observe(v view, record history.Record, news activity.News) {
	if edit := news.Edit; edit != nil && edit.Type == history.Modified && edit.Object.Is("Secret", "ConfigMap") && !edit.Object.IsLock() && v.Root(edit.Object) == nil {
		n.configured = v.now
	}
	suspect := crash{at: v.now, step: v.Step}
	switch line, exit := record.Line, record.Operator; {
	case line != nil && isPanic(v, *news.Line, line.Text) && !stopping(v, line.Operator):
		suspect.writer, suspect.text = graph.Writer{Operator: line.Operator, Instance: line.Instance}, activity.Gist(line.Text)
	case exit != nil && exit.Event == history.Exited && !exit.Stopped:
		suspect.writer, suspect.code = graph.Writer{Operator: exit.Name, Instance: exit.Instance}, exit.ExitCode
	default:
		return
	}
	op := v.Operator(suspect.writer.Operator)
	repeated := slices.ContainsFunc(n.suspects, func(c crash) bool { return c.writer == suspect.writer && c.text != "" && suspect.text != "" })
	if op.Present() && !repeated && !v.except.Hide(op.Ref(), nil) {
		suspect.deprived = deprived(v, op)
		// A log may be read later than the exit that it explains.
		place := slices.IndexFunc(n.suspects, func(c crash) bool { return c.writer == suspect.writer && c.text == "" && suspect.text != "" })
		if place < 0 {
			place = len(n.suspects)
		} else {
			suspect.at = n.suspects[place].at
		}
		n.suspects = slices.Insert(n.suspects, place, suspect)
	}
}

// isPanic lets off an exception that was logged below the level of an error, and
// so was handled. A runtime exception must have ended a reconcile, and before any fault:
// a program that takes an error's body for the object, and then tries again, has come to no harm.
func isPanic(v view, line activity.Line, text string) bool {
	if !slices.ContainsFunc(panicWords, func(word string) bool { return strings.Contains(text, word) }) {
		return false
	}
	if panicLine.MatchString(text) {
		return activity.LevelOf(text) != activity.Info
	}
	handled := line.Level == activity.Info || line.Level == activity.Warning
	// With every resource gone, it comes from a pass that their deletion has overtaken, and is the last.
	overtaken := v.HasHadResources() && len(v.Resources()) == 0
	return !handled && !overtaken && (nullLine.MatchString(text) || len(v.Faults) == 0 && activity.RuntimeException.MatchString(text) && line.EndsReconcile())
}

// stopping reports whether the harness has told an operator to end, for a restart.
func stopping(v view, name string) bool {
	restart := v.Latest(history.Restart)
	return restart.Kind != "" && v.now-restart.At < killMemory && !v.Operator(name).StartedSince(restart.At)
}

// reloads reports whether an exit was how the operator takes up new certificates or settings.
func (n *noCrash) reloads(op *activity.Operator, c crash) bool {
	return c.code == 0 && op.Exits.Count < activity.Insistent &&
		(n.configured > 0 && c.at-n.configured < leaseMemory*2 || slices.ContainsFunc(before(op.Log.Of(c.writer.Instance), c.at), reloadLine.MatchString))
}

func (*noCrash) judged(v view) bool { return len(v.Operators) > 0 }

func (n *noCrash) broken(v view) []violation {
	var violations []violation
	for len(n.suspects) > 0 && v.pastGrace(n.suspects[0].at+logLag) {
		c := n.suspects[0]
		n.suspects = n.suspects[1:]
		op := v.Operator(c.writer.Operator)
		found := violation{object: op.Ref(), at: c.at, step: &c.step, cause: explain.Cause(explain.Crashes, op.Ref()), story: setting(nil)}
		switch excused := c.deprived || deprived(v, op); {
		case c.text != "" && (!excused || !lossLine.MatchString(c.text)):
			found.reason, found.message = "Panic", fmt.Sprintf("operator %s panicked: %s", op.Name, field.Clip(c.text, 200))
			found.facts = append([]string{fmt.Sprintf("%s logged at %s: %s", c.writer, graph.Clock(c.at), c.text)}, after(op.Log.Of(c.writer.Instance), c.text)...)
		case c.text == "" && !excused && !killed(v, c) && !slowToStart(v, op, c) && !n.reloads(op, c):
			found.reason, found.message = "Exited", fmt.Sprintf("operator %s exited with code %d", op.Name, c.code)
			found.facts = append([]string{fmt.Sprintf("%s exited at %s, and nothing had told it to", c.writer, graph.Clock(c.at))}, before(op.Log.Of(c.writer.Instance), c.at)...)
		default:
			continue
		}
		for _, ref := range op.Objects {
			if ref.Group == "apps" {
				found.related = append(found.related, ref)
			}
		}
		violations = append(violations, found)
	}
	return violations
}

// after quotes the trace that follows a panic. A structured line has none: its
// gist is not its text.
func after(lines []activity.Line, text string) []string {
	i := slices.IndexFunc(lines, func(line activity.Line) bool { return line.Text == text })
	if i < 0 {
		return nil
	}
	return quote(lines[i+1 : min(len(lines), i+1+keptTrace)])
}

// before quotes the last lines up to that time. A log may be read a little late.
func before(lines []activity.Line, then time.Duration) []string {
	end := len(lines)
	for end > 0 && lines[end-1].At > then+logLag/5 {
		end--
	}
	return quote(lines[max(0, end-lastWords):end])
}

func quote(lines []activity.Line) []string {
	var quoted []string
	for _, line := range lines {
		quoted = append(quoted, "log: "+field.Clip(line.Gist, 300))
	}
	return quoted
}
