package explain

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/judge/activity"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
)

// A reconcile that hangs leaves a resource Ready. Without the operator's requests,
// it shows only in a log that repeats itself, and in an upgrade that stopped halfway.

// refrain is the one thing that an operator's log has kept saying of a resource.
type refrain struct {
	activity.Streak
	operator, text string
}

var (
	digits     = regexp.MustCompile(`\d+`)
	unfinished = regexp.MustCompile(`(?i)reconcil\w*\b[^"]{0,40}\b(in progress|still running)|(acquire|waiting for)\b[^"]{0,40}\block\b`)
)

func (e *Explainer) refrain() *refrain {
	for _, op := range e.world.Operators {
		lines := op.Log.Lines
		last, first := lines[len(lines)-1], len(lines)-1
		alike := func(line activity.Line) bool {
			return digits.ReplaceAllString(line.Gist, "") == digits.ReplaceAllString(last.Gist, "") || unfinished.MatchString(line.Gist) && unfinished.MatchString(last.Gist)
		}
		for first > 0 && alike(lines[first-1]) {
			first--
		}
		found := &refrain{operator: op.Name, text: last.Gist}
		for _, line := range lines[first:] {
			found.Add(line.At)
		}
		// The log of an operator that is down ends early, and may still show why a resource is stuck.
		if found.Count >= repeatedly && !last.Troubled() || found.Count >= repeatedly && unfinished.MatchString(last.Gist) {
			if e.now < e.world.Lapses(found.Streak) || e.down(op) {
				return found
			}
		}
	}
	return nil
}

// tooLong is how long a reconcile must say that it has not ended to count as hung.
const tooLong = 9 * time.Second

// hang is a refrain which says that a reconcile has not ended, or nil.
func (e *Explainer) hang() *refrain {
	if r := e.refrain(); r != nil && unfinished.MatchString(r.text) && r.Last-r.Since >= tooLong {
		return r
	}
	return nil
}

func (r *refrain) symptom(o *graph.Object) string {
	if r == nil {
		return ""
	}
	return fmt.Sprintf("a reconcile of %s does not end", o.Ref)
}

func (r *refrain) String() string {
	return fmt.Sprintf("operator %s has logged nothing else about it since %s than this, %d times: %s", r.operator, graph.Clock(r.Since), r.Count, r.text)
}

// lag is an upgrade of the operator that has not reached all of a resource.
type lag struct {
	version string
	behind  []*graph.Object
	facts   []string
}

var (
	release       = regexp.MustCompile(`\d+\.\d+\.\d+`)
	operatorStamp = regexp.MustCompile(`(?i)operator.*version|version.*operator`)
)

func splitImage(image string) (repository, tag string) {
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndexByte(image, ':'); colon > strings.LastIndexByte(image, '/') {
		return image[:colon], image[colon+1:]
	}
	return image, ""
}

func images(workload *graph.Object) (all []string) {
	for _, container := range workload.State.List("spec", "template", "spec", "containers") {
		all = append(all, container.String("image"))
	}
	return all
}

// lag goes by images whose tags carry the operator's version. One that the resource
// itself names is the user's choice.
func (e *Explainer) lag(o *graph.Object, below []*graph.Object, evidence Evidence) *lag {
	if len(evidence.Operators) != 1 || !o.Custom || o.State.Paused() {
		return nil
	}
	operator := e.workloadOf(evidence.Operators[0])
	_, tag := splitImage(append(images(operator), "")[0])
	found := &lag{version: release.FindString(tag)}
	if found.version == "" {
		return nil
	}
	workloads := slices.DeleteFunc(slices.Clone(below), func(w *graph.Object) bool { return !w.Is("StatefulSet", "Deployment", "DaemonSet") })
	upgraded, stamped := map[string]*graph.Object{}, ""
	for _, w := range workloads {
		for _, image := range images(w) {
			if repository, tag := splitImage(image); release.FindString(tag) == found.version {
				upgraded[repository] = w
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(o.State.Map("status"))) {
		if said := release.FindString(o.State.String("status", key)); operatorStamp.MatchString(key) && said != "" && said != found.version {
			stamped = said
			found.facts = append(found.facts, fmt.Sprintf("status.%s of %s is still %s", key, o.Ref, said))
		}
	}
	for _, w := range slices.Backward(workloads) { // StatefulSets, which hold the data, first
		for _, image := range images(w) {
			repository, tag := splitImage(image)
			old := release.FindString(tag)
			if old == "" || old == found.version || upgraded[repository] == nil && old != stamped || (graph.Fields{"spec": o.State["spec"]}).Mentions(tag) {
				continue
			}
			fact := fmt.Sprintf("%s still has the image %s, although the operator is at %s", w.Ref, image, found.version)
			if done := upgraded[repository]; done != nil && len(found.behind) == 0 {
				fact += fmt.Sprintf(" and has upgraded %s", done.Ref)
			}
			found.facts, found.behind = slices.Insert(found.facts, len(found.behind), fact), append(found.behind, w)
			break
		}
	}
	if len(found.behind) == 0 {
		return nil
	}
	return found
}

func (l *lag) symptom() string {
	if l == nil {
		return ""
	}
	return fmt.Sprintf("the upgrade to %s has not reached %s", l.version, l.behind[0].Ref)
}

// tellHang blames the operator for work that it has neither done nor reported on.
func (e *Explainer) tellHang(d *Diagnosis, o *graph.Object, hang *refrain, lag *lag) {
	if lag != nil {
		for _, fact := range lag.facts {
			d.say("%s", fact)
		}
		for _, w := range lag.behind {
			d.relate(w.Ref)
		}
	}
	if r := e.refrain(); r != nil {
		d.say("%s", r)
	}
	behind := o.Flaw != nil && o.Flaw.Reason == graph.GenerationBehind
	if hang == nil && (d.weight >= owed || lag == nil && !behind) || d.weight >= conduct {
		return
	}
	d.blame(conduct, OperatorSilent, o.Ref)
	switch {
	case hang != nil && lag != nil:
		d.Headline = fmt.Sprintf("%s is stuck: a reconcile does not end, and %s", o.Ref, lag.symptom())
	case hang != nil:
		d.Headline = fmt.Sprintf("%s is stuck: a reconcile of it does not end", o.Ref)
	case lag != nil:
		d.Headline, d.key = fmt.Sprintf("%s is stuck: %s", o.Ref, lag.symptom()), lag.facts[0]
	default:
		d.key = d.Message
	}
}
