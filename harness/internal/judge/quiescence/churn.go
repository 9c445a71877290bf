package quiescence

import (
	"cmp"
	"container/list"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// Churn is a spell of changes to the objects of one name or, if Ref has no
// name, of objects of one kind coming and going.
type Churn struct {
	history.Ref
	// Object is the one that changed last.
	Object *graph.Object
	// Writes are the changes that operators made, and Writer made the last.
	Writes activity.Streak
	Writer graph.Writer
	// Sample is the latest change to the field that they changed most. It has
	// no path if that was the object's existence.
	Sample field.Change

	// Step is the last that wrote before it began.
	Step history.Step

	all  activity.Streak
	hold time.Duration
	// stamped means that the last change set a transition time, and rewrites
	// counts the writes since.
	stamped  bool
	rewrites int
	counts   map[string]int
	element  *list.Element
}

const (
	// secondsTick is added to quiet after a false transition: such times are in
	// whole seconds, so even a hot loop changes them only once a second.
	secondsTick = 1500 * time.Millisecond
	keptFields  = 64
)

// Fields lists the fields that keep being written, the most often first.
func (c *Churn) Fields() []string {
	fields := slices.SortedFunc(maps.Keys(c.counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(c.counts[b], c.counts[a]), strings.Compare(a, b))
	})
	return slices.DeleteFunc(fields, func(path string) bool { return path == "" || 2*c.counts[path] < c.counts[c.Sample.Path.String()] })
}

// significant returns what counts as activity in an edit, or nothing. An
// object's coming or going is a change without a path.
func (t *Tracker) significant(edit *graph.Edit) []field.Change {
	o := edit.Object
	if o.IsLock() || o.Is("Node", "CSINode") || t.Except.Hide(o.Ref, nil) || !t.concerns(o) {
		return nil
	}
	if edit.Type != history.Modified {
		return []field.Change{{}}
	}
	changes := slices.DeleteFunc(slices.Clone(edit.Fields), func(c field.Change) bool { return t.Except.Hide(o.Ref, c.Path) })
	if isHeartbeat(edit, changes) && !t.stampsChild(o, changes) {
		return nil
	}
	return changes
}

// concerns leaves out what goes on in the cluster's other namespaces.
func (t *Tracker) concerns(o *graph.Object) bool {
	if o.Namespace == t.world.Header.Namespace || o.Author.Known() || o.Labels[kube.OperatorLabel] != "" {
		return true
	}
	namespace := t.world.Find(history.Ref{Kind: "Namespace", Name: o.Namespace})
	return namespace == nil || !namespace.Foreign || t.world.Root(o) != nil
}

func (t *Tracker) observeEdit(edit *graph.Edit) {
	changes := t.significant(edit)
	if len(changes) == 0 {
		return
	}
	churn := t.churn(edit.Object.Ref, edit)
	churn.hold, churn.stamped, churn.rewrites = t.world.Header.Quiet, setsTransition(changes), 0
	if isFalseTransition(changes) || t.stampsChild(edit.Object, changes) {
		churn.hold += secondsTick
	}
	if churn.element == nil {
		churn.element = t.recent.PushFront(churn)
	}
	t.recent.MoveToFront(churn.element)
}

func setsTransition(changes []field.Change) bool {
	return slices.ContainsFunc(changes, func(c field.Change) bool {
		return isTransition(c) || len(c.Path) == 2 && c.Path.Under("status", "conditions")
	})
}

// observeRewrite sees a write that may have changed nothing. If each pass writes
// the conditions, only the next second shows whether it renews their times.
func (t *Tracker) observeRewrite(ref history.Ref) {
	if churn := t.churns[ref]; churn != nil && churn.stamped {
		if churn.rewrites++; churn.rewrites >= 2 {
			churn.hold = max(churn.hold, secondsTick)
		}
	}
}

func (t *Tracker) observeAttributed(edit *graph.Edit) {
	changes := t.significant(edit)
	if len(changes) == 0 {
		return
	}
	t.Writes++
	churn := t.churns[edit.Object.Ref]
	if churn == nil { // only its writer shows that it concerns the run
		t.observeEdit(edit)
		churn = t.churns[edit.Object.Ref]
	}
	t.count(churn, edit, changes)
	if edit.Type != history.Modified {
		kind := edit.Object.Ref
		kind.Name = ""
		t.count(t.churn(kind, edit), edit, changes)
	}
}

