package check

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/harness/internal/judge/explain"
	"github.com/seatrial/seatrial/harness/internal/judge/graph"
	"github.com/seatrial/seatrial/harness/internal/plumbing/kube"
	"github.com/seatrial/seatrial/reports"
)

// suite is what the judge keeps of a step that runs the user's tests. They delete
// what they make before the step ends, so each resource is looked at as it goes.
type suite struct {
	namespaces []string
	// resources are the top-level ones that changed during the step, and stories theirs as they were deleted.
	resources graph.Set
	stories   map[*graph.Object]*explain.Story
	// stubbed holds, by namespace, something that a stub was asked.
	stubbed map[string]string
	tests   []history.Test
}

// SuiteNamespaces are those that were made during the latest suite.
func (j *Judge) SuiteNamespaces() []string { return slices.Clone(j.suite.namespaces) }

// observeSuite sees a record before the world does.
func (j *Judge) observeSuite(record history.Record) {
	switch step := record.Step; {
	case step != nil && step.Phase == history.Began && step.Traits.Has(history.Drives):
		j.suite = suite{resources: graph.Set{}, stories: map[*graph.Object]*explain.Story{}, stubbed: map[string]string{}}
	case !j.world.Step.Traits.Has(history.Drives):
	case record.Test != nil:
		j.suite.tests = append(j.suite.tests, *record.Test)
	case record.Change != nil && record.Change.Object != nil:
		j.observeSuiteChange(record.Change)
	}
}

func (j *Judge) observeSuiteChange(change *history.Change) {
	w, ref, state := j.world, history.RefOf(change.Object), graph.Fields(change.Object.Object)
	o := w.ByUID(change.Object.GetUID())
	switch {
	case graph.IsEvent(ref) && state.String("reason") == kube.StubCannotAnswer:
		j.suite.stubbed[ref.Namespace] = state.String("message")
	case o == nil && ref.Group == "" && ref.Kind == "Namespace":
		j.suite.namespaces = append(j.suite.namespaces, ref.Name)
	case o != nil && o.Deletion == nil && (change.Type == history.Deleted || change.Object.GetDeletionTimestamp() != nil) && (o.Custom || o.Is("Namespace")):
		for _, resource := range w.Resources().Sorted() {
			if (resource == o || !o.Custom && resource.Namespace == o.Name) && w.Root(resource) == resource && j.suite.stories[resource] == nil {
				j.seeOff(resource)
			}
		}
	}
}

// seeOff judges a resource that is about to go. The suite may have wanted it unready,
// or not have waited, but no test wants the operator to loop on an unchanged spec.
func (j *Judge) seeOff(resource *graph.Object) {
	now := j.world.Now
	j.suite.resources.Put(resource, true)
	j.suite.stories[resource] = j.explainer(now).Object(resource.Ref)
	if c := j.check(quiescesName); c.level != ignore {
		for _, v := range c.checker.broken(j.view(c, now, true)) {
			if v.since >= resource.SpecChanged && j.world.Root(j.world.Get(v.object)) == resource {
				j.decide([]breach{{c, v}}, now)
			}
		}
	}
}

// endSuite takes the end of the step. A failed test is a finding of its own.
func (j *Judge) endSuite(step *history.Step) {
	w, worked := j.world, false
	v := j.view(j.check(convergesName), w.Now, true)
	for resource := range w.Resources() {
		j.suite.resources.Put(resource, w.Root(resource) == resource)
	}
	for _, resource := range j.suite.resources.Sorted() {
		if done := j.work.of(resource); j.work.direct(v, resource) != "" {
			done.settled, worked = true, true
		}
	}
	var failures []breach
	doubted := false
	for _, test := range j.suite.tests {
		if j.outcome.Tests = append(j.outcome.Tests, j.suite.row(test)); test.Failed && step.Phase == history.Failed {
			message := strings.TrimSuffix(fmt.Sprintf("test %s failed: %s", test.Name, append(test.Details, "")[0]), ": ")
			if j.heldUpByCluster(test) {
				j.doubtSuite(step, "test "+test.Name+" failed, since the API server did not answer its own request in time", test.Details)
				doubted = true
				continue
			}
			failures = append(failures, j.testFailure(step, message, test.Details, test.Namespaces))
		}
	}
	if step.Phase == history.Failed && len(failures) == 0 && !doubted {
		failures = []breach{j.testFailure(step, step.Message, step.Details, nil)}
	}
	switch {
	case len(j.suite.resources) == 0 && len(j.suite.tests) == 0 && step.Phase == history.Failed:
		j.doubtSuite(step, step.Message+", before it had made any custom resource", step.Details)
	case !worked && step.Phase == history.Passed && j.check(convergesName).level == fail:
		j.doubtSuite(step, "the suite passed, but nothing shows that an operator worked on a custom resource", []string{"see in its log whether it found its tests, and used this cluster"})
	default:
		j.add(j.explain(failures, w.Now))
	}
	// What its tests have left broken, they may have broken on purpose.
	for o := range w.Unready() {
		w.Expect(history.Revision{UID: o.UID, ResourceVersion: strconv.FormatUint(o.Version, 10)})
	}
}

