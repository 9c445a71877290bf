// Package defect lists the bugs that the bundled operator can be told to have.
// Each is tested for at exactly one place in the code.
package defect

import (
	"fmt"
	"slices"
	"strings"
)

// Name names a defect.
type Name string

// None is the correct operator.
const None Name = "none"

// Defects that users of real operators reported.
const (
	// FractionalSizeHang never finishes reading a PVC size that is not a whole number of bytes.
	FractionalSizeHang Name = "fractional-size-hang"
	// WaitsForBoundClaim adds a broker only once its PVC is Bound.
	WaitsForBoundClaim Name = "waits-for-bound-claim"
	// ZeroReplicantsFreezeStatus stops updating the status while a replicant set is empty.
	ZeroReplicantsFreezeStatus Name = "zero-replicants-freeze-status"
	// InstallsOnce creates the secrets class at start, and never again.
	InstallsOnce Name = "installs-once"
	// RoleOwnsClass leaves the secrets class to the garbage collector, as a dependent of the ClusterRole.
	RoleOwnsClass Name = "role-owns-class"
)

// Defects that each break the promise of one check.
const (
	// VersionInSelector puts the release into an immutable selector.
	VersionInSelector Name = "version-in-selector"
	// RestampsCondition rewrites a condition's timestamp on every pass.
	RestampsCondition Name = "restamps-condition"
	// StaysReady stops looking at the pods once a cluster has been Ready.
	StaysReady Name = "stays-ready"
	// DeletesClaimInUse removes a surplus server's PVC while its pod still runs.
	DeletesClaimInUse Name = "deletes-claim-in-use"
	// NoLeaderElection lets every copy of the operator act.
	NoLeaderElection Name = "no-leader-election"
	// FinalizerNeedsSecret cannot finalize a cluster whose Secret is gone.
	FinalizerNeedsSecret Name = "finalizer-needs-secret"
	// AssumesCurrentSet dereferences a workload that was deleted in mid-rollout.
	AssumesCurrentSet Name = "assumes-current-set"
)

// Defects that show only under a fault.
const (
	// ResizeDeletesSetFirst grows PVCs only just after deleting their StatefulSet.
	ResizeDeletesSetFirst Name = "resize-deletes-set-first"
	// TrustsStaleCache finalizes a cluster that only its cache says is being deleted.
	TrustsStaleCache Name = "trusts-stale-cache"
	// NeedsTerminatingEvent removes a PVC only if it saw the pod terminating.
	NeedsTerminatingEvent Name = "needs-terminating-event"
	// CreatesOnce never makes a cluster's Service and ConfigMap a second time.
	CreatesOnce Name = "creates-once"
)

// All lists every defect.
var All = []Name{
	FractionalSizeHang, WaitsForBoundClaim, ZeroReplicantsFreezeStatus, InstallsOnce, RoleOwnsClass,
	VersionInSelector, RestampsCondition, StaysReady, DeletesClaimInUse, NoLeaderElection,
	FinalizerNeedsSecret, AssumesCurrentSet,
	ResizeDeletesSetFirst, TrustsStaleCache, NeedsTerminatingEvent, CreatesOnce,
}

// Parse refuses unknown names, so that a misspelt defect never passes for a
// fixed one. The empty string means None.
func Parse(text string) (Name, error) {
	name := Name(text)
	if name == "" || name == None {
		return None, nil
	}
	if slices.Contains(All, name) {
		return name, nil
	}
	known := []string{string(None)}
	for _, name := range All {
		known = append(known, string(name))
	}
	return "", fmt.Errorf("unknown defect %q; choose from %s", text, strings.Join(known, ", "))
}
