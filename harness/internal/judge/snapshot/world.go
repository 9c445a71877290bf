package snapshot

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

const (
	// longestBackOff lets an error count as current for as long as controller-runtime
	// may wait to try again, which is 1,000 s.
	longestBackOff = 30 * time.Minute
	// lull is a pause that says nothing.
	lull = 30 * time.Second
)

// view is a snapshot as a world.
type view struct {
	*activity.World
	snapshot *Snapshot
	now      time.Duration
	sure     bool
	// assumed are the objects that stand in for what could not be read.
	assumed   graph.Set
	suspects  []*suspect
	operators map[*suspect]*activity.Operator
	// lines are those of the operators' logs that name a top-level resource.
	lines map[*graph.Object]map[*activity.Operator][]activity.Line
}

func (s *Snapshot) view() *view {
	v := &view{
		World: activity.New(), snapshot: s, assumed: graph.Set{}, suspects: s.suspects(),
		operators: map[*suspect]*activity.Operator{}, lines: map[*graph.Object]map[*activity.Operator][]activity.Line{},
	}
	v.now, v.sure = s.clock()
	v.Unwatched, v.Header.Timeout, v.Header.Quiet = true, longestBackOff, lull
	v.addObjects()
	v.linkByLabel()
	v.replay()
	v.Now = v.now
	return v
}

// addObjects adds them in the order of their births, which versions then stand for.
func (v *view) addObjects() {
	type entry struct {
		ref    history.Ref
		object graph.Fields
		born   time.Duration
	}
	standIns := v.snapshot.standIns()
	var entries []entry
	custom := map[history.Ref]bool{}
	for _, objects := range []map[history.Ref]graph.Fields{v.snapshot.objects, standIns} {
		for ref, object := range objects {
			if !graph.IsEvent(ref) {
				entries = append(entries, entry{ref, object, born(object)})
			}
			if IsCustom(ref.Group) {
				custom[history.Ref{Group: ref.Group, Kind: ref.Kind}] = true
			}
		}
	}
	v.Adopt(slices.Collect(maps.Keys(custom)))
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.born, b.born), graph.CompareRefs(a.ref, b.ref)) })
	for i, e := range entries {
		metadata := e.object.Map("metadata")
		metadata["resourceVersion"], metadata["uid"] = strconv.Itoa(i+1), uidOf(metadata, e.ref.Kind, e.ref.Namespace)
		for _, owner := range metadata.List("ownerReferences") {
			owner["uid"] = uidOf(owner, owner.String("kind"), e.ref.Namespace)
		}
		v.Now = cmp.Or(deleted(e.object), turned(e.object))
		edit := v.Graph.Observe(&history.Change{Type: history.Added, Object: &unstructured.Unstructured{Object: e.object}})
		if edit == nil {
			continue // a second name for one UID
		}
		o := edit.Object
		o.Born, o.SpecChanged, o.Edits = e.born, specChanged(e.object), nil
		if standIns[e.ref] != nil {
			o.Flaw = nil
			v.assumed.Put(o, true)
		}
	}
}

// uidOf makes one up for a dump from which they were taken out.
func uidOf(metadata graph.Fields, kind, namespace string) string {
	return cmp.Or(metadata.String("uid"), fmt.Sprint(kind, "/", namespace, "/", metadata["name"]))
}

// linkByLabel puts an object without owners under the resource that its labels
// name. Nothing shows who made it, so the label must be the operator's own.
func (v *view) linkByLabel() {
	for o := range v.Live() {
		if len(o.Owners) > 0 || o.Custom || o.Labels["app.kubernetes.io/managed-by"] == "Helm" {
			continue
		}
		for key, value := range o.Labels {
			if slices.ContainsFunc(v.Named(value), func(resource *graph.Object) bool {
				instance := key == "app.kubernetes.io/instance" && mentionsKind(o.Labels["app.kubernetes.io/managed-by"], groupKind(resource.Ref))
				return resource.Namespace == o.Namespace && (instance || mentionsKind(key, groupKind(resource.Ref)))
			}) {
				o.Creator = graph.Writer{Operator: "unknown"}
			}
		}
	}
}

// replay lets the world hear the Events and the operators' logs, in the order of their times.
func (v *view) replay() {
	var records []history.Record
	for _, ref := range slices.SortedFunc(maps.Keys(v.snapshot.objects), graph.CompareRefs) {
		if event := v.snapshot.objects[ref]; graph.IsEvent(ref) && event.Map("involvedObject") != nil {
			about := event.Map("involvedObject")
			about["uid"] = uidOf(about, about.String("kind"), about.String("namespace"))
			records = append(records, history.Record{At: event.Time("lastTimestamp"), Change: &history.Change{Type: history.Added, Object: &unstructured.Unstructured{Object: event}}})
		}
	}
	for _, suspect := range v.suspects {
		name := suspect.Name
		if v.Operator(name) != nil {
			name = suspect.Namespace + "/" + name
		}
		v.Observe(history.Record{Operator: &history.Operator{Name: name, Event: history.Installed, Unproxied: true, Objects: []history.Ref{suspect.Ref}}})
		v.operators[suspect] = v.Operator(name)
		for _, pod := range v.snapshot.podsOf(suspect) {
			last := born(v.snapshot.objects[pod])
			for _, line := range v.snapshot.logs[pod] {
				last = cmp.Or(graph.Dated(line.At), last)
				records = append(records, history.Record{At: last, Line: &history.Line{Operator: name, Instance: pod.Name, Text: line.Text}})
			}
		}
	}
	slices.SortStableFunc(records, func(a, b history.Record) int { return cmp.Compare(a.At, b.At) })
	v.Now = 0
	for _, record := range records {
		line := v.Observe(record).Line
		if line == nil {
			continue
		}
		op := v.Operator(record.Line.Operator)
		for root := range v.Subjects(activity.Bare(record.Line.Text)) {
			if v.lines[root] == nil {
				v.lines[root] = map[*activity.Operator][]activity.Line{}
			}
			line.Gist = activity.Gist(record.Line.Text)
			v.lines[root][op] = append(v.lines[root][op], *line)
		}
	}
}
