package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/explain"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/judge/quiescence"
	"github.com/seatrial/seatrial/reports"
)

// breach is a violation of a check, or of a step, which stands as a check.
type breach struct {
	check *check
	violation
}

func (b breach) promise() promise { return promise{b.check.name, b.reason, b.object} }

func verb(name string) *check { return &check{definition: definition{name: name, level: fail}} }

func (j *Judge) broken(when due, now time.Duration, closing bool) []breach {
	var breaches []breach
	for _, c := range j.checks {
		if c.due != when || c.level == ignore && when != atOnce {
			continue
		}
		// An ignored check that is due at once is still asked, so that it forgets.
		for _, v := range c.checker.broken(j.view(c, now, closing)) {
			if c.level != ignore {
				breaches = append(breaches, breach{c, v})
			}
		}
	}
	return breaches
}

// outages are the operators that keep the run from rest. Nothing converges
// without them, but if that check is not to fail, the settle does.
func (j *Judge) outages(now time.Duration) []breach {
	c := j.check(convergesName)
	// A glob for every kind is meant for resources.
	named := slices.DeleteFunc(slices.Clone(c.except), func(e history.Exception) bool { return !strings.HasPrefix(strings.ToLower(e.Object), "operator") })
	outages := slices.DeleteFunc(j.tracker.Outages(now), func(o quiescence.Outage) bool { return named.Hide(o.Operator.Ref(), nil) })
	if c.level != fail {
		c = verb("settle")
	}
	var breaches []breach
	for _, outage := range outages {
		breaches = append(breaches, breach{c, violation{
			object: outage.Operator.Ref(), message: outage.Text, since: outage.Since, fallback: outage.Reason,
			story: func(e *explain.Explainer) *explain.Story { return e.Outage(outage) },
		}})
	}
	return breaches
}

// standing drops what is excused. It explains only if it must, since an excuse
// may name a reason or an object that only the explanation has.
func (j *Judge) standing(breaches []breach, now time.Duration) []breach {
	var explainer *explain.Explainer
	return slices.DeleteFunc(breaches, func(b breach) bool {
		if j.excused[b.promise()] {
			return true
		}
		if !slices.ContainsFunc(j.excuses, func(f history.FindingPattern) bool { return f.Check == "" || f.Check == b.check.name }) {
			return false
		}
		if explainer == nil {
			explainer = j.explainer(now)
		}
		return j.isExcused(j.finding(b, now, explainer))
	})
}

func (j *Judge) isExcused(finding reports.Finding) bool {
	return slices.ContainsFunc(j.excuses, func(want history.FindingPattern) bool { return Matches(want, finding) })
}

// excuse also remembers which promises the findings were about, since a root
// cause can change while the promise stays broken.
func (j *Judge) excuse(findings []history.FindingPattern, now time.Duration) {
	j.excuses = append(j.excuses, findings...)
	j.outcome.Findings = slices.DeleteFunc(j.outcome.Findings, j.isExcused)
	pending := j.everything(now)
	for i, finding := range j.explain(pending, now) {
		if j.isExcused(finding) {
			j.excused[pending[i].promise()] = true
		}
	}
}

func (j *Judge) decide(breaches []breach, now time.Duration) {
	var fresh []breach
	for _, b := range j.standing(breaches, now) {
		// What the twin sets off is the harness's doing.
		if !j.decided[b.promise()] && (b.check.due != atOnce || j.world.Latest(history.Twin).Kind == "") {
			j.decided[b.promise()] = true
			fresh = append(fresh, b)
		}
	}
	j.add(j.explain(fresh, now))
}

func (j *Judge) explainer(now time.Duration) *explain.Explainer {
	loops := slices.DeleteFunc(j.tracker.Loops(now), func(loop *quiescence.Churn) bool { return !j.tracker.Certain(loop) })
	return explain.New(j.world, now, j.tracker.Outages(now), loops)
}

func (j *Judge) explain(breaches []breach, now time.Duration) []reports.Finding {
	if len(breaches) == 0 {
		return nil
	}
	explainer := j.explainer(now)
	findings := make([]reports.Finding, len(breaches))
	for i, b := range breaches {
		findings[i] = j.finding(b, now, explainer)
	}
	return findings
}

