package check

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// followsSpec promises that a value which the operator copied from the spec into
// a child follows the spec, unless the operator says that it refuses the change.
type followsSpec struct {
	// children are what operators have written under each top-level resource.
	children map[*graph.Object]graph.Set
	pending  map[*graph.Object][]*specChange
	traced   bool
}

// specChange is a change to a field whose old value stood in children.
type specChange struct {
	field.Change
	edit  *graph.Edit
	step  history.Step
	spots []spot
}

func newFollowsSpec() *followsSpec {
	return &followsSpec{children: map[*graph.Object]graph.Set{}, pending: map[*graph.Object][]*specChange{}}
}

var (
	refusal = regexp.MustCompile(`(?i)refus(es|ing|e\b)|(change|update|upgrade|spec)s? (was |is |has been )?(refused|rejected|denied|declined|blocked)|immutable|ignor(ed|ing)|not (be )?(supported|allowed|permitted|changed|modified)|unsupported|` +
		`requires? (a )?(manual|approval|restart|update)|(awaiting|pending) (approval|restart|maintenance)`)
	// objection is a refusal only where it names the field or its new value.
	objection = regexp.MustCompile(`(?i)refus|reject|can ?not|can't|won't|will not|forbid|invalid|skip.*(update|change|upgrade)|not (be )?(possible|updated|applied)`)
	// byHand is a policy under which changes wait for a person.
	byHand = regexp.MustCompile(`(?i)(strategy|policy|mode|approval)(\.type)?=(never|manual|ondelete|supervised)$`)
)

// Refuses reports whether an operator's words say that it will not carry out a change.
func Refuses(text string) bool { return refusal.MatchString(strings.Join(graph.Words(text), " ")) }

func (f *followsSpec) observe(v view, record history.Record, news activity.News) {
	if edit := news.Edit; edit != nil && edit.Type == history.Modified && edit.Object.Custom && v.Root(edit.Object) == edit.Object {
		f.observeResource(v, edit)
	}
	for _, edit := range news.Attributed {
		if root := v.Root(edit.Object); root != nil && root != edit.Object {
			f.observeChild(v, root, edit)
		}
	}
	if len(f.pending) == 0 {
		return
	}
	if line := news.Line; line != nil && (refusal.MatchString(line.Text) || objection.MatchString(line.Text)) {
		for root := range v.Subjects(line.Text) {
			f.hear(root, line.Text, line.Level >= activity.Warning)
		}
	}
	if change := record.Change; change != nil && graph.IsEvent(history.RefOf(change.Object)) {
		event := graph.Fields(change.Object.Object)
		f.hear(v.Involved(event), graph.Says(event), true)
	}
}

// hear drops the changes that a text refuses. In passing, it must say which.
func (f *followsSpec) hear(root *graph.Object, text string, pointed bool) {
	if len(f.pending[root]) == 0 {
		return
	}
	words := strings.Join(graph.Words(text), " ")
	refuses, objects := refusal.MatchString(words), objection.MatchString(words) || objection.MatchString(text)
	f.pending[root] = slices.DeleteFunc(f.pending[root], func(c *specChange) bool {
		named := strings.Contains(squash(text), squash(c.Path.Leaf())) || len(fmt.Sprint(c.New)) > 3 && c.New != nil && holds(text, fmt.Sprint(c.New))
		return refuses && pointed || (refuses || objects) && named
	})
}

func (f *followsSpec) observeResource(v view, edit *graph.Edit) {
	root := edit.Object
	for _, whole := range edit.Fields {
		for _, change := range whole.Scalars() {
			switch text, _ := change.New.(string); {
			case change.Path.Under("status"):
				f.hear(root, text, true)
			case !change.Path.Under("metadata") && !v.hides(root, change.Path):
				f.trace(v, edit, change)
			}
		}
	}
}

// trace looks for the old value of a changed field in the children.
func (f *followsSpec) trace(v view, edit *graph.Edit, change field.Change) {
	root := edit.Object
	same := func(c *specChange) bool { return slices.Equal(c.Path, change.Path) }
	if i := slices.IndexFunc(f.pending[root], same); i >= 0 {
		change.Old = f.pending[root][i].Old // the children never got the value in between
		f.pending[root] = slices.DeleteFunc(f.pending[root], same)
	}
	// A field that is taken out may fall back to a like default. An entry of a map has none.
	removed := change.New == nil
	if change.Old == nil || reflect.DeepEqual(change.Old, change.New) || sameAmount(change.Old, change.New) || removed && !entry.MatchString(change.Path.Parent().Leaf()) {
		return
	}
	var spots []spot
	for _, child := range f.children[root].Sorted() {
		spots = append(spots, slices.DeleteFunc(copiesIn(v, child, change.Path, change.Old), func(s spot) bool {
			return removed && (!s.path.Under("spec", "template") || nameOf(s.path) != nameOf(change.Path)) || hasOtherSource(v, root, change.Path, s)
		})...)
	}
	if len(spots) > 0 {
		f.traced, f.pending[root] = true, append(f.pending[root], &specChange{change, edit, v.Step, spots})
	}
}

