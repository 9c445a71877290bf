package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// keepsData promises that the operator deletes no PVC that a pod still needs.
// What came first is decided by resourceVersion, not by the order of records.
type keepsData struct {
	deleted []deletedPVC
	// users are the pods that mounted a PVC when its deletion was seen.
	users map[*graph.Object][]*graph.Object
	// bound are the PVCs that have had a volume, and so may hold data.
	bound graph.Set
}

// watchLag is how far the watch of one kind may fall behind that of another.
const watchLag = 3 * time.Second

type deletedPVC struct {
	pvc *graph.Object
	at  time.Duration
}

func (k *keepsData) observe(v view, _ history.Record, news activity.News) {
	if k.bound == nil {
		k.bound, k.users = graph.Set{}, map[*graph.Object][]*graph.Object{}
	}
	if edit := news.Edit; edit != nil && edit.Object.Is("PersistentVolumeClaim") {
		pvc := edit.Object
		if pvc.State.String("status", "phase") == "Bound" {
			k.bound[pvc] = struct{}{}
		}
		if _, seen := k.users[pvc]; pvc.Deletion != nil && !seen {
			k.users[pvc] = slices.DeleteFunc(v.Users(pvc.Ref).Sorted(), (*graph.Object).Finished)
		}
	}
	for _, edit := range news.Attributed {
		if _, bound := k.bound[edit.Object]; bound && edit.Type == history.Deleted {
			k.deleted = append(k.deleted, deletedPVC{edit.Object, v.now})
		}
	}
}

func (k *keepsData) broken(v view) []violation {
	var violations []violation
	for len(k.deleted) > 0 && v.pastGrace(k.deleted[0].at+watchLag) {
		pvc := k.deleted[0].pvc
		k.deleted = k.deleted[1:]
		needer, fact := k.neededBy(v, pvc)
		if needer == nil || v.hides(pvc, nil) || k.rebuilt(v, pvc) {
			continue
		}
		deletion := pvc.Deletion
		violations = append(violations, violation{
			reason: "ClaimInUse", object: pvc.Ref, related: []history.Ref{needer.Ref}, at: deletion.At, step: &deletion.Step,
			message: fmt.Sprintf("operator %s deleted %s, which %s still needs", deletion.By.Operator, pvc.Ref, needer.Ref),
			facts:   []string{fmt.Sprintf("%s deleted %s at %s", deletion.By, pvc.Ref, graph.Clock(deletion.At)), fact},
			cause:   "ClaimInUse " + pvc.Deletion.By.Operator, story: setting(pvc),
		})
	}
	return violations
}

func (k *keepsData) judged(view) bool { return len(k.bound) > 0 }

// rebuilt reports whether the operator deleted the PVC's pod too, while another
// member had the data. That is how one member is built again from the others.
func (k *keepsData) rebuilt(v view, pvc *graph.Object) bool {
	i := slices.IndexFunc(k.users[pvc], func(pod *graph.Object) bool { return pod.Deletion != nil && pod.Deletion.By.Known() })
	set, ordinal := v.Template(pvc)
	var pod *graph.Object
	if i >= 0 {
		pod = k.users[pvc][i]
	} else if set != nil {
		pod = v.Find(history.Ref{Kind: "Pod", Namespace: set.Namespace, Name: fmt.Sprintf("%s-%d", set.Name, ordinal)})
		if pod != nil && pod.Deletion == nil {
			pod = pod.Predecessor
		}
	}
	if pod == nil || pod.Deletion == nil || !pod.Deletion.By.Known() || (pod.Deletion.At-pvc.Deletion.At).Abs() > watchLag {
		return false
	}
	for other := range k.bound {
		if other.Deletion == nil && slices.ContainsFunc(v.Users(other.Ref).Sorted(), func(member *graph.Object) bool {
			return member.Name != pod.Name && member.Flaw == nil && member.BornVersion < pvc.Deletion.Version && v.Parent(member) == v.Parent(pod)
		}) {
			return true
		}
	}
	return false
}

// neededBy finds a pod that mounted the PVC and was meant to stay, or a
// StatefulSet that was to bring that pod back.
func (k *keepsData) neededBy(v view, pvc *graph.Object) (*graph.Object, string) {
	version := pvc.Deletion.Version
	if root := v.Root(pvc); root != nil && root.DeletedBefore(version) {
		return nil, ""
	}
	for _, pod := range k.users[pvc] {
		if pod.BornVersion < version && !condemned(v, pod, version) {
			return pod, fmt.Sprintf("%s mounted it then, and nothing had asked that pod to go", pod.Ref)
		}
	}
	if set, ordinal := v.Template(pvc); set != nil && !set.DeletedBefore(version) && ordinal < set.ReplicasAt(version) {
		return set, fmt.Sprintf("%s had replicas: %d then, so its pod %d would come back to that PVC", set.Ref, set.ReplicasAt(version), ordinal)
	}
	return nil, ""
}

// condemned reports whether a pod, or something above it, had been deleted or
// scaled down past it before that version.
func condemned(v view, pod *graph.Object, version uint64) bool {
	_, ordinal, _ := graph.Ordinal(pod.Name)
	return slices.ContainsFunc(v.Lineage(pod), func(o *graph.Object) bool {
		switch {
		case o.DeletedBefore(version):
			return o == pod || !o.Deletion.Orphans
		case o.Is("StatefulSet"):
			return o.ReplicasAt(version) <= ordinal
		}
		return o.IsWorkload() && !o.Is("DaemonSet") && o.ReplicasAt(version) == 0
	})
}