// finding words a breach. With no explainer it is not explained.
func (j *Judge) finding(b breach, now time.Duration, explainer *explain.Explainer) reports.Finding {
	story := &explain.Story{}
	if explainer != nil && b.story != nil {
		story = b.story(explainer)
	}
	step := *cmp.Or(b.step, &j.world.Step)
	finding := reports.Finding{
		Check: b.check.name, Severity: reports.Severity(b.check.level),
		Reason: cmp.Or(b.reason, story.Reason, b.fallback),
		Object: b.object.String(), Message: b.message,
		Step: graph.StepName(step), File: step.File, Line: step.Line,
		At: seconds(cmp.Or(b.at, now)), Stalled: seconds(max(b.since, story.Stalled)),
	}
	if b.object.Namespace != j.world.Header.Namespace {
		finding.Namespace = b.object.Namespace
	}
	finding.Cause = cmp.Or(story.Cause(), b.cause, strings.TrimSpace(finding.Reason+" "+finding.Object))
	lines := slices.Concat(b.facts, story.Lines)
	if finding.Explanation = slices.DeleteFunc(lines, func(line string) bool { return line == b.message }); len(finding.Explanation) == 0 {
		finding.Explanation = []string{b.message}
	}
	finding.Headline, finding.Facts = brief(b, story, finding.Explanation)
	named := map[string]bool{finding.Object: true}
	for _, ref := range slices.Concat(b.related, story.Related) {
		if name := ref.String(); !named[name] {
			named[name] = true
			finding.Related = append(finding.Related, name)
		}
	}
	return finding
}

// shownFacts is how many lines stand under a headline.
const shownFacts = 4

// brief puts the cause first. A violation with a reason of its own is its own cause.
func brief(b breach, story *explain.Story, explanation []string) (headline string, facts []string) {
	headline = story.Headline()
	stubbed := story.Reason == explain.StubCannotAnswer
	if headline == "" || b.reason != "" && !stubbed {
		return b.message, slices.DeleteFunc(slices.Clone(explanation[:min(len(explanation), shownFacts)]), func(line string) bool { return line == b.message })
	}
	var last []string
	switch {
	case stubbed:
		last = []string{explain.StubCure}
	case b.step != nil:
		last = []string{fmt.Sprintf("step %q failed: %s", graph.StepName(*b.step), b.message)}
	}
	facts = slices.DeleteFunc(slices.Clone(story.Facts(shownFacts-len(last))), func(line string) bool { return strings.HasSuffix(headline, line) })
	return headline, append(facts, last...)
}

// observeDeadline decides what does not hold. A wait that ran out never passes
// in silence: if no check objects, the lack of rest is the finding.
func (j *Judge) observeDeadline(now time.Duration) {
	pending := j.standing(j.pending(now), now)
	j.decide(pending, now)
	if j.stepFailed || slices.ContainsFunc(pending, func(b breach) bool { return b.check.level == fail }) {
		return
	}
	unrest := j.tracker.Quiet(now, j.tolerated(now))
	why := cmp.Or(unrest.Why, "a request was still in flight, or rest came too late")
	b := breach{verb("settle"), violation{reason: "NotAtRest", message: "the run did not come to rest: " + why, story: setting(nil)}}
	if churn := unrest.Churn; churn != nil {
		b.object, b.story = churn.Ref, setting(churn.Object)
		if c := j.check(quiescesName); c.level == fail && churn.Writes.Count > 0 {
			b.check, b.reason = c, neverRests
			b.facts = []string{fmt.Sprintf("%s changed it %d times since %s", churn.Writer, churn.Writes.Count, graph.Clock(churn.Writes.Since))}
		}
	}
	j.decide([]breach{b}, now)
}

// observeStep makes a finding of a step that failed.
func (j *Judge) observeStep(step *history.Step) {
	j.stepFailed = step.Phase == history.Failed
	if step.Traits.Has(history.Drives) && step.Phase != history.Began {
		j.endSuite(step)
		return
	}
	if !j.stepFailed {
		return
	}
	v := violation{message: step.Message, facts: step.Details, related: step.Objects, step: step, fallback: cmp.Or(step.Reason, "StepFailed")}
	if len(step.Objects) > 0 {
		v.object = explain.UnreadyFirst(j.world, step.Objects)[0]
	}
	v.story = func(e *explain.Explainer) *explain.Story { return e.Step(step) }
	j.add(j.explain([]breach{{verb(step.Verb), v}}, j.world.Now))
}
