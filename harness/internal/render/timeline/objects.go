package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/reports"
)

var (
	// mainKinds follow the custom resources, in this order, before any other kind.
	mainKinds = []string{"StatefulSet", "Deployment", "DaemonSet", "ReplicaSet", "Job", "Pod", "PersistentVolumeClaim", "Service", "Node"}
	// echoKinds only repeat what other lanes show, or tick by themselves.
	echoKinds = []string{"Lease", "Endpoints", "EndpointSlice", "ControllerRevision", "IPAddress", "APIService"}
)

type object struct {
	lane
	ref history.Ref
}

type objects struct {
	graph *graph.Graph
	focus map[string]int
	byRef map[history.Ref]*object
}

func newObjects(focus []string) *objects {
	o := &objects{graph: graph.New(), focus: map[string]int{}, byRef: map[history.Ref]*object{}}
	for i, name := range slices.Backward(focus) {
		o.focus[name] = i - len(focus)
	}
	return o
}

func (o *objects) named(ref history.Ref) *object {
	if o.byRef[ref] == nil {
		o.byRef[ref] = &object{ref: ref, lane: lane{Lane: reports.Lane{Name: ref.String(), Namespace: ref.Namespace}, limit: objectMoments}}
	}
	return o.byRef[ref]
}

func (o *objects) change(at float64, change *history.Change) {
	ref := history.RefOf(change.Object)
	_, inFocus := o.focus[ref.String()]
	if ref.Kind == "Event" && !custom(ref) {
		o.event(at, change)
		return
	}
	if slices.Contains(echoKinds, ref.Kind) && !custom(ref) && !inFocus {
		return
	}
	if change.Type == history.Existed && !inFocus && ref.Kind != "CustomResourceDefinition" {
		return
	}
	moment := reports.Moment{At: at, Title: map[history.ChangeType]string{history.Existed: "existed", history.Added: "created", history.Modified: "changed"}[change.Type]}
	// To the graph, what existed is foreign, and has no readiness.
	own := *change
	if own.Type == history.Existed {
		own.Type = history.Added
	}
	o.graph.Now = time.Duration(at * float64(time.Second))
	edit, object := o.graph.Observe(&own), o.named(ref)
	switch {
	case edit == nil, change.Type == history.Existed && !inFocus:
		return
	case change.Type == history.Deleted:
		object.add(reports.Moment{At: at, Title: "deleted"})
		return
	case edit.Type == history.Added:
		edit.Fields = field.Diff(o.graph.SchemaOf(edit.Object), nil, edit.Object.State)
	}
	if moment.Detail = detail(edit.Fields); len(moment.Detail) == 0 && change.Type == history.Modified {
		return
	}
	var words string
	moment.State, words = standing(edit.Object)
	if change.Manager != "" {
		moment.Title += " by " + change.Manager
	}
	if words != "" {
		moment.Title += ": " + words
	}
	object.add(moment)
}

// event puts a warning on the lane of the object that it is about.
func (o *objects) event(at float64, change *history.Change) {
	text := graph.Fields(change.Object.Object).String
	if text("type") != "Warning" || text("involvedObject", "kind") == "" || change.Type == history.Existed || change.Type == history.Deleted {
		return
	}
	ref := history.Ref{Kind: text("involvedObject", "kind"), Namespace: text("involvedObject", "namespace"), Name: text("involvedObject", "name")}
	if group, _, grouped := strings.Cut(text("involvedObject", "apiVersion"), "/"); grouped {
		ref.Group = group
	}
	object := o.named(ref)
	object.add(reports.Moment{At: at, Title: "warning: " + text("reason"), Detail: []string{text("message")}, Trouble: true, State: object.state()})
}

func custom(ref history.Ref) bool {
	return strings.Contains(ref.Group, ".") && !strings.HasSuffix(ref.Group, ".k8s.io")
}

func (o *objects) rank(ref history.Ref) int {
	if rank, inFocus := o.focus[ref.String()]; inFocus {
		return rank
	}
	if custom(ref) {
		return 0
	}
	if i := slices.Index(mainKinds, ref.Kind); i >= 0 && !strings.HasPrefix(ref.Namespace, "kube-") {
		return 1 + i
	}
	if ref.Namespace != "" {
		return 1 + len(mainKinds)
	}
	return 2 + len(mainKinds)
}

func (o *objects) addTo(timeline *reports.Timeline) {
	var shown []*object
	for _, object := range o.byRef {
		if len(object.Moments) > 0 {
			shown = append(shown, object)
		}
	}
	slices.SortFunc(shown, func(a, b *object) int {
		return cmp.Or(cmp.Compare(o.rank(a.ref), o.rank(b.ref)), cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.ref.Group, b.ref.Group))
	})
	for _, object := range shown[:min(len(shown), objectLanes)] {
		timeline.Lanes = append(timeline.Lanes, object.Lane)
	}
	if more := len(shown) - objectLanes; more > 0 {
		timeline.Omitted = append(timeline.Omitted, fmt.Sprintf("%d more objects", more))
	}
}