// unansweredWrite is how Go's HTTP client gives up. A read says less: any wait may end in one.
var unansweredWrite = regexp.MustCompile(`\b(?:Post|Put|Patch|Delete) "https://[^/"]+(/apis?/[^"?]*)[^"]*": (?:context deadline exceeded|net/http: )`)

// heldUpByCluster reports whether a test's own write timed out, and no operator's webhook can have held it.
func (j *Judge) heldUpByCluster(test history.Test) bool {
	match := unansweredWrite.FindStringSubmatch(append(test.Details, "")[0])
	if match == nil {
		return false
	}
	path := strings.Split(match[1], "/")
	for o := range j.world.Live() {
		converts := o.State.String("spec", "conversion", "strategy") == "Webhook" && slices.Contains(path, o.State.String("spec", "names", "plural"))
		if converts || o.Is("ValidatingWebhookConfiguration", "MutatingWebhookConfiguration") && intercepts(o, path) {
			return false
		}
	}
	return true
}

// intercepts reports whether a webhook in the cluster has a rule for a resource in a URL's path.
func intercepts(configuration *graph.Object, path []string) bool {
	for _, webhook := range configuration.State.List("webhooks") {
		for _, rule := range webhook.List("rules") {
			if webhook.Map("clientConfig", "service") != nil && slices.ContainsFunc(rule.Strings("resources"), func(resource string) bool {
				resource, _, _ = strings.Cut(resource, "/")
				return resource == "*" || slices.Contains(path, resource)
			}) {
				return true
			}
		}
	}
	return false
}

func (j *Judge) doubtSuite(step *history.Step, message string, facts []string) {
	doubt := breach{verb(step.Verb), violation{reason: "NoEvidence", message: message, facts: facts[max(0, len(facts)-shownFacts):], step: step}}
	j.outcome.Doubts = append(j.outcome.Doubts, j.explain([]breach{doubt}, j.world.Now)...)
}

// testFailure is explained by the test's resource that shows a cause, or else by its last.
// Without its namespaces, those are the resources that it names, or the suite's only one.
func (j *Judge) testFailure(step *history.Step, message string, details, namespaces []string) breach {
	said := strings.Join(details, "\n")
	own := slices.DeleteFunc(j.suite.resources.Sorted(), func(o *graph.Object) bool {
		if len(namespaces) > 0 {
			return !slices.Contains(namespaces, o.Namespace)
		}
		return !graph.Names(said, o.Name) && len(j.suite.resources) > 1
	})
	found := violation{message: message, facts: details, step: step, fallback: cmp.Or(step.Reason, "TestFailed"), cause: message}
	best := &explain.Story{}
	for _, resource := range own {
		story := j.suite.stories[resource]
		if story == nil {
			story = j.explainer(j.world.Now).Object(resource.Ref)
		}
		if best.Reason == "" {
			best, found.object = story, resource.Ref
		}
	}
	for _, namespace := range namespaces {
		if asked := j.suite.stubbed[namespace]; asked != "" && best.Reason == "" {
			found.cause, found.facts = explain.StubCannotAnswer+" "+namespace, append([]string{asked, explain.StubCure}, details...)
		}
	}
	found.story = func(*explain.Explainer) *explain.Story { return best }
	return breach{verb(step.Verb), found}
}

// row marks a test that passed where a stub was asked something. If its namespaces
// are not known, that is any namespace that no other test has.
func (s *suite) row(test history.Test) reports.Test {
	row := reports.Test{Name: test.Name, Verdict: reports.Pass, Seconds: seconds(test.Took)}
	switch {
	case test.Failed:
		row.Verdict, row.Message = reports.Fail, strings.Join(test.Details, "\n")
	case test.Skipped:
		row.Verdict = reports.Skipped
	default:
		for _, namespace := range slices.Sorted(maps.Keys(s.stubbed)) {
			taken := slices.ContainsFunc(s.tests, func(other history.Test) bool { return slices.Contains(other.Namespaces, namespace) })
			if slices.Contains(test.Namespaces, namespace) || len(test.Namespaces) == 0 && !taken {
				row.Stubbed = s.stubbed[namespace]
			}
		}
	}
	return row
}
