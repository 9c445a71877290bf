package graph

import (
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
)

// Edit is one change to an object of the run.
type Edit struct {
	Object *Object
	At     time.Duration
	// Type is Deleted both when the deletion is asked for and when it is done.
	Type history.ChangeType
	// Fields are what a modification changed.
	Fields []field.Change
	// Writer is the operator that made it, once that is known.
	Writer Writer
	// Pace is the mean time between the object's last few edits.
	Pace time.Duration
	// Repeats counts the edits just before it that changed the same fields.
	Repeats int
	Version uint64
	// Manager is the field manager that made it, where the object tells.
	Manager string
}

// Observe takes a change. It returns nil for an Event, a repeat, or a Foreign object.
func (g *Graph) Observe(change *history.Change) *Edit {
	ref := history.RefOf(change.Object)
	g.kinds[schema.GroupResource{Group: ref.Group, Resource: change.Resource}] = ref.Kind
	if IsEvent(ref) {
		g.observeEvent(change)
		return nil
	}
	edit := &Edit{At: g.Now, Type: history.Modified, Version: ParseVersion(change.Object.GetResourceVersion()), Manager: change.Manager}
	o := g.byUID[change.Object.GetUID()]
	switch {
	case o == nil:
		o, edit.Type = g.add(ref, change, edit.Version), history.Added
	case change.Type == history.Added && edit.Version < o.BornVersion:
		o.BornVersion = edit.Version // the watch of a new kind began late
		return nil
	case o.Gone || change.Type != history.Deleted && edit.Version != 0 && edit.Version <= o.Version:
		return nil // a watch that started again repeats itself
	case !o.Foreign:
		edit.Fields = slices.DeleteFunc(field.Diff(g.SchemaOf(o), o.State, change.Object.Object), func(c field.Change) bool {
			return c.Path.Under("metadata", "resourceVersion") || c.Path.Under("metadata", "generation")
		})
	}
	edit.Object = o
	g.index(o, false)
	g.update(o, change, edit)
	g.index(o, !o.Gone)
	if o.Foreign {
		return nil
	}
	o.remember(edit)
	return edit
}

func (g *Graph) add(ref history.Ref, change *history.Change, version uint64) *Object {
	o := &Object{Ref: ref, UID: change.Object.GetUID(), Resource: change.Resource, Predecessor: g.byRef[ref], Born: g.Now, BornVersion: version}
	o.Foreign = change.Type == history.Existed || g.belongsToLeftover(ref, change.Object.GetOwnerReferences())
	g.byUID[o.UID], g.byRef[ref] = o, o
	return o
}

// belongsToLeftover reports whether a new object is made for an earlier run, as
// the pod is that an old ReplicaSet replaces.
func (g *Graph) belongsToLeftover(ref history.Ref, owners []metav1.OwnerReference) bool {
	if ns := g.byRef[history.Ref{Kind: "Namespace", Name: ref.Namespace}]; ns != nil && ns.Foreign && ns.Deletion != nil {
		return true
	}
	return len(owners) > 0 && ref.Namespace != g.Namespace && !slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool {
		known := g.byUID[owner.UID]
		return known == nil || !known.Foreign
	})
}

func (g *Graph) update(o *Object, change *history.Change, edit *Edit) {
	ran := o.Is("Pod") && !o.Finished() || o.ReplicasAt(edit.Version) > 0
	o.State, o.Labels, o.Version, o.Changed = change.Object.Object, change.Object.GetLabels(), edit.Version, g.Now
	o.Rule, o.Stubs = change.Ready, change.Stubs
	if o.State.At("metadata", "deletionTimestamp") == nil {
		o.Completed = o.Finished() || o.Is("Job") && (o.State.Holds("Complete") || o.State.Holds("Failed"))
	}
	owned := len(o.Owners) > 0
	o.Owners = o.Owners[:0]
	for _, owner := range o.State.List("metadata", "ownerReferences") {
		o.Owners = append(o.Owners, types.UID(owner.String("uid")))
	}
	o.Disowned = len(o.Owners) == 0 && (owned || o.Disowned)
	if edit.Type == history.Added || edit.ChangesSpec() {
		o.SpecChanged, o.specVersion, o.specGeneration = g.Now, edit.Version, change.Object.GetGeneration()
	}
	if replicas := o.State.Int("spec", "replicas"); o.IsWorkload() && (len(o.Scales) == 0 || o.Scales[len(o.Scales)-1].Replicas != replicas) {
		o.Scales = append(o.Scales, Scale{At: g.Now, Version: edit.Version, Replicas: replicas, edit: edit})
		g.lost.Put(o, ran && replicas == 0 && !o.Foreign)
	}
	if o.Deletion == nil && (change.Type == history.Deleted || o.State.At("metadata", "deletionTimestamp") != nil) {
		edit.Type = history.Deleted
		o.Deletion = &Deletion{At: g.Now, Version: edit.Version, Step: g.Step, Edit: edit}
		o.Deletion.Orphans = slices.Contains(change.Object.GetFinalizers(), metav1.FinalizerOrphanDependents)
		o.Deletion.Foreground = slices.Contains(change.Object.GetFinalizers(), metav1.FinalizerDeleteDependents)
		if ran && !o.Foreign && !g.ownedByBuiltIn(o) {
			g.lost.Put(o, true)
		}
	}
	if change.Type == history.Deleted {
		edit.Type, edit.Fields = history.Deleted, nil
		if o.Custom {
			o.LastState = o.State
		}
		o.Gone, o.State, o.Mentions, o.Edits = true, nil, nil, nil
		delete(g.events, o.UID)
	}
}

