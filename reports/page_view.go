package reports

import (
	"encoding/json"
	"fmt"
	"html/template"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// The views are what page/*.html shows.
type (
	pageView struct {
		Conclusion, Tally, Release, Plans string
		Tone                              Verdict
		Clusters, Doubts, Found           []string
		Filters                           []filterView
		Scenarios                         []scenarioView
		Runs                              []*runView
		Exploration                       *explorationView

		Policy string
		Script template.JS
		Style  template.CSS
	}
	filterView struct {
		Tag, Label string
		Count      int
	}
	scenarioView struct {
		Name  string
		Cells []*runView
	}
	runView struct {
		Run
		Anchor, Label, Name, Outcome, Cluster, Headline, Folder string
		// Tags are what filters select by, and Words what the search box does.
		Tags    []string
		Words   string
		Change  Change
		Changes []string
		Causes  []causeView
		Faults  []faultView
		// Pins, in JSON, are what the findings add to the timeline.
		Pins                 string
		Timeline, NoTimeline string
	}
	causeView struct {
		Findings []findingView
		Chain    []string
	}
	findingView struct {
		Finding
		Lead, Sentence, Place string
		New                   bool
	}
	faultView struct {
		Fault
		State string
	}
)

func newPageView(report *Report, comparison *Comparison) *pageView {
	page := &pageView{Tally: report.tally(), Release: report.Seatrial, Doubts: doubts(report, comparison)}
	page.Conclusion, page.Tone = heading(report, comparison)
	if report.Exploration != nil {
		page.Plans = report.Exploration.tally()
		if len(report.Exploration.Bugs) == 0 { // a report from before there were entries
			page.Found = report.Exploration.Found
		}
	}
	changes, severalClusters := comparison.byKey(), report.severalClusters()
	anchors, clusters := map[string]int{}, map[string]bool{}
	for _, repeats := range report.byRun() {
		change := changes[repeats[0].runKey()]
		if repeats.flaky() {
			change.Status = Flaky
		}
		for _, run := range repeats {
			view := newRunView(run, change, comparison != nil)
			view.Label = label(run, len(repeats) > 1, severalClusters)
			view.Anchor = anchor(run, anchors)
			page.Runs = append(page.Runs, view)
			if run.Kubernetes != "" {
				clusters[view.Cluster] = true
			}
		}
	}
	if report.Exploration != nil {
		page.Exploration = newExplorationView(report.Exploration, page.Runs)
	}
	page.Clusters = slices.Sorted(maps.Keys(clusters))

	cells := slices.Clone(page.Runs)
	for _, change := range comparison.with(NoLongerRun) {
		if change.Now == "" {
			scenario, _, _ := strings.Cut(change.ID, "[")
			cell := newRunView(Run{ID: change.ID, Scenario: scenario, Verdict: "absent", Message: "the baseline has this run, and this report does not"}, change, true)
			cell.Label = label(cell.Run, false, false)
			cells = append(cells, cell)
		}
	}
	page.Filters = filters(cells)
	slices.SortStableFunc(cells, func(a, b *runView) int { return a.rank() - b.rank() })
	for _, group := range groupBy(cells, func(cell *runView) string { return cell.scenario() }) {
		page.Scenarios = append(page.Scenarios, scenarioView{group[0].scenario(), group})
	}
	return page
}

func newRunView(run Run, change Change, compared bool) *runView {
	view := &runView{
		Run: run, Name: run.name(), Outcome: verdictPast[run.Verdict], Cluster: run.runKey().cluster(), Headline: run.lead(), Change: change,
		Tags: []string{string(run.Verdict)},
	}
	if compared {
		view.Changes = change.details()
	}
	if change.Status != "" && change.Status != Unchanged && change.Status != Undecided {
		view.Tags = append(view.Tags, string(change.Status))
	}
	if run.Proof != "" {
		view.Tags = append(view.Tags, "proof "+string(run.Proof))
	}
	if len(change.NewFindings) > 0 {
		view.Tags = append(view.Tags, "new finding")
	}
	if len(change.Costlier) > 0 {
		view.Tags = append(view.Tags, "costlier")
	}
	if run.Verdict == Pass && len(run.Findings) > 0 {
		view.Tags = append(view.Tags, "warning")
	}
	if filepath.IsLocal(run.Dir) {
		view.Folder = "./" + (&url.URL{Path: run.Dir}).EscapedPath() + "/"
	}
	for _, fault := range run.Faults {
		view.Faults = append(view.Faults, faultView{fault, fault.state()})
	}
	view.addFindings()

	words := []string{run.ID, view.Cluster, run.Message}
	for _, key := range slices.Sorted(maps.Keys(run.Labels)) {
		words = append(words, key+"="+run.Labels[key])
	}
	for _, finding := range run.Findings {
		words = append(words, finding.Check, finding.Reason, finding.Object)
	}
	view.Words = strings.ToLower(strings.Join(words, " "))
	return view
}

func (v *runView) addFindings() {
	fresh := map[identity]bool{}
	for _, finding := range v.Change.NewFindings {
		fresh[finding.identity()] = true
	}
	var pins struct {
		Objects []string `json:"objects,omitempty"`
		Stalled float64  `json:"stalled,omitempty"`
		Found   float64  `json:"found,omitempty"`
	}
	for _, findings := range v.causes() {
		cause := causeView{Chain: chain(findings)}
		for _, f := range findings {
			cause.Findings = append(cause.Findings, findingView{f, f.lead(), f.sentence(), f.place(), f.fails() && fresh[f.identity()]})
			pins.Objects = append(append(pins.Objects, f.Object), f.Related...)
			if pins.Stalled == 0 {
				pins.Stalled = f.Stalled
			}
			if pins.Found == 0 {
				pins.Found = f.At
			}
		}
		v.Causes = append(v.Causes, cause)
	}
	if data, err := json.Marshal(pins); err == nil {
		v.Pins = string(data)
	}
}

// rank puts what got worse first, and what has nothing to say last.
func (v *runView) rank() int {
	switch {
	case v.Change.Worse && v.Verdict == Fail, v.Proof == ProofBroken:
		return -1
	case v.Anchor == "" || v.Verdict.rank() >= Pass.rank() && len(v.Tags) > 1:
		return 2*Pass.rank() - 1
	default:
		return 2 * v.Verdict.rank()
	}
}

// label tells a run from the others of its scenario.
func label(run Run, repeated, severalClusters bool) string {
	values := strings.TrimLeft(strings.TrimPrefix(run.ID, run.scenario()), ": ")
	if strings.HasPrefix(values, "[") && strings.HasSuffix(values, "]") {
		values = strings.NewReplacer("][", ", ", ",", ", ").Replace(values[1 : len(values)-1])
	}
	parts := []string{values}
	if severalClusters {
		parts = append(parts, run.runKey().cluster())
	}
	if repeated {
		parts = append(parts, fmt.Sprintf("#%d", run.Repeat))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

var notInAnchor = regexp.MustCompile(`[^A-Za-z0-9.]+`)

// anchor follows from the run's ID, so that a link also works in the next report.
func anchor(run Run, taken map[string]int) string {
	name := "run-" + strings.Trim(notInAnchor.ReplaceAllString(run.ID, "-"), "-")
	if taken[name]++; taken[name] > 1 {
		return fmt.Sprintf("%s_%d", name, taken[name])
	}
	return name
}

func filters(cells []*runView) []filterView {
	counts := map[string]int{}
	for _, cell := range cells {
		for _, tag := range cell.Tags {
			counts[tag]++
		}
	}
	var all []filterView
	for _, verdict := range verdicts {
		all = append(all, filterView{Tag: string(verdict), Label: verdictPast[verdict]})
	}
	for _, status := range slices.Concat(statuses, []Status{"proof broken", "proof holds", "new finding", "costlier", "warning"}) {
		all = append(all, filterView{Tag: string(status), Label: string(status)})
	}
	for i := range all {
		all[i].Count = counts[all[i].Tag]
	}
	return slices.DeleteFunc(all, func(filter filterView) bool { return filter.Count == 0 })
}
