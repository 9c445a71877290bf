package activity

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// Failure is the errors that operators have reported about a top-level resource
// since it last made progress, in their logs or as Warning Events.
type Failure struct {
	Streak
	// Text is the latest.
	Text string
	// Event means that the latest was a Warning Event.
	Event bool

	stub pairing
}

var (
	// routine are the errors of a correct operator that is racing, or stopping.
	routine = regexp.MustCompile(`(?i)the object has been modified|context canceled|deprecat`)
	// failedPass is how some frameworks report a failed reconcile below the level of an error.
	failedPass = regexp.MustCompile(`(?i)(reconcil\w*|\bsync) (has )?(fail|error)|(failed|unable|error) (to |while |during |in )?(reconcil|sync(ing)? )|handler .* failed|error during event processing`)
	// codePlace is where in the program a line was written, which is no name of a resource.
	codePlace = regexp.MustCompile(`\b(stacktrace|stack|caller|source|logger|controller|controllerGroup|file|func|target)(": ?|=)("(?:[^"\\]|\\.)*"|\S*)`)
	nameLike  = regexp.MustCompile(`[A-Za-z0-9]+([-.][A-Za-z0-9]+)*`)
)

// Failures are by top-level resource.
func (w *World) Failures() map[*graph.Object]*Failure { return w.failures }

// Failing is a resource's failure if its errors keep coming, or else nil.
func (w *World) Failing(root *graph.Object, now time.Duration) *Failure {
	if failure := w.failures[root]; failure != nil && failure.Count >= Insistent && now < w.Lapses(failure.Streak) {
		return failure
	}
	return nil
}

// EndsReconcile reports whether a line says that a reconcile has failed.
func (l Line) EndsReconcile() bool { return l.Level != Info && failedPass.MatchString(l.Text) }

func (w *World) observeLine(record *history.Line) *Line {
	line, trouble := w.operator(record.Operator).Log.add(w.Now, record.Instance, record.Text)
	if !trouble || routine.MatchString(record.Text) {
		return &line
	}
	failed := line.EndsReconcile() || line.Level == NoLevel && line.Exception != ""
	if !failed && line.Level != Error {
		return &line
	}
	about := w.Subjects(Bare(record.Text) + " " + line.Exception)
	if line.Exception != "" {
		maps.Copy(about, w.Subjects(line.Text))
	}
	if len(about) == 0 && (failed || line.Exception != "") {
		for resource := range w.Resources() {
			about.Put(w.Root(resource), true)
		}
		if len(about) > 1 { // it names none, and could mean any
			return &line
		}
	}
	for resource := range about {
		w.fail(resource, line.Gist, false)
	}
	return &line
}

// Bare is a line of a log without its colours and its places in the program.
func Bare(text string) string {
	return codePlace.ReplaceAllString(colour.ReplaceAllString(text, ""), "")
}

// Subjects are the live top-level resources that a text names, itself or by an object under it.
func (w *World) Subjects(text string) graph.Set {
	found := graph.Set{}
	for _, token := range nameLike.FindAllString(text, -1) {
		host, _, _ := strings.Cut(token, ".")
		for name := host; name != ""; name = name[:max(0, strings.LastIndexByte(name, '-'))] {
			candidates := slices.DeleteFunc(slices.Concat(w.Named(name), w.Named(token)), func(o *graph.Object) bool {
				return o.Gone || token != o.Name && !strings.HasPrefix(token, host+"."+o.Namespace) && (host == name || !w.isChild(o, host))
			})
			for _, tells := range []func(*graph.Object) bool{
				func(o *graph.Object) bool { return graph.Names(text, o.Namespace) },
				func(o *graph.Object) bool { return graph.Names(text, o.Kind) },
			} {
				if slices.ContainsFunc(candidates, tells) {
					candidates = slices.DeleteFunc(candidates, func(o *graph.Object) bool { return !tells(o) })
				}
			}
			for _, resource := range candidates {
				found.Put(w.Root(resource), true)
			}
		}
	}
	return found
}

func (w *World) isChild(resource *graph.Object, name string) bool {
	return slices.ContainsFunc([]history.Ref{{Kind: "Pod"}, {Kind: "Service"}, {Kind: "Secret"}, {Kind: "ConfigMap"}, {Group: "apps", Kind: "StatefulSet"}, {Group: "apps", Kind: "Deployment"}},
		func(ref history.Ref) bool {
			ref.Namespace, ref.Name = resource.Namespace, name
			return w.Root(w.Find(ref)) == w.Root(resource)
		})
}

// oneError is how close the lines of one error are. The layers of an operator each log it.
const oneError = 20 * time.Millisecond

func (w *World) fail(resource *graph.Object, text string, event bool) {
	failure := w.failures[resource]
	if failure == nil {
		failure = &Failure{}
		w.failures[resource] = failure
	}
	if failure.Count == 0 || w.Now-failure.Last > oneError {
		failure.Add(w.Now)
		failure.pair(w.lastStubCall)
	}
	failure.Text, failure.Event = text, event
}

func (w *World) observeEvent(change *history.Change) {
	event := graph.Fields(change.Object.Object)
	o := w.Involved(event)
	root, text := w.Root(o), strings.TrimPrefix(graph.Says(event), ": ")
	switch {
	case root == nil || change.Type == history.Existed || change.Type == history.Deleted:
	case event.String("reason") == kube.StubCannotAnswer:
		w.observeStubCall(root, StubCall{At: w.Now, Pod: o, Text: event.String("message")})
	case o.Custom && event.String("type") == "Warning" && !routine.MatchString(text):
		w.fail(root, text, true)
	}
}

// observeProgress forgives the errors that came before a new object, a new spec or a recovery.
func (w *World) observeProgress(edit *graph.Edit) {
	o := edit.Object
	if len(w.failures) > 0 && (edit.Type == history.Added || o.Custom && (o.Gone || edit.ChangesSpec()) || o.Flaw == nil && o.ReadinessChanged == w.Now) {
		delete(w.failures, w.Root(o))
	}
}
