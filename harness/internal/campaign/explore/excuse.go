package explore

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/seatrial/seatrial/harness/internal/judge/endstate"
	"github.com/seatrial/seatrial/harness/internal/judge/field"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/reports"
)

// A plan makes up what it asks of an operator, and may ask for what nobody has
// promised. An excuse says why a failed run is then no finding, or is empty.
type excuse func(failure) string

// failure is a failed run of a plan.
type failure struct {
	*trace
	findings []reports.Finding
	resource *resource
}

func firstOf(excuses ...excuse) excuse {
	return func(f failure) string {
		for _, excuse := range excuses {
			if why := excuse(f); why != "" {
				return why
			}
		}
		return ""
	}
}

// notReached is the excuse of every plan whose own steps did not get to the point.
func notReached(f failure) string {
	switch first := f.findings[0]; {
	case first.Check == "apply" && f.resource != nil, first.Check == "patch" && first.Step == disturbance:
		return "the API server refused the change: " + first.Message
	case strings.HasPrefix(first.Step, given) && first.Check == "expect":
		return "it did not come about that " + strings.TrimPrefix(first.Step, given)
	case f.resource != nil && slices.ContainsFunc(f.findings, func(finding reports.Finding) bool {
		return finding.Check == endstate.SameEndState && finding.Reason == "FieldDiffers" && finding.Object == f.resource.object.String()
	}):
		return "a default, a webhook or the operator has left " + f.resource.object.String() + " with another spec than the clean runs have"
	}
	return ""
}

func neverWorked(f failure) string {
	if f.unworkable {
		return "the resource did not work as it was first written"
	}
	return ""
}

// alreadyDone is for a change that comes after the resource has run to its end. Even that must not set off a loop.
func alreadyDone(f failure) string {
	if ranToItsEnd(f.resource.trace.world, f.resource.object) && f.findings[0].Check != quiesces {
		return f.resource.object.String() + " had run to its end before the change"
	}
	return ""
}

// cannotWork is for a spec that a plan has made up. Even that must not send the operator into a loop.
func cannotWork(f failure) string {
	if i := slices.IndexFunc(f.findings, func(finding reports.Finding) bool { return finding.Check != quiesces }); i >= 0 {
		return "it does not work even without the disturbance: " + f.findings[i].Message
	}
	return ""
}

// refusedByStatus looks for a refusal that the reference runs do not have, in a status or an Event.
func refusedByStatus(f failure) string {
	known := said(f.resource.trace, f.resource.object)
	for _, o := range f.world.Resources().Sorted() {
		for _, text := range said(f.trace, o) {
			if refuses(text) && (!quoted.MatchString(text) || immutable.MatchString(text)) && !slices.Contains(known, text) {
				return fmt.Sprintf("%s refuses: %s", o.Ref, field.Clip(text, 200))
			}
		}
	}
	return ""
}

var (
	refusal = regexp.MustCompile(`refus|reject|invalid|immutable|forbid|ignor(ed|ing)|unsupported|can ?not|(can|won) t\b|(must|may|will) not|must be|too long|` +
		`not (be )?(supported|allowed|permitted|possible|changed|modified)|requires? (a )?(manual|approval|restart)`)
	// mishap has such words, and refuses nothing.
	mishap = regexp.MustCompile(`the object has been modified|connection refused`)
	// quoted is the API server's answer to a wrong write, which the operator only passes on.
	quoted = regexp.MustCompile(`" is invalid: `)
)

func refuses(text string) bool {
	return refusal.MatchString(strings.Join(graph.Words(text), " ")) && !mishap.MatchString(text)
}

func said(t *trace, o *graph.Object) (texts []string) {
	field.Walk(field.Schema{}, o.State.Map("status"), func(_ field.Path, value any) {
		if text, isText := value.(string); isText {
			texts = append(texts, text)
		}
	})
	if event, found := t.world.Event(o); found && event.At >= o.SpecChanged {
		texts = append(texts, event.Reason+": "+event.Message)
	}
	return texts
}

// refusedGoingBack does not excuse a status that still refuses the spec which has been put right.
func refusedGoingBack(f failure) string {
	if f.unworkable {
		return ""
	}
	return refusedByStatus(f)
}

var immutable = regexp.MustCompile(`(?i)immutable|Forbidden: updates to|may not (change|be changed|be updated)|can ?not be (less|changed|updated)`)

// refusedByKubernetes is for a field of a child that cannot change, and for a
// StatefulSet that has the right template but waits for a pod of the wrong one.
func refusedByKubernetes(f failure) string {
	for _, rejection := range f.world.Rejections() {
		if immutable.MatchString(rejection.Call.Message) {
			return "the API server refuses the change to a child: " + field.Clip(rejection.Call.Message, 200)
		}
	}
	for _, pod := range f.world.Unready().Sorted() {
		if set := f.world.Parent(pod); pod.Is("Pod") && set != nil && set.Is("StatefulSet") && set.State.String("spec", "updateStrategy", "type") == "RollingUpdate" &&
			pod.Labels[appsv1.ControllerRevisionHashLabelKey] != set.State.String("status", "updateRevision") {
			return fmt.Sprintf("%s has its new template, but Kubernetes does not replace %s while that is not ready", set.Ref, pod.Ref)
		}
	}
	return ""
}

func anyRejection(f failure) string {
	if rejections := f.world.Rejections(); len(rejections) > 0 {
		return "the API server refuses a child: " + field.Clip(rejections[0].Call.Message, 200)
	}
	return ""
}

// twinHindered is for a sample of which there can be only one, or that needs what
// is not beside its twin.
func twinHindered(f failure) string {
	for _, finding := range f.findings {
		if slices.Contains([]string{"Unschedulable", "SecretMissing", "ConfigMapMissing", "ClaimMissing", "ObjectMissing", "Forbidden"}, finding.Reason) && finding.Check != endstate.SameEndState {
			return "the twin lacks what it needs: " + finding.Message
		}
	}
	if f.findings[0].Check == endstate.SameEndState {
		return ""
	}
	for _, o := range f.world.Unready().Sorted() {
		if event, _ := f.world.Event(o); strings.Contains(event.Message, "not found") {
			return "the twin lacks what it needs: " + event.Message
		}
	}
	for _, rejection := range f.world.Rejections() {
		if taken.MatchString(rejection.Call.Message) {
			return "the API server refuses a child: " + field.Clip(rejection.Call.Message, 200)
		}
	}
	return ""
}

// taken is the refusal of something that the sample asks for and only one can have.
// Any other, such as of a child that both would own, is the operator's doing.
var taken = regexp.MustCompile(`already (allocated|in use|defined)|denied the request|exceeded quota|is forbidden`)

// memberReplaced is for an operator that answers the loss of a pod with new objects,
// or points the old ones to another member.
func memberReplaced(f failure) string {
	missing := map[string]int{}
	for _, finding := range f.findings {
		kind, _, _ := strings.Cut(finding.Object, "/")
		switch {
		case finding.Check != endstate.SameEndState:
			return ""
		case finding.Reason == "ObjectMissing":
			missing[kind]++
		case finding.Reason == "ObjectExtra":
			missing[kind]--
		case finding.Reason == "FieldDiffers" && (kind == "Deployment" || kind == "StatefulSet") && !strings.Contains(finding.Message, "annotations"):
			return ""
		}
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(missing)), func(n int) bool { return n > 0 }) {
		return ""
	}
	return "the operator has recovered to another state, which may be as good: " + f.findings[0].Message
}
