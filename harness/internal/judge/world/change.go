package world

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
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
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

	version uint64
	manager string
}

func (w *World) observeChange(change *history.Change) News {
	ref := history.RefOf(change.Object)
	w.kinds[schema.GroupResource{Group: ref.Group, Resource: change.Resource}] = ref.Kind
	if ref.Kind == "Event" && (ref.Group == "" || ref.Group == "events.k8s.io") {
		w.observeEvent(change)
		return News{}
	}
	edit := &Edit{At: w.Now, Type: history.Modified, version: parseVersion(change.Object.GetResourceVersion()), manager: change.Manager}
	o := w.byUID[change.Object.GetUID()]
	switch {
	case o == nil:
		o, edit.Type = w.add(ref, change, edit.version), history.Added
	case o.Gone || change.Type != history.Deleted && edit.version != 0 && edit.version <= o.version:
		return News{} // a watch that started again repeats itself
	case !o.Foreign:
		edit.Fields = slices.DeleteFunc(field.Diff(o.State, change.Object.Object), func(c field.Change) bool {
			return c.Path == "metadata.resourceVersion" || c.Path == "metadata.generation"
		})
	}
	edit.Object = o
	w.index(o, false)
	w.update(o, change, edit)
	w.index(o, !o.Gone)
	if o.Foreign {
		delete(w.attributions, o.UID)
		return News{}
	}
	o.remember(edit)
	return News{Edit: edit, Attributed: w.attributeNew(edit)}
}

func (w *World) add(ref history.Ref, change *history.Change, version uint64) *Object {
	o := &Object{Ref: ref, UID: change.Object.GetUID(), resource: change.Resource, Predecessor: w.byRef[ref], Born: w.Now, BornVersion: version}
	o.Foreign = change.Type == history.Existed || w.belongsToLeftover(ref, change.Object.GetOwnerReferences())
	w.byUID[o.UID], w.byRef[ref] = o, o
	return o
}

// belongsToLeftover reports whether a new object is made for an earlier run, as
// the pod is that an old ReplicaSet replaces.
func (w *World) belongsToLeftover(ref history.Ref, owners []metav1.OwnerReference) bool {
	if ns := w.byRef[history.Ref{Kind: "Namespace", Name: ref.Namespace}]; ns != nil && ns.Foreign && ns.Deletion != nil {
		return true
	}
	return len(owners) > 0 && ref.Namespace != w.Header.Namespace && !slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool {
		known := w.byUID[owner.UID]
		return known == nil || !known.Foreign
	})
}

func (w *World) update(o *Object, change *history.Change, edit *Edit) {
	ran := o.Is("Pod") && !o.Finished() || o.ReplicasAt(edit.version) > 0
	o.State, o.Labels, o.version, o.Changed = change.Object.Object, change.Object.GetLabels(), edit.version, w.Now
	o.Owners = o.Owners[:0]
	for _, owner := range o.State.List("metadata", "ownerReferences") {
		o.Owners = append(o.Owners, types.UID(owner.String("uid")))
	}
	if edit.Type == history.Added || slices.ContainsFunc(edit.Fields, changesSpec) {
		o.SpecChanged, o.specGeneration = w.Now, change.Object.GetGeneration()
	}
	if replicas := o.State.Int("spec", "replicas"); o.IsWorkload() && (len(o.Scales) == 0 || o.Scales[len(o.Scales)-1].Replicas != replicas) {
		o.Scales = append(o.Scales, Scale{At: w.Now, Version: edit.version, Replicas: replicas, edit: edit})
		w.lost.put(o, ran && replicas == 0 && !o.Foreign)
	}
	if o.Deletion == nil && (change.Type == history.Deleted || o.State.At("metadata", "deletionTimestamp") != nil) {
		edit.Type = history.Deleted
		o.Deletion = &Deletion{At: w.Now, Version: edit.version, Step: w.Step, edit: edit}
		o.Deletion.Orphans = slices.Contains(change.Object.GetFinalizers(), metav1.FinalizerOrphanDependents)
		if ran && !o.Foreign && !w.ownedByBuiltIn(o) {
			w.lost.put(o, true)
		}
	}
	if edit.Type != history.Added && o.IsRBAC() && !o.Foreign && !o.Creator.Known() {
		w.rbacChanged = w.Now
	}
	if change.Type == history.Deleted {
		edit.Type, edit.Fields = history.Deleted, nil
		o.Gone, o.State, o.Mentions, o.edits = true, nil, nil, nil
		delete(w.events, o.UID)
	}
}

