package graph

import "regexp"

// leaderAnnotation is where client-go keeps a lock in a ConfigMap or Endpoints.
const leaderAnnotation = "control-plane.alpha.kubernetes.io/leader"

var lockName = regexp.MustCompile(`(^|[-._])(lock|leader|lease|election|heartbeat)s?($|[-._])`)

// IsLock reports whether o is a Lease, or an object used as one.
func (o *Object) IsLock() bool {
	return o.Elects() || o.Is("ConfigMap", "Endpoints") && len(o.Owners) == 0 && lockName.MatchString(o.Name)
}

// Elects reports whether o is a lock of client-go's leader election.
func (o *Object) Elects() bool {
	return o.Is("Lease") || o.State.At("metadata", "annotations", leaderAnnotation) != nil
}
