// Package endstate compares the states in which runs ended.
package endstate

import (
	"iter"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/explain"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// State is how a run stood after its steps, in terms that do not depend on
// the run: its custom resources, what is under them, and what operators wrote.
type State struct {
	// objects are by normalised name. Those with generated names share one.
	objects map[history.Ref][]*object
	counts  map[history.Ref]*count
	// above names the custom resource that each name was last under.
	above     map[history.Ref]history.Ref
	explainer *explain.Explainer
	at        time.Duration
	digestKey string
	// identities are the fields that tell like members apart.
	identities map[objectField]bool
	specs      specs
}

type object struct {
	// ref is its real name.
	ref    history.Ref
	fields leaves
	// idle marks a workload that is scaled to nothing.
	idle bool
	// ordered marks a member whose ordinal has a meaning.
	ordered bool
}

// count is what became of the objects of one name.
type count struct {
	// last is the real name of the latest.
	last  history.Ref
	lives []life
	// resource marks a top-level custom resource.
	resource bool
	// disturbed counts the steps' patches, and the deletions that were not an
	// operator's: by a fault, a step or the garbage collector. Each may call for
	// one more replacement.
	disturbed int
}

// life says whether it was an operator that made one object, and that deleted it.
type life struct{ made, deleted bool }

// tally counts the operators' creations and deletions. To delete what somebody
// else made, beyond the usual number of objects, is only to tidy up.
func (c *count) tally(usual int) (made, deleted int) {
	for i, l := range c.lives {
		if l.made {
			made++
		}
		if l.deleted && (l.made || i < usual) {
			deleted++
		}
	}
	return made, deleted
}

// Of reads a history up to the end of its steps.
func Of(records iter.Seq2[history.Record, error]) (*State, error) {
	return upTo(records, history.MarkKind.EndsSteps)
}

// AtTeardown reads a history through its experiments too. A restart may bring a
// stage forward, and a run that a fault restarted may be that far.
func AtTeardown(records iter.Seq2[history.Record, error]) (*State, error) {
	return upTo(records, func(kind history.MarkKind) bool { return kind == history.Teardown })
}

func upTo(records iter.Seq2[history.Record, error], ends func(history.MarkKind) bool) (*State, error) {
	w, state := activity.New(), &State{objects: map[history.Ref][]*object{}, counts: map[history.Ref]*count{}, above: map[history.Ref]history.Ref{}}
	names := newNamer(w)
	var born []birth
	patched := map[history.Ref]int{}
	for record, err := range records {
		if err != nil {
			return nil, err
		}
		if record.Mark != nil && ends(record.Mark.Kind) {
			break
		}
		if step := record.Step; step != nil && step.Traits.Has(history.Edits) && step.Phase == history.Passed {
			for _, ref := range step.Objects {
				patched[ref]++
			}
		}
		edit := w.Observe(record).Edit
		if state.specs.observe(record, edit); edit != nil && edit.Object.BornVersion == edit.Version {
			born = append(born, birth{edit.Object, record.Change.Object.Object, w.Step.Index, w.Step.Traits.Has(history.Drives)})
		}
		if record.Change != nil {
			names.observe(record.Change.Object.Object)
		}
	}
	state.at, state.digestKey, state.explainer = w.Now, w.Header.DigestKey, explain.New(w, w.Now, nil, nil)
	names.learn(born)
	state.specs.count(w)
	for _, b := range born {
		if compared(w, b.Object) {
			state.add(w, names, b.Object)
			state.counts[names.ref(b.Object)].disturbed += patched[b.Ref]
			delete(patched, b.Ref)
		}
	}
	state.identities = identities(w, names, born)
	return state, nil
}

// birth is an object, how it began, and in which step.
type birth struct {
	*graph.Object
	first graph.Fields
	step  int
	// inSuite means that the step was the user's tests.
	inSuite bool
}

// compared picks what shows an operator's work. What Kubernetes derives from
// that would only repeat it, and pods are kept because they may lag behind.
func compared(w *activity.World, o *graph.Object) bool {
	if o.IsLock() || o.Is("ControllerRevision", "EndpointSlice", "Endpoints", "PersistentVolume", "Node", "CustomResourceDefinition") ||
		o.Labels[kube.OperatorLabel] != "" || len(w.Installers(o.Ref)) > 0 {
		return false
	}
	if parent := w.Parent(o); parent != nil && (parent.Is("Job", "CronJob") || parent.Is("Deployment") && o.Is("ReplicaSet")) {
		return false
	}
	return o.Author.Known() || o.Creator.Known() || w.Root(o) != nil
}

func (s *State) add(w *activity.World, names *namer, o *graph.Object) {
	ref := names.ref(o)
	if root := w.Root(o); root != nil && root != o {
		s.above[ref] = names.ref(root)
	}
	if s.counts[ref] == nil {
		s.counts[ref] = &count{}
	}
	n := s.counts[ref]
	n.last, n.resource = o.Ref, w.Root(o) == o
	deleted := o.Deletion != nil && o.Deletion.By.Known()
	n.lives = append(n.lives, life{made: o.Creator.Known(), deleted: deleted})
	if o.Deletion != nil && !deleted {
		n.disturbed++
	}
	if !o.Gone {
		s.objects[ref] = append(s.objects[ref], &object{
			ref: o.Ref, fields: names.fields(o, o.State),
			ordered: o.Is("PersistentVolumeClaim") || w.Parent(o) != nil && w.Parent(o).Is("StatefulSet"),
			idle:    o.IsWorkload() && !o.Is("DaemonSet") && o.State.Int("spec", "replicas") == 0,
		})
	}
}
