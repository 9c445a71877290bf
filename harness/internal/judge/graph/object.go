package graph

import (
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
)

// Object is one object, from its creation on. Versions are resourceVersions,
// which order changes across kinds where the times of records cannot.
type Object struct {
	history.Ref
	UID types.UID
	// State is the latest copy. It is empty once the object is gone.
	State  Fields
	Labels map[string]string
	Owners []types.UID
	// Foreign objects are not of this run: they were there before it, or belong
	// to something that was.
	Foreign bool
	// Custom marks an instance of a CRD of this run.
	Custom bool

	// Predecessor is the object that had its name before it, if one did.
	Predecessor *Object

	Born        time.Duration
	BornVersion uint64
	Changed     time.Duration
	// SpecChanged is when anything but its metadata and status last changed.
	SpecChanged time.Duration
	// Creator is the operator that made it, if one did.
	Creator Writer
	// Author is the operator that changed it last, if any ever did.
	Author Writer

	// Deletion is set once it is terminating or gone.
	Deletion *Deletion
	Gone     bool

	// Disowned means that its owner references were taken off.
	Disowned bool
	// LastState is the copy that a custom resource had when it went.
	LastState Fields

	// Status is what a custom resource says of itself, and Rule what the scenario does.
	Status Signal
	Rule   *history.Readiness
	// Stubs are those of a pod's images that a stub stands in for.
	Stubs []string
	// Completed marks a Job or a pod that has run to its end by itself, and not because it was deleted.
	Completed bool
	// ReadinessChanged is when it last became ready or ceased to be, and wasUnready which of the two.
	ReadinessChanged time.Duration
	wasUnready       bool
	// Flaw is why it is not ready, or nil.
	Flaw *Flaw
	// Scales are the replica counts that a workload has had.
	Scales []Scale
	// Mentions are the UIDs in a custom resource's status.
	Mentions []Mention

	// Resource is the plural that requests use for its kind.
	Resource string
	Version  uint64
	// Edits are the latest few.
	Edits []*Edit

	specGeneration int64
	specVersion    uint64
	beats          [3]time.Duration // the times of its last edits, oldest first
	editCount      int
}

// Deletion is the request that an object should go.
type Deletion struct {
	At      time.Duration
	Version uint64
	// Step is the step during which it came.
	Step history.Step
	// By is the operator that asked, if one did.
	By Writer
	// Orphans means that its dependents were to be left, and Foreground to go first.
	Orphans, Foreground bool
	Edit                *Edit
}

// Scale is a workload's replica count from a version on.
type Scale struct {
	At       time.Duration
	Version  uint64
	Replicas int64
	edit     *Edit
}

// By is the operator that set the count, if one did.
func (s Scale) By() Writer { return s.edit.Writer }

// Mention is a UID in a status.
type Mention struct {
	Path field.Path
	UID  types.UID
}

// Is reports whether o is of one of these built-in kinds.
func (o *Object) Is(kinds ...string) bool {
	if strings.Contains(o.Group, ".") && !strings.HasSuffix(o.Group, ".k8s.io") {
		return false
	}
	for _, kind := range kinds {
		if o.Kind == kind {
			return true
		}
	}
	return false
}

// IsWorkload reports whether o keeps pods running.
func (o *Object) IsWorkload() bool {
	return o.Is("Deployment", "StatefulSet", "ReplicaSet", "DaemonSet", "ReplicationController")
}

// IsRBAC reports whether o is a role, a binding or an account.
func (o *Object) IsRBAC() bool {
	return o.Is("Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding", "ServiceAccount")
}

// Finished reports whether o is a pod that has run to its end.
func (o *Object) Finished() bool {
	phase := o.State.String("status", "phase")
	return o.Is("Pod") && (phase == "Succeeded" || phase == "Failed")
}

// DeletedBefore reports whether o's deletion was asked for before that version.
func (o *Object) DeletedBefore(version uint64) bool {
	return o.Deletion != nil && o.Deletion.Version < version
}

// ReplicasAt is the count that a workload asked for just before that version.
func (o *Object) ReplicasAt(version uint64) int64 {
	for i := len(o.Scales) - 1; i >= 0; i-- {
		if o.Scales[i].Version < version {
			return o.Scales[i].Replicas
		}
	}
	return 0
}

// Ordinal splits a name such as db-2.
func Ordinal(name string) (prefix string, ordinal int64, ok bool) {
	dash := strings.LastIndexByte(name, '-')
	ordinal, err := strconv.ParseInt(name[dash+1:], 10, 64)
	return name[:max(dash, 0)], ordinal, dash > 0 && err == nil
}

// PVCs names the PVCs that a pod mounts.
func (o *Object) PVCs() []history.Ref {
	var pvcs []history.Ref
	for _, volume := range o.State.List("spec", "volumes") {
		name := volume.String("persistentVolumeClaim", "claimName")
		if volume["ephemeral"] != nil {
			name = o.Name + "-" + volume.String("name")
		}
		if name != "" {
			pvcs = append(pvcs, history.Ref{Kind: "PersistentVolumeClaim", Namespace: o.Namespace, Name: name})
		}
	}
	return pvcs
}
