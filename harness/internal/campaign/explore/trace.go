// Package explore finds the bugs that nobody wrote a fault for. It learns from
// clean runs of a scenario, plans a fault for each window that they show and
// changes to the resources that they create, runs the plans,
// and shrinks those that fail to scenarios of their own.
package explore

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// trace is what one clean run shows, up to its teardown.
type trace struct {
	world *activity.World
	// began is when each step began.
	began  map[int]time.Duration
	writes []*write
	edits  []*edit
	// written is what each step that passed wrote.
	written map[int][]history.Ref
	// failedTests are those of its suites.
	failedTests []string
	// unworkable means that a lenient settle ran out.
	unworkable bool
	// objected is what operators had against the resources when settles ended.
	objected []string
	// watchedEverywhere holds the resources that some operator watches in all namespaces.
	watchedEverywhere map[string]bool
	// watched holds the resources that each operator watches.
	watched map[string]map[string]bool
	// cached holds the operators that read in a way that an old cache may answer.
	cached map[string]bool
}

// write is a request of an operator that was meant to change something.
type write struct {
	*history.Request
	// step is the latest step that acted before it.
	step int
	// edit is what it changed, or nil.
	edit *edit
}

// edit is a change to an object of the run.
type edit struct {
	*graph.Edit
	step     int
	resource string
	version  string
	// before is nil for a creation.
	before, after map[string]any
}

func acts(s scenario.Step) bool { return s.Expect == nil && s.Always == nil && s.Settle == nil }

// plannable reports whether a fault can be armed before a step, which takes an installed
// operator. A suite may bring its own.
func plannable(steps []scenario.Step, index int) bool {
	installs := func(s scenario.Step) bool { return s.Install != nil || isSuite(s) }
	return isSuite(steps[index]) || steps[index].Install == nil && slices.ContainsFunc(steps[:index], installs)
}

func readTrace(records iter.Seq2[history.Record, error], steps []scenario.Step) (*trace, error) {
	t := &trace{
		world: activity.New(), began: map[int]time.Duration{}, written: map[int][]history.Ref{},
		watched: map[string]map[string]bool{}, watchedEverywhere: map[string]bool{}, cached: map[string]bool{},
	}
	latest := map[types.UID]map[string]any{}
	step, settled := 0, false
	for r, err := range records {
		if err != nil {
			return nil, err
		}
		if r.Mark != nil && r.Mark.Kind.EndsSteps() {
			break
		}
		news := t.world.Observe(r)
		switch {
		case r.Step != nil && r.Step.Phase == history.Began:
			settled = false
			if t.began[r.Step.Index] = r.At; r.Step.Index < len(steps) && acts(steps[r.Step.Index]) {
				step = r.Step.Index
			}
		case r.Step != nil && r.Step.Phase == history.Passed:
			t.written[r.Step.Index] = r.Step.Objects
			if r.Step.Verb == "settle" {
				t.unworkable, t.objected = t.unworkable || !settled, append(t.objected, t.objections()...)
			}
		case r.Mark != nil && r.Mark.Kind == history.Settled:
			settled = true
		case r.Test != nil && r.Test.Failed:
			t.failedTests = append(t.failedTests, r.Test.Name)
		case r.Request != nil:
			t.observeRequest(r.Request, step)
		case news.Edit != nil:
			obj := r.Change.Object
			t.edits = append(t.edits, &edit{
				Edit: news.Edit, step: step, resource: r.Change.Resource, version: obj.GetResourceVersion(),
				before: latest[obj.GetUID()], after: obj.Object,
			})
			latest[obj.GetUID()] = obj.Object
		}
	}
	t.joinWrites()
	return t, nil
}

func (t *trace) observeRequest(r *history.Request, step int) {
	if r.Resource == "" || r.Resource == "events" || r.Resource == "leases" || r.DryRun {
		return
	}
	t.cached[r.Operator] = t.cached[r.Operator] || r.Cached
	if r.Verb == "watch" {
		if t.watched[r.Operator] == nil {
			t.watched[r.Operator] = map[string]bool{}
		}
		t.watched[r.Operator][r.Resource] = true
		t.watchedEverywhere[r.Resource] = t.watchedEverywhere[r.Resource] || r.Namespace == ""
	}
	if activity.Writes(r) {
		t.writes = append(t.writes, &write{Request: r, step: step})
	}
}

// joinWrites finds the edit that each write made. Of the writes whose reply
// has one version, only the first can have made it.
func (t *trace) joinWrites() {
	byVersion, deletions := map[string]*edit{}, map[string][]*edit{}
	for _, e := range t.edits {
		if !e.Writer.Known() || e.Object.IsLock() {
			continue
		}
		if e.Type == history.Deleted {
			key := e.resource + "/" + e.Object.Name
			deletions[key] = append(deletions[key], e)
		}
		byVersion[e.version] = e
	}
	for _, w := range t.writes {
		key := w.Resource + "/" + w.Name
		switch {
		case !activity.Accepted(w.Request):
		case w.Verb == "delete" && len(deletions[key]) > 0:
			w.edit, deletions[key] = deletions[key][0], deletions[key][1:]
			delete(byVersion, w.edit.version)
		case w.Verb != "delete":
			w.edit = byVersion[w.ResourceVersion]
			delete(byVersion, w.ResourceVersion)
		}
	}
}

// reference is what several clean runs show together.
type reference struct {
	steps  []scenario.Step
	traces []*trace
	// seen counts the runs that had an object of each name.
	seen map[string]int
}

func newReference(steps []scenario.Step, traces []*trace) *reference {
	l := &reference{steps: steps, traces: traces, seen: map[string]int{}}
	for _, t := range traces {
		names := map[string]bool{}
		for _, e := range t.edits {
			names[t.portable(e.Object.Name)] = true
		}
		for name := range names {
			l.seen[name]++
		}
	}
	return l
}

// namespaceMark stands for the run's namespace, which is another in each run.
const namespaceMark = "${namespace}"

func (t *trace) portable(text string) string {
	return strings.ReplaceAll(text, t.world.Header.Namespace, namespaceMark)
}

// name is what an object is called in every run, or empty if that varies.
func (l *reference) name(t *trace, name string) string {
	if name = t.portable(name); l.seen[name] == len(l.traces) {
		return name
	}
	return ""
}

// family is a name without its ordinal, which replicas share.
func family(name string) string {
	if prefix, _, ok := graph.Ordinal(name); ok {
		return prefix
	}
	return name
}

// stepLabel counts from 1, as the progress lines do.
func stepLabel(index int) string { return "step " + strconv.Itoa(index+1) }