// ChangesSpec reports whether it changed anything but metadata and status.
func (e *Edit) ChangesSpec() bool {
	return slices.ContainsFunc(e.Fields, func(c field.Change) bool { return !c.Path.Under("metadata") && !c.Path.Under("status") })
}

// index enters o in the sets that it belongs to, or takes it out of them.
func (g *Graph) index(o *Object, present bool) {
	if o.Foreign {
		return
	}
	g.live.Put(o, present)
	switch {
	case o.Is("Pod"):
		for _, pvc := range o.PVCs() {
			if g.users[pvc] == nil {
				g.users[pvc] = Set{}
			}
			g.users[pvc].Put(o, present)
		}
	case o.Is("StatefulSet") && present:
		for _, template := range o.State.List("spec", "volumeClaimTemplates") {
			g.templates[history.Ref{Namespace: o.Namespace, Name: template.String("metadata", "name") + "-" + o.Name}] = o
		}
	case o.Is("Job") && present:
		task := g.taskOf(o)
		g.jobs[task] = max(g.jobs[task], o.BornVersion)
	case o.Is("CustomResourceDefinition") && present:
		g.define(o)
	}
	if present {
		g.classify(o)
	} else if o.Gone {
		o.Flaw = nil
		g.unready.Put(o, false)
		g.resources.Put(o, false)
	}
}

var uidPattern = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// classify works out what follows from a live object's state.
func (g *Graph) classify(o *Object) {
	said := o.Status.Word
	if definition := g.crds[o.groupKind()]; definition != nil {
		if !o.Custom {
			o.Custom = true
			g.resources.Put(o, true)
			g.named[o.Name] = append(g.named[o.Name], o)
		}
		o.Status = o.State.Status()
		o.Mentions = mentions(g.SchemaOf(o), o.State)
		if o.State.At("status", "observedGeneration") != nil || o.State.Condition("Ready") != nil {
			definition.reported[o.Namespace] = true
		}
	}
	flaw := flawOf(o)
	if flaw != nil {
		flaw.Since, flaw.Version = g.Now, o.Version
		if o.Flaw != nil {
			flaw.Since = o.Flaw.Since
			if flaw.Reason == o.Flaw.Reason && o.Status.Word == said {
				flaw.Version = o.Flaw.Version
			}
		}
	}
	// An operator that rewrites a Deployment in each pass must not seem to make progress by that.
	if unready := flaw != nil; unready != o.wasUnready && (flaw == nil || !flaw.unseen) {
		g.ReadinessChanged, o.ReadinessChanged, o.wasUnready = g.Now, g.Now, unready
	}
	o.Flaw = flaw
	g.unready.Put(o, flaw != nil)
}

func mentions(schema field.Schema, state Fields) []Mention {
	var found []Mention
	field.Walk(schema, map[string]any{"status": state["status"]}, func(path field.Path, value any) {
		// A message may quote a UID of the past, as in an error about a precondition.
		if text, ok := value.(string); ok && !strings.Contains(text, " ") {
			for _, uid := range uidPattern.FindAllString(text, -1) {
				found = append(found, Mention{Path: path, UID: types.UID(uid)})
			}
		}
	})
	slices.SortFunc(found, func(a, b Mention) int { return field.Compare(a.Path, b.Path) })
	return found
}

// KeptFor is how long an edit is kept: for as long as the request that made it may still come.
const KeptFor = 5 * time.Second

const keptEdits = 32

func (o *Object) remember(edit *Edit) {
	if known := min(o.editCount, len(o.beats)); known > 0 {
		edit.Pace = (edit.At - o.beats[len(o.beats)-known]) / time.Duration(known)
	}
	copy(o.beats[:], o.beats[1:])
	o.beats[len(o.beats)-1] = edit.At
	o.editCount++
	if n := len(o.Edits); n > 0 && slices.EqualFunc(o.Edits[n-1].Fields, edit.Fields, func(a, b field.Change) bool { return slices.Equal(a.Path, b.Path) }) {
		edit.Repeats = o.Edits[n-1].Repeats + 1
	}
	stale := 0
	for stale < len(o.Edits) && (len(o.Edits)-stale >= keptEdits || edit.At-o.Edits[stale].At > KeptFor) {
		stale++
	}
	o.Edits = append(slices.Delete(o.Edits, 0, stale), edit)
}
