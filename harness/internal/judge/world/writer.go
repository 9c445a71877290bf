package world

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/harness/internal/history"
)

// Writer is one instance of an operator. The zero value is anybody else.
type Writer struct {
	Operator, Instance string
}

// Known reports whether the writer is an operator.
func (w Writer) Known() bool { return w.Operator != "" }

func (w Writer) String() string {
	if w.Instance == "" || w.Instance == w.Operator {
		return "operator " + w.Operator
	}
	return "operator " + w.Operator + " (pod " + w.Instance + ")"
}

// attribution is an accepted write whose change has not been seen yet.
type attribution struct {
	writer  Writer
	at      time.Duration
	version uint64
	verb    string
	// creates marks a create, or an apply that made its object.
	creates bool
}

// sweep is the latest deletecollection of a resource, whose reply names no object.
type sweep struct {
	writer       Writer
	namespace    string
	began, ended time.Duration
}

const (
	keptAttributions = 256
	keptDoomed       = 1024
	// sweepLag is how long after a deletecollection its changes may be recorded.
	sweepLag = 500 * time.Millisecond
)

func (s sweep) covers(o *Object) bool {
	return s.writer.Known() && (s.namespace == "" || s.namespace == o.Namespace) &&
		o.Deletion.At >= s.began && o.Deletion.At <= s.ended+sweepLag
}

// attributeOld joins an accepted write with the change that it made, or keeps it for
// when that comes.
func (w *World) attributeOld(r *history.Request) []*Edit {
	writer, began := Writer{r.Operator, r.Instance}, w.Now-r.Took
	if r.Verb == "deletecollection" {
		return w.attributeSweep(r, sweep{writer, r.Namespace, began, w.Now})
	}
	mine := attribution{writer: writer, at: w.Now, version: parseVersion(r.ResourceVersion), verb: r.Verb}
	mine.creates = r.Subresource == "" && (r.Verb == "create" || r.Code == http.StatusCreated)
	if r.Subresource == "eviction" {
		mine.verb = "delete"
	}
	uid, o := r.UID, w.byUID[r.UID]
	if uid == "" {
		if o = w.Find(w.RefOf(r)); o == nil || mine.verb != "delete" {
			return nil
		}
		uid = o.UID
	}
	switch {
	case o != nil && o.Foreign:
		return nil
	case o != nil && mine.verb == "delete" && o.Deletion != nil:
		if o.Deletion.At < began {
			return nil
		}
		return attribute(o.Deletion.edit, writer)
	case o != nil && mine.verb != "delete" && mine.version <= o.version:
		if mine.creates {
			o.Creator = writer
		}
		// A version that was seen before the request began is not its work.
		i := slices.IndexFunc(o.edits, func(e *Edit) bool { return e.version == mine.version && e.At >= began })
		if i < 0 || o.edits[i].Type == history.Deleted || o.edits[i].Type == history.Added && !mine.creates {
			return nil
		}
		return attribute(o.edits[i], writer)
	}
	if waiting := w.attributions[uid]; len(waiting) < keptAttributions && (len(waiting) == 0 || mine.verb == "delete" || waiting[len(waiting)-1].version != mine.version) {
		w.attributions[uid] = append(waiting, mine)
	}
	return nil
}

// attributeUnanswered goes by name for a create whose sender was killed before the
// reply, since it may have been carried out all the same.
func (w *World) attributeUnanswered(r *history.Request) []*Edit {
	writer, ref := Writer{r.Operator, r.Instance}, w.RefOf(r)
	if o := w.Get(ref); o != nil && o.Born >= w.Now-r.Took && len(o.edits) > 0 && o.edits[0].Type == history.Added {
		return attribute(o.edits[0], writer)
	}
	w.unanswered[ref] = attribution{writer: writer, at: w.Now}
	return nil
}

func (w *World) attributeSweep(r *history.Request, s sweep) []*Edit {
	w.sweeps[schema.GroupResource{Group: r.Group, Resource: r.Resource}] = s
	var attributed []*Edit
	for _, o := range slices.Backward(w.doomed) {
		if o.Deletion.At < s.began {
			break
		}
		if o.Group == r.Group && o.resource == r.Resource && s.covers(o) {
			attributed = append(attributed, attribute(o.Deletion.edit, s.writer)...)
		}
	}
	return attributed
}

// attributeNew joins a change with the write that made it, if that came first.
func (w *World) attributeNew(edit *Edit) []*Edit {
	o := edit.Object
	deletion := o.Deletion != nil && o.Deletion.edit == edit
	var writer Writer
	waiting := slices.DeleteFunc(w.attributions[o.UID], func(s attribution) bool {
		made := s.version == edit.version && !deletion
		switch {
		case s.verb == "delete":
			made = deletion
		case edit.Type == history.Added:
			// A watch that began late first shows an object as its latest writer left it.
			made = s.creates
		}
		if made && !writer.Known() {
			writer = s.writer
		}
		return made || o.Gone || s.verb != "delete" && s.version <= edit.version
	})
	if w.attributions[o.UID] = waiting; len(waiting) == 0 {
		delete(w.attributions, o.UID)
	}
	if s, found := w.unanswered[o.Ref]; found && edit.Type == history.Added && !writer.Known() && w.Now-s.at < keptFor {
		writer = s.writer
	}
	if deletion {
		w.doomed = append(w.doomed[max(0, len(w.doomed)-keptDoomed):], o)
		if s := w.sweeps[schema.GroupResource{Group: o.Group, Resource: o.resource}]; !writer.Known() && s.covers(o) {
			writer = s.writer
		}
	} else if !writer.Known() && edit.Type != history.Deleted {
		writer = w.unproxiedWriter(edit.manager)
	}
	return attribute(edit, writer)
}

// unproxiedWriter goes by the field manager, where no request can tell.
func (w *World) unproxiedWriter(manager string) Writer {
	if manager == "" || strings.HasPrefix(manager, "kube") || strings.HasPrefix(manager, "seatrial") || manager == "helm" {
		return Writer{}
	}
	for _, op := range w.Operators {
		if op.Unproxied && op.Present() {
			return Writer{Operator: op.Name}
		}
	}
	return Writer{}
}

func attribute(edit *Edit, writer Writer) []*Edit {
	if !writer.Known() || edit.Writer.Known() {
		return nil
	}
	edit.Writer, edit.Object.Author = writer, writer
	switch edit.Type {
	case history.Added:
		edit.Object.Creator = writer
	case history.Deleted:
		edit.Object.Deletion.By = writer
	}
	return []*Edit{edit}
}

// Unseen is the time of the latest write of an operator whose change is still
// to be recorded, and whether there is one since that time.
func (w *World) Unseen(since time.Duration) (at time.Duration, found bool) {
	for _, waiting := range w.attributions {
		if last := waiting[len(waiting)-1].at; last >= since {
			at, found = max(at, last), true
		}
	}
	return at, found
}
