package timeline

import (
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/reports"
)

// unshown are fields that the lane already tells, or that change with every write.
var unshown = []string{
	"apiVersion", "kind", "metadata.name", "metadata.namespace", "metadata.resourceVersion", "metadata.creationTimestamp",
	"metadata.annotations." + corev1.LastAppliedConfigAnnotation, "status.conditions.lastHeartbeatTime", "spec.versions.schema",
}

// detail spells changes as "- path: old" and "+ path: new". Metadata comes last:
// it is seldom the news, and a long detail is cut at its end.
func detail(changes []field.Change) []string {
	var metadata, others []string
	for _, whole := range changes {
		for _, change := range whole.Scalars() {
			if slices.ContainsFunc(unshown, change.Path.Within) {
				continue
			}
			lines := &others
			if change.Path.Under("metadata") {
				lines = &metadata
			}
			if change.Old != nil {
				*lines = append(*lines, fmt.Sprintf("- %s: %s", change.Path, spell(change.Old)))
			}
			if change.New != nil {
				*lines = append(*lines, fmt.Sprintf("+ %s: %s", change.Path, spell(change.New)))
			}
		}
	}
	return append(others, metadata...)
}

func spell(value any) string {
	if text, ok := value.(string); ok {
		return strconv.Quote(cut(text, lineBytes))
	}
	return field.Show(value)
}

// standing is whether an object is ready, going by its own state alone: an unused
// PVC is Pending here, and healthy to the checks.
func standing(o *graph.Object) (state reports.State, words string) {
	switch {
	case o.Flaw != nil:
		return reports.StateUnready, o.Flaw.Text
	case o.Deletion != nil:
		return reports.StateUnready, "terminating"
	case o.Finished() || !o.IsWorkload() && !o.Is("Pod", "PersistentVolumeClaim") && o.SaysReady() == nil:
		return reports.StateExists, o.State.String("status", "phase")
	}
	return reports.StateReady, "Ready"
}
