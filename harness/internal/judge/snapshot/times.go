package snapshot

import (
	"time"

	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// An object that was not watched tells its own times.

func born(object graph.Fields) time.Duration { return object.Time("metadata", "creationTimestamp") }

// deleted is when the deletion was asked for. The timestamp itself is the end of the grace period.
func deleted(object graph.Fields) time.Duration {
	return max(0, object.Time("metadata", "deletionTimestamp")-time.Duration(object.Int("metadata", "deletionGracePeriodSeconds"))*time.Second)
}

// specChanged needs managedFields, which kubectl leaves out by default.
func specChanged(object graph.Fields) time.Duration {
	latest := born(object)
	for _, entry := range object.List("metadata", "managedFields") {
		if entry.String("subresource") != "status" && object.Int("metadata", "generation") > 1 {
			latest = max(latest, entry.Time("time"))
		}
	}
	return latest
}

// turned is when a condition last changed, or else when the object was made or deleted.
func turned(object graph.Fields) time.Duration {
	latest := max(born(object), deleted(object))
	for _, condition := range object.List("status", "conditions") {
		latest = max(latest, condition.Time("lastTransitionTime"))
	}
	return latest
}

// clock returns the time of the snapshot, and whether that is sure. The Leases
// in a dump are renewed every few seconds; without them it may be much later.
func (s *Snapshot) clock() (now time.Duration, sure bool) {
	if !s.Taken.IsZero() {
		return graph.Dated(s.Taken), true
	}
	for _, object := range s.objects {
		renewed := object.Time("spec", "renewTime")
		now, sure = max(now, turned(object), object.Time("lastTimestamp"), renewed), sure || renewed > 0
	}
	for _, lines := range s.logs {
		for _, line := range lines {
			now = max(now, graph.Dated(line.At))
		}
	}
	return now, sure
}
