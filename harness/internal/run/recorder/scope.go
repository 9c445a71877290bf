package recorder

import (
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/harness/internal/cluster"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
)

// Watches of different kinds keep no order, so a child can be seen before its owner.
// A new object waits this long, with this many of its states, to be shown to be the run's.
const (
	waitingTime   = time.Minute
	waitingStates = 16
)

// scope lets only what belongs to the run into the history of a shared cluster.
type scope struct {
	cluster   cluster.Shared
	history   history.Recorder
	namespace string

	mu sync.Mutex
	// offered are the ties that make an object the run's.
	offered sets.Set[tie]
	// managers are the field managers that have worked on the run's custom resources.
	managers sets.Set[string]
	// controllers are those that were at work before the run. Many operators go by the name "manager".
	controllers sets.Set[string]
	// admitted tells how each object in the history came to be there.
	admitted     map[types.UID]bond
	resources    sets.Set[schema.GroupResource]
	waiting      map[types.UID]*candidate
	reconsidered time.Time
}

// candidate is an object that may yet turn out to be the run's.
type candidate struct {
	resource schema.GroupVersionResource
	changes  []*history.Change
	ties     []tie
	managers []string
	seen     time.Time
}

func newScope(shared cluster.Shared, recorder history.Recorder, namespace string) *scope {
	s := &scope{
		cluster: shared, history: recorder, namespace: namespace,
		offered: sets.New(tie{mentions, namespace}), managers: sets.New[string](), controllers: sets.New[string](),
		admitted: map[types.UID]bond{}, resources: sets.New[schema.GroupResource](), waiting: map[types.UID]*candidate{},
	}
	shared.OnCreate(func(uid types.UID) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.offered.Insert(tie{is, string(uid)})
		s.reconsider()
	})
	return s
}

// uses reports whether the run has objects of a resource.
func (s *scope) uses(resource schema.GroupResource) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.resources.Has(resource) || s.cluster.Wrote(resource)
}

// observe records a change if its object is the run's. It reports whether the object may be.
func (s *scope) observe(resource schema.GroupVersionResource, change *history.Change, managers []string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	uid := change.Object.GetUID()
	if by, admitted := s.admitted[uid]; admitted {
		s.history.Record(history.Record{Change: change})
		s.tellCleanUp(resource, change.Object, by)
		if !by.isReference() && s.offer(change.Object, managers) {
			s.reconsider()
		}
		return true
	}
	if obj := change.Object; change.Type == history.Existed && (isCustom(resource.Group) || obj.GetKind() == "Lease" || len(obj.GetOwnerReferences()) > 0) {
		s.controllers.Insert(managers...)
	}
	c := s.waiting[uid]
	if c == nil {
		// What was there before is somebody else's, unless its kind could only be listed late.
		before := change.Type == history.Existed && !isReference(change.Object) && !s.cluster.Wrote(resource.GroupResource())
		if before || change.Type == history.Modified || change.Type == history.Deleted {
			return false
		}
		c = &candidate{resource: resource}
		s.waiting[uid] = c
	}
	if len(c.changes) == waitingStates {
		c.changes = slices.Delete(c.changes, 1, 2) // the first says that it is new
	}
	c.changes, c.ties, c.managers, c.seen = append(c.changes, change), tiesOf(change.Object, s.namespace), managers, time.Now()
	if s.consider(uid, c) || time.Since(s.reconsidered) > waitingTime {
		s.reconsider()
	}
	return true
}

// reconsider admits what is tied to the run by now, and forgets what has waited in vain.
func (s *scope) reconsider() {
	s.reconsidered = time.Now()
	for grown := true; grown; {
		grown = false
		for uid, c := range s.waiting {
			grown = s.consider(uid, c) || grown
		}
	}
}

// consider admits a candidate that has a tie to the run, and reports whether others may follow.
func (s *scope) consider(uid types.UID, c *candidate) bool {
	obj := c.changes[len(c.changes)-1].Object
	i := slices.IndexFunc(c.ties, func(t tie) bool {
		switch t.bond {
		case labelled:
			return s.offered.Has(t) && s.managers.HasAny(c.managers...)
		case written:
			isNew := c.changes[0].Type == history.Added
			return s.offered.Has(t) && isNew && len(c.managers) > 0 && s.managers.HasAll(c.managers...) && !s.controllers.HasAny(c.managers...)
		}
		return s.offered.Has(t)
	})
	if i < 0 {
		if time.Since(c.seen) > waitingTime && !isReference(obj) {
			delete(s.waiting, uid)
		}
		return false
	}
	bond := c.ties[i].bond
	if first := c.changes[0]; bond == is && first.Type == history.Existed {
		first.Type = history.Added // its kind was listed late
	}
	delete(s.waiting, uid)
	s.admitted[uid] = bond
	s.resources.Insert(c.resource.GroupResource())
	grown := !bond.isReference() && s.offer(obj, c.managers)
	for _, change := range c.changes {
		s.history.Record(history.Record{Change: change})
	}
	s.tellCleanUp(c.resource, obj, bond)
	return grown
}

// offer notes the ties of one of the run's objects, and reports whether any is new.
func (s *scope) offer(obj *unstructured.Unstructured, managers []string) bool {
	before := len(s.offered) + len(s.managers)
	s.offered.Insert(offersOf(obj)...)
	if isCustom(obj.GroupVersionKind().Group) || slices.ContainsFunc(obj.GetOwnerReferences(), ownerIsCustom) {
		for _, manager := range managers {
			if !strings.HasPrefix(manager, "kube-") && !strings.HasPrefix(manager, "kubectl") && manager != kube.Manager && manager != "helm" {
				s.managers.Insert(manager)
			}
		}
	}
	return len(s.offered)+len(s.managers) > before
}

// tellCleanUp reports the objects that may outlive the run: no namespace or owner
// takes them with it, or a finalizer may hold them.
func (s *scope) tellCleanUp(resource schema.GroupVersionResource, obj *unstructured.Unstructured, by bond) {
	o := cluster.Object{Resource: resource, Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: obj.GetUID()}
	switch {
	case s.offered.Has(tie{within, o.Namespace}):
	case by == templated, by == under && len(obj.GetOwnerReferences()) == 1 && len(obj.GetFinalizers()) > 0:
		s.cluster.Adopt(o)
	case by == bound && text(obj, "spec", "persistentVolumeReclaimPolicy") == "Retain":
		s.cluster.Mention(o, "its reclaim policy is Retain")
	case by == written:
		s.cluster.Mention(o, "it has no owner, and goes by the field manager of an operator under test")
	case by == mentions || by == labelled:
		s.cluster.Mention(o, "it names the run, but has no owner, and was not made through Seatrial")
	}
}