var entry = regexp.MustCompile(`(?i)(labels|annotations|nodeSelector|env)$`)

func hasOtherSource(v view, root *graph.Object, changed field.Path, s spot) (found bool) {
	found = s.value == root.Name || s.value == root.Namespace
	field.Walk(v.SchemaOf(root), root.State, func(path field.Path, value any) {
		found = found || !path.Under("status") && !path.Under("metadata") && !slices.Equal(path, changed) && fmt.Sprint(value) == fmt.Sprint(s.value) && copies(path, value, s.path, s.value)
	})
	return found
}

// observeChild takes a change for followed once its new value is written anywhere,
// or any copy of the old one has changed; but see mustFollow.
func (f *followsSpec) observeChild(v view, root *graph.Object, edit *graph.Edit) {
	child := edit.Object
	if f.children[root] == nil {
		f.children[root] = graph.Set{}
	}
	f.children[root].Put(child, !child.Gone)
	if len(f.pending[root]) == 0 {
		return
	}
	written := edit.Fields
	if edit.Type == history.Added {
		written = field.Diff(v.SchemaOf(child), nil, child.State)
	}
	f.pending[root] = slices.DeleteFunc(f.pending[root], func(c *specChange) bool {
		arrived := c.New != nil && slices.ContainsFunc(written, func(whole field.Change) bool {
			return slices.ContainsFunc(whole.Scalars(), func(w field.Change) bool { return asks(w.Path) && w.New != nil && copies(c.Path, c.New, w.Path, w.New) })
		})
		before := len(c.spots)
		c.spots = slices.DeleteFunc(c.spots, func(s spot) bool {
			// A new object beside the old one is a rollout too.
			return s.object == child && !s.stays(v) || arrived && edit.Type == history.Added && s.object.Kind == child.Kind
		})
		if arrived || len(c.spots) < before {
			c.spots = slices.DeleteFunc(c.spots, func(s spot) bool { return !s.mustFollow(c, child) })
		}
		return len(c.spots) == 0
	})
	if len(f.pending[root]) == 0 {
		delete(f.pending, root)
	}
}

// mustFollow reports whether a copy is still due after another child has followed. Each workload
// must get a new image. A ConfigMap does not reach a variable; but a sidecar's may be its own.
func (s spot) mustFollow(c *specChange, followed *graph.Object) bool {
	variable := s.path.Through("containers") && s.path.Through("env") && len(s.object.State.List("spec", "template", "spec", "containers")) == 1
	return s.object.IsWorkload() && (len(c.Path) <= 2 && s.path.Leaf() == "image" || variable && !followed.IsWorkload())
}

// stays reports whether the child still has the old value there, and still serves.
func (s spot) stays(v view) (found bool) {
	o := s.object
	if o.Deletion != nil || o.IsWorkload() && o.State.Replicas().Wanted == 0 && !s.path.Under("spec", "replicas") {
		return false
	}
	field.Walk(v.SchemaOf(o), o.State, func(path field.Path, value any) { found = found || value == s.value && slices.Equal(path, s.path) })
	return found
}

func (f *followsSpec) broken(v view) []violation {
	if len(f.pending) == 0 || v.Faulted() {
		return nil
	}
	stuck, _ := unready(v)
	roots := graph.Set{}
	for root := range f.pending {
		// What is stuck has its finding, with a better explanation.
		roots.Put(root, answersFor(v, root) && stuck[root] == nil && v.Failing(root, v.now) == nil && !v.expected(root) && !waitsForAPerson(root))
	}
	var violations []violation
	for _, root := range roots.Sorted() {
		for _, c := range f.pending[root] {
			i := slices.IndexFunc(c.spots, func(s spot) bool { return s.stays(v) })
			if i >= 0 && !c.edit.Writer.Known() {
				violations = append(violations, ignored(root, c, c.spots[i]))
				break
			}
		}
	}
	return violations
}

func waitsForAPerson(root *graph.Object) (found bool) {
	field.Walk(field.Schema{}, root.State.Map("spec"), func(path field.Path, value any) {
		found = found || byHand.MatchString(fmt.Sprint(path, "=", value)) && !strings.Contains(path.Leaf(), "Pull") && path.Leaf() != "restartPolicy"
	})
	return found || root.State.Paused()
}

func ignored(root *graph.Object, c *specChange, s spot) violation {
	return violation{
		reason: "ChangeIgnored", object: root.Ref, related: []history.Ref{s.object.Ref}, since: c.edit.At, step: &c.step, story: about(s.object.Ref),
		message: fmt.Sprintf("the change to %s of %s has not reached %s", c.Path, root.Ref, s.object.Ref),
		facts: []string{
			fmt.Sprintf("at %s, %s went %s", graph.Clock(c.edit.At), c.Path, c.Describe()),
			fmt.Sprintf("%s still has %s in %s", s.object.Ref, field.Show(s.value), s.path),
			"no status, Event or line of the log says that the operator refuses the change",
		},
	}
}

func (f *followsSpec) judged(view) bool { return f.traced }