func changesSpec(c field.Change) bool {
	return !strings.HasPrefix(c.Path, "metadata.") && !field.Within(c.Path, "status")
}

// index enters o in the sets that it belongs to, or takes it out of them.
func (w *World) index(o *Object, present bool) {
	if o.Foreign {
		return
	}
	w.live.put(o, present)
	switch {
	case o.Is("Pod"):
		w.pods.put(o, present && o.Labels[kube.OperatorLabel] != "")
		for _, pvc := range o.PVCs() {
			if w.users[pvc] == nil {
				w.users[pvc] = Set{}
			}
			w.users[pvc].put(o, present)
		}
	case o.Is("StatefulSet") && present:
		for _, template := range o.State.List("spec", "volumeClaimTemplates") {
			w.templates[history.Ref{Namespace: o.Namespace, Name: template.String("metadata", "name") + "-" + o.Name}] = o
		}
	case o.Is("Job") && present:
		parent := w.Parent(o)
		w.jobs[parent] = max(w.jobs[parent], o.BornVersion)
	case o.Is("CustomResourceDefinition") && present:
		w.define(o)
	}
	if present {
		w.classify(o)
	} else if o.Gone {
		o.Flaw = nil
		w.unready.put(o, false)
		w.resources.put(o, false)
	}
}

var uidPattern = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// classify works out what follows from a live object's state.
func (w *World) classify(o *Object) {
	if definition := w.crds[o.groupKind()]; definition != nil {
		if !o.Custom {
			o.Custom = true
			w.resources.put(o, true)
			w.named[o.Name] = append(w.named[o.Name], o)
		}
		o.Mentions = mentions(o.State)
		if o.State.At("status", "observedGeneration") != nil || o.State.Condition("Ready") != nil {
			definition.reported[o.Namespace] = true
		}
	}
	flaw := flawOf(o)
	if flaw != nil {
		flaw.Since = w.Now
		if o.Flaw != nil {
			flaw.Since = o.Flaw.Since
		}
	}
	if (flaw == nil) != (o.Flaw == nil) {
		w.ReadinessChanged = w.Now
	}
	o.Flaw = flaw
	w.unready.put(o, flaw != nil)
}

func mentions(state Fields) []Mention {
	var found []Mention
	field.Walk("status", state["status"], func(path string, value any) {
		// A message may quote a UID of the past, as in an error about a precondition.
		if text, ok := value.(string); ok && !strings.Contains(text, " ") {
			for _, uid := range uidPattern.FindAllString(text, -1) {
				found = append(found, Mention{Path: path, UID: types.UID(uid)})
			}
		}
	})
	slices.SortFunc(found, func(a, b Mention) int { return strings.Compare(a.Path, b.Path) })
	return found
}

// An edit is kept for as long as the request that made it may still come.
const (
	keptEdits = 32
	keptFor   = 5 * time.Second
)

func (o *Object) remember(edit *Edit) {
	if known := min(o.editCount, len(o.beats)); known > 0 {
		edit.Pace = (edit.At - o.beats[len(o.beats)-known]) / time.Duration(known)
	}
	copy(o.beats[:], o.beats[1:])
	o.beats[len(o.beats)-1] = edit.At
	o.editCount++
	if n := len(o.edits); n > 0 && slices.EqualFunc(o.edits[n-1].Fields, edit.Fields, func(a, b field.Change) bool { return a.Path == b.Path }) {
		edit.Repeats = o.edits[n-1].Repeats + 1
	}
	stale := 0
	for stale < len(o.edits) && (len(o.edits)-stale >= keptEdits || edit.At-o.edits[stale].At > keptFor) {
		stale++
	}
	o.edits = append(slices.Delete(o.edits, 0, stale), edit)
}
