package activity

import (
	"net/http"
	"regexp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// attribution is an accepted write whose change has not been seen yet.
type attribution struct {
	writer  graph.Writer
	at      time.Duration
	version uint64
	verb    string
	// creates marks a create, or an apply that made its object.
	creates bool
}

// sweep is the latest deletecollection of a resource, whose reply names no object.
type sweep struct {
	writer       graph.Writer
	namespace    string
	began, ended time.Duration
}

const (
	keptAttributions = 256
	keptDoomed       = 1024
	// sweepLag is how long after a deletecollection its changes may be recorded.
	sweepLag = 500 * time.Millisecond
)

func (s sweep) covers(o *graph.Object) bool {
	return s.writer.Known() && (s.namespace == "" || s.namespace == o.Namespace) &&
		o.Deletion.At >= s.began && o.Deletion.At <= s.ended+sweepLag
}

// attributeOld joins an accepted write with the change that it made, or keeps it for
// when that comes.
func (w *World) attributeOld(r *history.Request) []*graph.Edit {
	writer, began := graph.Writer{Operator: r.Operator, Instance: r.Instance}, w.Now-r.Took
	if r.Verb == "deletecollection" {
		return w.attributeSweep(r, sweep{writer, r.Namespace, began, w.Now})
	}
	mine := attribution{writer: writer, at: w.Now, version: graph.ParseVersion(r.ResourceVersion), verb: r.Verb}
	mine.creates = r.Subresource == "" && (r.Verb == "create" || r.Code == http.StatusCreated)
	if r.Subresource == "eviction" {
		mine.verb = "delete"
	}
	uid, o := r.UID, w.ByUID(r.UID)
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
		return attribute(o.Deletion.Edit, writer)
	case o != nil && mine.verb != "delete" && mine.version <= o.Version:
		if mine.creates {
			o.Creator = writer
		}
		// A version that was seen before the request began is not its work.
		i := slices.IndexFunc(o.Edits, func(e *graph.Edit) bool { return e.Version == mine.version && e.At >= began })
		if i < 0 || o.Edits[i].Type == history.Deleted || o.Edits[i].Type == history.Added && !mine.creates {
			return nil
		}
		return attribute(o.Edits[i], writer)
	}
	if waiting := w.attributions[uid]; len(waiting) < keptAttributions && (len(waiting) == 0 || mine.verb == "delete" || waiting[len(waiting)-1].version != mine.version) {
		w.attributions[uid] = append(waiting, mine)
	}
	return nil
}

// attributeUnanswered goes by name for a create whose sender was killed before the
// reply, since it may have been carried out all the same.
func (w *World) attributeUnanswered(r *history.Request) []*graph.Edit {
	writer, ref := graph.Writer{Operator: r.Operator, Instance: r.Instance}, w.RefOf(r)
	if o := w.Get(ref); o != nil && o.Born >= w.Now-r.Took && len(o.Edits) > 0 && o.Edits[0].Type == history.Added {
		return attribute(o.Edits[0], writer)
	}
	w.unanswered[ref] = attribution{writer: writer, at: w.Now}
	return nil
}

func (w *World) attributeSweep(r *history.Request, s sweep) []*graph.Edit {
	w.sweeps[schema.GroupResource{Group: r.Group, Resource: r.Resource}] = s
	var attributed []*graph.Edit
	for _, o := range slices.Backward(w.doomed) {
		if o.Deletion.At < s.began {
			break
		}
		if o.Group == r.Group && o.Resource == r.Resource && s.covers(o) {
			attributed = append(attributed, attribute(o.Deletion.Edit, s.writer)...)
		}
	}
	return attributed
}

// attributeNew joins a change with the write that made it, if that came first.
func (w *World) attributeNew(edit *graph.Edit) []*graph.Edit {
	o := edit.Object
	deletion := o.Deletion != nil && o.Deletion.Edit == edit
	var writer graph.Writer
	waiting := slices.DeleteFunc(w.attributions[o.UID], func(s attribution) bool {
		made := s.version == edit.Version && !deletion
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
		return made || o.Gone || s.verb != "delete" && s.version <= edit.Version
	})
	if w.attributions[o.UID] = waiting; len(waiting) == 0 {
		delete(w.attributions, o.UID)
	}
	if s, found := w.unanswered[o.Ref]; found && edit.Type == history.Added && !writer.Known() && w.Now-s.at < graph.KeptFor {
		writer = s.writer
	}
	if deletion {
		w.doomed = append(w.doomed[max(0, len(w.doomed)-keptDoomed):], o)
		if s := w.sweeps[schema.GroupResource{Group: o.Group, Resource: o.Resource}]; !writer.Known() && s.covers(o) {
			writer = s.writer
		}
	} else if !writer.Known() && edit.Type != history.Deleted {
		writer = w.unproxiedWriter(edit.Manager)
	}
	return attribute(edit, writer)
}

// noOperator matches the field managers of Kubernetes, of its tools and of the harness.
var noOperator = regexp.MustCompile(`^(|kube-(apiserver|controller-manager|scheduler|proxy)|kubelet|kubeadm|kubectl(-.*)?|helm|` + kube.Manager + `.*)$`)

// unproxiedWriter goes by the field manager, where no request can tell.
func (w *World) unproxiedWriter(manager string) graph.Writer {
	if noOperator.MatchString(manager) {
		return graph.Writer{}
	}
	for _, op := range w.Operators {
		if op.Unproxied && op.Present() {
			return graph.Writer{Operator: op.Name}
		}
	}
	return graph.Writer{}
}

func attribute(edit *graph.Edit, writer graph.Writer) []*graph.Edit {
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
	return []*graph.Edit{edit}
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
