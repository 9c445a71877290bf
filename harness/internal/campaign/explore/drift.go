package explore

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/scenario"
)

// planDrift plans, after the last step, the deletion of each child behind the
// operator's back, and the undoing of each change that the operator made to one.
func planDrift(l *reference, t *trace) []plan {
	var plans []plan
	for _, e := range t.edits {
		name := l.name(t, e.Object.Name)
		if name == "" || !e.Writer.Known() || !replaceable(t.world, e.Object) || !l.findable(t, e.Object) {
			continue
		}
		kind := strings.TrimSuffix(e.Object.Kind+"."+e.Object.Group, ".")
		add := func(what, detail string, odds int, step func(scenario.Selection, string) scenario.Step) {
			plans = append(plans, plan{
				title: words(what, e.Object.Kind+"/"+name, detail), class: words(what, kind, family(name), detail), odds: odds, drift: true,
				covers: []string{words(what, e.Object.Kind, "behind its back")},
				apply: func(steps []scenario.Step, namespace string) []scenario.Step {
					selection := scenario.Selection{Object: kind + "/" + inNamespace(name, namespace)}
					if e.Object.Namespace != t.world.Header.Namespace {
						selection.Namespace = inNamespace(t.portable(e.Object.Namespace), namespace)
					}
					drift := step(selection, namespace)
					drift.Name, drift.Disturbs = disturbance, true
					return append(atRest(untilDisturbed(steps)), drift)
				},
			})
		}
		switch undo := undoing(e); {
		case e.Type == history.Added:
			add("deletion of", "", oddsDeleted, func(s scenario.Selection, _ string) scenario.Step {
				return scenario.Step{Delete: &scenario.Delete{Selection: s}}
			})
		case undo != "":
			add("edit of", "in "+changedFields(e), oddsEdited, func(s scenario.Selection, namespace string) scenario.Step {
				patch := &scenario.Patch{Selection: s}
				_ = json.Unmarshal([]byte(inNamespace(t.portable(undo), namespace)), &patch.Merge) // undoing made it
				return scenario.Step{Patch: patch}
			})
		}
	}
	return plans
}

// replaceable reports whether an operator can be expected to restore o. A PVC
// or a Secret holds what nobody can make again, and a Job has done its work.
func replaceable(w *activity.World, o *graph.Object) bool {
	root := w.Root(o)
	return !o.Gone && o.Deletion == nil && o.Creator.Known() && root != nil && root != o && !ranToItsEnd(w, root) && !o.IsLock() && !o.Finished() &&
		!o.Is("PersistentVolumeClaim", "PersistentVolume", "Secret", "Namespace", "Job") &&
		// A set that is kept for a rollback is only a record.
		(!o.IsWorkload() || o.Is("DaemonSet") || o.State.Int("spec", "replicas") > 0)
}

// ranToItsEnd reports whether a resource stands for work that is done: a Job or a
// pod under it has completed, and nothing there runs on.
func ranToItsEnd(w *activity.World, root *graph.Object) bool {
	below := slices.DeleteFunc(w.Live().Sorted(), func(o *graph.Object) bool {
		return w.Root(o) != root || !o.IsWorkload() && !o.Is("Pod", "Job", "CronJob")
	})
	return len(below) > 0 && !slices.ContainsFunc(below, func(o *graph.Object) bool { return !o.Completed })
}

// undoing returns the merge patch that takes back what an edit did outside
// metadata and status, or nothing.
func undoing(e *edit) string {
	if e.Type != history.Modified {
		return ""
	}
	var states [2][]byte
	for i, state := range []map[string]any{e.after, e.before} {
		state = maps.Clone(state)
		delete(state, "metadata")
		delete(state, "status")
		states[i], _ = json.Marshal(state) // it was read from JSON
	}
	patch, err := jsonpatch.CreateMergePatch(states[0], states[1])
	if err != nil || string(patch) == "{}" {
		return ""
	}
	return string(patch)
}

// untilDisturbed ends the invariants before the drift, which is free to break them.
func untilDisturbed(steps []scenario.Step) []scenario.Step {
	if !slices.ContainsFunc(steps, func(s scenario.Step) bool { return s.Always != nil && s.Always.Until == "" }) {
		return steps
	}
	rest := settleStep()
	rest.Name = "undisturbed"
	for i, s := range steps {
		if s.Always != nil && s.Always.Until == "" {
			bounded := *s.Always
			bounded.Until = rest.Name
			steps[i].Always = &bounded
		}
	}
	return append(steps, rest)
}
