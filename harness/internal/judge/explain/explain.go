// Package explain says why something is stuck: the chain from a custom resource
// to the object that blocks it, and what the operator last did about it. Every
// line is a fact of the history.
package explain

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/judge/quiescence"
)

// Explainer explains one moment. It must not outlive the next record.
type Explainer struct {
	world    *activity.World
	now      time.Duration
	outages  []quiescence.Outage
	loops    map[*graph.Object]*quiescence.Churn // by top-level resource
	children map[*graph.Object][]*graph.Object
	roots    []*graph.Object
	// targets and rejections are by top-level resource; nil holds the rest.
	targets    map[*graph.Object][]*activity.Target
	rejections map[*graph.Object][]*activity.Rejection
	rootNames  map[string]*graph.Object
	contested  func() []*graph.Object
}

// New indexes the world once, so that each story costs only its own objects.
func New(w *activity.World, now time.Duration, outages []quiescence.Outage, loops []*quiescence.Churn) *Explainer {
	e := &Explainer{
		world: w, now: now, outages: outages, children: map[*graph.Object][]*graph.Object{}, rootNames: map[string]*graph.Object{},
		loops:   map[*graph.Object]*quiescence.Churn{},
		targets: map[*graph.Object][]*activity.Target{}, rejections: map[*graph.Object][]*activity.Rejection{},
	}
	e.contested = sync.OnceValue(e.findContested)
	for _, o := range w.Live().Sorted() {
		if parent := w.Parent(o); parent != nil {
			e.children[parent] = append(e.children[parent], o)
		}
		if o.Custom && w.Root(o) == o {
			e.roots = append(e.roots, o)
			e.rootNames[o.Name] = cmp.Or(e.rootNames[o.Name], o)
		}
	}
	for _, loop := range loops {
		// A loop over a status disturbs nothing below it.
		if root := w.Root(loop.Object); root != nil && loop.Name != "" && !loop.Sample.Path.Under("status") && (e.loops[root] == nil || loop.Object.IsWorkload()) {
			e.loops[root] = loop
		}
	}
	for _, target := range w.Targets() {
		root := e.rootOf(w.RefOf(target.Last.Request))
		e.targets[root] = append(e.targets[root], target)
	}
	for _, rejection := range w.Rejections() {
		if rejection.Count >= 2 && now < w.Lapses(rejection.Streak) {
			root := e.rootOf(w.RefOf(rejection.Call.Request))
			e.rejections[root] = append(e.rejections[root], rejection)
		}
	}
	return e
}

// rootOf is the resource that an object is under or, failing that, named after.
// An object that was never made can be placed only by its name.
func (e *Explainer) rootOf(ref history.Ref) *graph.Object {
	if root := e.world.Root(e.world.Find(ref)); root != nil {
		return root
	}
	parts := strings.Split(ref.Name, "-")
	for length := len(parts); length > 0; length-- {
		for from := 0; from+length <= len(parts); from++ {
			if root := e.rootNames[strings.Join(parts[from:from+length], "-")]; root != nil {
				return root
			}
		}
	}
	return nil
}

// Object explains an object that is not as it should be, or does not exist. A
// ref without a name stands for a selection that found nothing.
func (e *Explainer) Object(ref history.Ref) *Story {
	s := &Story{}
	o, root := e.world.Get(ref), e.rootOf(ref)
	switch {
	case o != nil && o != root:
		e.tellPlace(s, o)
		if o.Flaw != nil || o.Is("Service") {
			e.tell(s, o, 0)
		} else if o.Is("PersistentVolumeClaim") {
			e.tellOutgrown(s, o)
		}
	case o == nil && ref.Name != "":
		e.tellAbsence(s, ref)
	}
	if root == nil && (o == nil || len(e.roots) == 1 && o.Author.Known()) {
		root = e.likeliestRoot()
	}
	if root != nil {
		e.tellResource(s, root, o)
	} else if o == nil || o.Author.Known() {
		e.tellOperators(s, nil, nil)
	}
	e.tellContext(s)
	return s
}

// likeliestRoot is the only resource, or the first that is in trouble.
func (e *Explainer) likeliestRoot() *graph.Object {
	if len(e.roots) == 1 {
		return e.roots[0]
	}
	for _, root := range e.roots {
		if root.Flaw != nil || len(e.flawed(root)) > 0 {
			return root
		}
	}
	return nil
}

// tellPlace says how an object hangs under its resource, and when it last changed.
func (e *Explainer) tellPlace(s *Story, o *graph.Object) {
	var above []string
	for _, parent := range e.world.Lineage(o)[1:] {
		above = append(above, parent.String())
		s.relate(parent.Ref)
	}
	s.Stalled = o.Changed
	if len(above) > 0 {
		s.say("%s is under %s, and last changed at %s", o.Ref, strings.Join(above, ", under "), graph.Clock(o.Changed))
	}
}

// tellAbsence says that an object is not there, and what became of it.
func (e *Explainer) tellAbsence(s *Story, ref history.Ref) {
	s.relate(ref)
	o := e.world.Find(ref)
	if e.world.Unwatched {
		s.say("%s does not exist", ref)
		return
	}
	if o == nil || o.Deletion == nil {
		s.say("%s has never existed", ref)
		return
	}
	s.say("%s was deleted at %s%s", ref, graph.Clock(o.Deletion.At), Deleter(o))
	e.tellOwners(s, o)
	if installers := e.world.Installers(ref); len(installers) > 0 {
		s.say("%s was installed by %s", ref, Installers(installers))
	}
	if o.Author.Known() {
		s.say("%s had written %s, and has not made it again", o.Author, ref)
	}
}

// tellOwners tells of an object that went after all its owners, and that no operator deleted.
func (e *Explainer) tellOwners(s *Story, o *graph.Object) {
	var last *graph.Object
	for _, uid := range o.Owners {
		owner := e.world.ByUID(uid)
		if owner == nil || !owner.DeletedBefore(o.Deletion.Version) || owner.Deletion.Orphans {
			return
		}
		if last == nil || last.DeletedBefore(owner.Deletion.Version) {
			last = owner
		}
	}
	if last == nil || o.Deletion.By.Known() {
		return
	}
	replaced := ""
	if e.world.Get(last.Ref) != nil && last.Gone {
		replaced = "; the one that has its name now has another UID"
	}
	s.say("its owner %s was deleted at %s, which leaves it to the garbage collector%s", last.Ref, graph.Clock(last.Deletion.At), replaced)
	s.relate(last.Ref)
}

// Deleter says by whom or during which step an object was deleted.
func Deleter(o *graph.Object) string {
	switch step := graph.StepName(o.Deletion.Step); {
	case o.Deletion.By.Known():
		return " by " + o.Deletion.By.String()
	case step == "teardown":
		return ", at teardown"
	case step != "":
		return fmt.Sprintf(", during step %q", step)
	}
	return ""
}

// Installers names installs: helm (as "a") and olm (as "b").
func Installers(operators []*activity.Operator) string {
	var names []string
	for _, op := range operators {
		name := fmt.Sprintf("%s (as %q", op.Installer, op.Name)
		if !op.Present() {
			name += ", uninstalled at " + graph.Clock(op.PhaseAt)
		}
		names = append(names, name+")")
	}
	return strings.Join(names, " and ")
}

// Some joins the first few of many names.
func Some(names []string) string {
	const most = 4
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
	}
	return strings.Join(names, ", ")
}
