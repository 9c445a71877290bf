package check

import (
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/explain"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// singleInstaller promises that no object is installed by two installers.
type singleInstaller struct{}

func (singleInstaller) broken(v view) []violation {
	if len(v.Operators) < 2 {
		return nil
	}
	var violations []violation
	for _, ref := range v.Shared() {
		installers := slices.DeleteFunc(slices.Clone(v.Installers(ref)), func(op *activity.Operator) bool {
			return !op.Present() || !slices.Contains(op.Objects, ref)
		})
		if len(installers) < 2 || v.Get(ref) == nil || v.except.Hide(ref, nil) || !collide(ref, installers) {
			continue
		}
		found := violation{reason: "SharedObject", object: ref, cause: "SharedObject " + explain.Installers(installers)}
		found.message = fmt.Sprintf("%s is installed by %s", ref, explain.Installers(installers))
		for _, op := range installers {
			found.facts = append(found.facts, fmt.Sprintf("%s wrote it for operator %s, whose install ended at %s", op.Installer, op.Name, graph.Clock(op.PhaseAt)))
			found.since = max(found.since, op.PhaseAt)
		}
		violations = append(violations, found)
	}
	return violations
}

func (singleInstaller) judged(v view) bool { return len(v.Operators) > 1 }

// collide leaves out a CRD that copies installed in the same way share, as they must.
func collide(ref history.Ref, installers []*activity.Operator) bool {
	return ref.Kind != "CustomResourceDefinition" ||
		slices.ContainsFunc(installers, func(op *activity.Operator) bool { return op.Installer != installers[0].Installer })
}
