package check

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/explain"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// leastUndos is how often writers must undo each other for it to be no hand-over.
const leastUndos = 4

// singleWriter promises that no two operators, or two copies of one, keep
// undoing each other's writes.
type singleWriter struct {
	// last holds the latest write of an operator to each field.
	last   map[history.Ref]map[string]stroke
	fights map[history.Ref]*fight
}

// stroke is a write to one field. One without a path made or deleted the object.
type stroke struct {
	field.Change
	writer graph.Writer
}

type fight struct {
	activity.Streak
	object       *graph.Object
	done, undone stroke
}

func (s *singleWriter) observe(v view, _ history.Record, news activity.News) {
	if s.last == nil {
		s.last, s.fights = map[history.Ref]map[string]stroke{}, map[history.Ref]*fight{}
	}
	for _, edit := range news.Attributed {
		o, changes := edit.Object, edit.Fields
		if edit.Type != history.Modified {
			changes = []field.Change{{Old: edit.Type != history.Added, New: edit.Type == history.Added}}
		}
		if o.IsLock() || !rivalry(v) {
			continue
		}
		if s.last[o.Ref] == nil {
			s.last[o.Ref] = map[string]stroke{}
		}
		counted := false
		// Paths are sorted, so the spec comes before the metadata and is the one shown.
		for _, change := range slices.Backward(changes) {
			before, known := s.last[o.Ref][change.Path.String()]
			now := stroke{change, edit.Writer}
			s.last[o.Ref][change.Path.String()] = now
			if known && !counted && before.writer != now.writer && reflect.DeepEqual(before.Old, now.New) && !v.hides(o, change.Path) {
				counted = true
				s.count(v, edit, before, now)
			}
		}
	}
}

func (*singleWriter) judged(v view) bool { return rivalry(v) }

// rivalry reports whether there has been more than one writer, before which
// nothing need be kept.
func rivalry(v view) bool {
	return len(v.Operators) > 1 || len(v.Operators) == 1 && len(v.Operators[0].Instances) > 1
}

func (s *singleWriter) count(v view, edit *graph.Edit, done, undone stroke) {
	ref := edit.Object.Ref
	if f := s.fights[ref]; f == nil || edit.At > f.Last+v.Header.Timeout/2 {
		s.fights[ref] = &fight{}
	}
	f := s.fights[ref]
	f.Add(edit.At)
	f.object, f.done, f.undone = edit.Object, done, undone
}

func (s *singleWriter) broken(v view) []violation {
	var violations []violation
	for _, ref := range slices.SortedFunc(maps.Keys(s.fights), graph.CompareRefs) {
		f := s.fights[ref]
		if f.Count < leastUndos || v.now >= v.Lapses(f.Streak) {
			continue
		}
		writers := []string{f.done.writer.String(), f.undone.writer.String()}
		slices.Sort(writers)
		violations = append(violations, violation{
			reason: "WritesUndone", object: ref, since: f.Since, cause: explain.Cause(explain.KeepsChanging, ref), story: setting(f.object),
			message: fmt.Sprintf("%s keep undoing each other's writes to %s", strings.Join(writers, " and "), ref),
			facts: []string{
				f.done.String(), "then " + f.undone.String(),
				fmt.Sprintf("a write has been undone %d times from %s to %s", f.Count, graph.Clock(f.Since), graph.Clock(f.Last)),
			},
		})
	}
	return violations
}

func (s stroke) String() string {
	switch {
	case s.Path != nil:
		return fmt.Sprintf("%s changed %s from %s to %s", s.writer, s.Path, field.Show(s.Old), field.Show(s.New))
	case s.New == true:
		return s.writer.String() + " made it"
	}
	return s.writer.String() + " deleted it"
}
