// Package snapshot explains a cluster that nobody has watched, from its objects
// and logs at one moment. It makes of them the world that a run's history gives.
package snapshot

import (
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/history/redact"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// Snapshot is what could be read of a cluster. The methods that add to it are safe for concurrent use.
type Snapshot struct {
	// Taken is when it was read. If that is not known, the latest time in it stands in.
	Taken time.Time

	mu      sync.Mutex
	objects map[history.Ref]graph.Fields
	kinds   map[schema.GroupKind]Kind
	listed  map[listing]bool
	logs    map[history.Ref][]Line
	gaps    []Gap
	// credentials are kept out of the findings, which quote logs and statuses.
	credentials *redact.Set
}

// Kind is what discovery or a CRD says of a kind.
type Kind struct {
	schema.GroupKind
	// Spellings are its plural, which comes first, and its short names.
	Spellings []string
	HasStatus bool
}

// listing is all the objects of a kind in a namespace, or with none in the cluster.
type listing struct {
	kind      schema.GroupKind
	namespace string
}

// Gap is something that could not be read.
type Gap struct {
	What, Why string
	// Hides is true if a stuck resource could lie in it unnoticed.
	Hides bool
}

// Line is a line of a pod's log. At is zero if the line has no time.
type Line struct {
	At   time.Time
	Text string
}

// New returns an empty snapshot.
func New() *Snapshot {
	return &Snapshot{
		credentials: redact.NewSet(""), objects: map[history.Ref]graph.Fields{}, kinds: map[schema.GroupKind]Kind{}, listed: map[listing]bool{}, logs: map[history.Ref][]Line{},
	}
}

// Add takes an object, and keeps of it what an explanation may need. Of two copies the later one stays.
func (s *Snapshot) Add(object map[string]any) {
	ref := refOf(object)
	if ref.Kind == "CustomResourceDefinition" && object["spec"] != nil {
		s.Define(kindOf(object))
	}
	if s.credentials.Publish(ref.Name); IsCustom(ref.Group) || ref.Kind == "Secret" && object["type"] != "helm.sh/release.v1" {
		s.credentials.Learn(object)
	}
	kept := slim(ref, object)
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.objects[ref]; known == nil || version(kept) >= version(known) {
		s.objects[ref] = kept
	}
}

// Define notes a kind.
func (s *Snapshot) Define(kind Kind) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kinds[kind.GroupKind] = kind
}

// Listed notes that all objects of a kind have been added, of one namespace or of
// all. Only then does an object that was not added count as missing.
func (s *Snapshot) Listed(kind schema.GroupKind, namespace string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listed[listing{kind, namespace}] = true
}

// Log adds to a pod's log.
func (s *Snapshot) Log(namespace, pod string, lines []Line) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ref := history.Ref{Kind: "Pod", Namespace: namespace, Name: pod}
	s.logs[ref] = append(s.logs[ref], lines...)
}

// Miss notes a gap.
func (s *Snapshot) Miss(gap Gap) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.gaps, gap) {
		s.gaps = append(s.gaps, gap)
	}
}

// Len is the number of objects.
func (s *Snapshot) Len() int { return len(s.objects) }

// Has reports whether there is an object of a kind.
func (s *Snapshot) Has(kind schema.GroupKind) bool {
	for ref := range s.objects {
		if groupKind(ref) == kind {
			return true
		}
	}
	return false
}

// HasLog reports whether a pod's log has been added, if only an empty one.
func (s *Snapshot) HasLog(namespace, pod string) bool {
	_, added := s.logs[history.Ref{Kind: "Pod", Namespace: namespace, Name: pod}]
	return added
}

// Sees reports whether a kind has been listed in a namespace.
func (s *Snapshot) Sees(kind schema.GroupKind, namespace string) bool {
	return s.listed[listing{kind, ""}] || s.listed[listing{kind, namespace}]
}

// IsCustom reports whether an API group is an operator's.
func IsCustom(group string) bool {
	return !scheme.Scheme.IsGroupRegistered(group) && !graph.IsToolGroup(group) && !strings.HasSuffix(group, "metrics.k8s.io")
}

func refOf(object graph.Fields) history.Ref {
	return history.Ref{Group: groupOf(object), Kind: object.String("kind"), Namespace: object.String("metadata", "namespace"), Name: object.String("metadata", "name")}
}

// groupOf also reads an owner reference.
func groupOf(object graph.Fields) string {
	return schema.FromAPIVersionAndKind(object.String("apiVersion"), "").Group
}

func groupKind(ref history.Ref) schema.GroupKind {
	return schema.GroupKind{Group: ref.Group, Kind: ref.Kind}
}

func version(object graph.Fields) uint64 {
	return graph.ParseVersion(object.String("metadata", "resourceVersion"))
}

func kindOf(crd graph.Fields) Kind {
	names := crd.Map("spec", "names")
	return Kind{
		GroupKind: schema.GroupKind{Group: crd.String("spec", "group"), Kind: names.String("kind")},
		Spellings: append([]string{names.String("plural")}, names.Strings("shortNames")...),
		HasStatus: slices.ContainsFunc(crd.List("spec", "versions"), func(v graph.Fields) bool { return v.At("subresources", "status") != nil }),
	}
}