// churn counts an edit in the spell that it belongs to. A pause ends a spell,
// and so does a step that gave the operator something new to do.
func (t *Tracker) churn(ref history.Ref, edit *graph.Edit) *Churn {
	churn := t.churns[ref]
	if churn == nil {
		churn = &Churn{Ref: ref, Step: t.step}
		t.churns[ref] = churn
	}
	if edit.At-churn.all.Last > t.longestPause() || churn.all.Since < t.stepped || t.resyncedAnew(churn) {
		*churn = Churn{Ref: ref, Step: t.step, element: churn.element}
		delete(t.loops, churn)
	}
	churn.Object = edit.Object
	churn.all.Add(edit.At)
	return churn
}

// resyncedAnew reports whether a spell began with one experiment, and a resync has come since.
// An operator that writes once in each pass would else seem to loop at the pace of those.
func (t *Tracker) resyncedAnew(churn *Churn) bool {
	resync := t.world.Latest(history.Resync)
	return resync.Kind != "" && t.world.Experiments[0].At <= churn.all.Since && churn.all.Since < resync.At
}

func (t *Tracker) longestPause() time.Duration { return 3*t.world.Header.Quiet + secondsTick }

func (t *Tracker) count(churn *Churn, edit *graph.Edit, changes []field.Change) {
	churn.Writes.Add(edit.At)
	churn.Writer = edit.Writer
	if churn.counts == nil {
		churn.counts = map[string]int{}
	}
	// A heartbeat that is written along with something else is not what loops.
	if others := slices.DeleteFunc(slices.Clone(changes), namedHeartbeat); len(others) > 0 {
		changes = others
	}
	for _, change := range changes {
		if len(churn.counts) < keptFields || churn.counts[change.Path.String()] > 0 {
			churn.counts[change.Path.String()]++
		}
		if churn.counts[change.Path.String()] >= churn.counts[churn.Sample.Path.String()] {
			churn.Sample = change
		}
	}
	least := t.shortestLoop()
	if churn.Name == "" {
		least = t.world.Header.Timeout / 2
	}
	if churn.counts[churn.Sample.Path.String()] >= 4 && churn.Writes.Last-churn.Writes.Since >= least && (churn.Name == "" || !progresses(churn.Sample)) {
		t.loops[churn] = struct{}{}
	}
}

// progresses reports whether a change is a count of members on its way up.
func progresses(change field.Change) bool {
	name := change.Path.Leaf()
	return grew(change) && progressName.MatchString(name) && !strings.Contains(strings.ToLower(name), "generation")
}

// Certain tells a loop from the work of a long rollout, in which the same fields
// are written too, but something gets ready or unready all along.
func (t *Tracker) Certain(loop *Churn) bool {
	return loop.Writes.Last-max(loop.Writes.Since, t.world.ReadinessChanged) >= t.shortestLoop() ||
		loop.Writes.Last-loop.Writes.Since >= t.world.Header.Timeout*2/3
}

func (t *Tracker) shortestLoop() time.Duration {
	return min(3*t.world.Header.Quiet, t.world.Header.Timeout/2)
}

// Loops lists the spells in which an operator writes the same thing again and
// again, and which still go on.
func (t *Tracker) Loops(now time.Duration) []*Churn {
	var loops []*Churn
	for churn := range t.loops {
		// A loop through a rollout or a poll can pause for longer than quiet.
		pause := churn.hold
		if !informs(churn.Object, churn.Sample.Path) || churn.Object.Is("ConfigMap") {
			pause = min(2*churn.Writes.Gap+t.world.Header.Quiet, t.longestPause())
		}
		if now < churn.Writes.Last+pause {
			loops = append(loops, churn)
		}
	}
	slices.SortFunc(loops, func(a, b *Churn) int { return graph.CompareRefs(a.Ref, b.Ref) })
	return loops
}

// Stirring is until when a write that nothing asked for may come again, and so
// begin a loop. Whether a slow loop is seen then does not hang on how long pods take.
func (t *Tracker) Stirring() time.Duration {
	var until time.Duration
	for e := t.recent.Front(); e != nil && t.settled > t.stepped; e = e.Next() {
		churn := e.Value.(*Churn)
		if churn.all.Last < t.settled {
			break
		}
		if churn.Writes.Last > t.settled && churn.Sample.Path != nil && (!informs(churn.Object, churn.Sample.Path) || churn.Object.Is("ConfigMap")) && t.world.Root(churn.Object) != nil {
			until = max(until, churn.Writes.Last+t.longestPause())
		}
	}
	return until
}
