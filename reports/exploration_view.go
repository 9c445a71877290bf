package reports

import (
	"fmt"
	"slices"
	"strings"
)

// The views are what page/exploration.html shows.
type (
	explorationView struct {
		// Count heads the bugs, which may be far fewer than the plans that failed.
		Count    string
		Bugs     []bugView
		Coverage []coverageView
		Omitted  []string
	}
	bugView struct {
		Bug
		Shown    *runView
		Also     []*runView
		Headline string
		Facts    []string
		// Label says what is special about it, if anything is.
		Label string
	}
	coverageView struct {
		Plans   string
		Covered int
		Targets []targetView
	}
	targetView struct {
		Coverage
		Tone Verdict
	}
)

func newExplorationView(e *Exploration, views []*runView) *explorationView {
	byID := map[string]*runView{}
	for _, view := range views {
		byID[view.ID] = view
	}
	page := &explorationView{Omitted: e.Omitted}
	if len(e.Bugs) > 0 {
		page.Count = plural(len(e.Bugs), "bug")
	}
	for _, bug := range slices.Concat(e.Bugs, e.Unsettled) {
		view := bugView{Bug: bug, Shown: byID[bug.Run]}
		if view.Shown == nil {
			continue
		}
		if bug.Scenario == "" {
			view.Label = "not settled"
		} else if bug.Failures < bug.Tries {
			view.Label = "a race"
		}
		if causes := view.Shown.causes(); len(causes) > 0 {
			view.Headline, view.Facts = causes[0][0].lead(), causes[0][0].Facts
			if len(view.Facts) == 0 {
				view.Facts = chain(causes[0])
			}
			view.Facts = view.Facts[:min(len(view.Facts), shownFacts)]
		}
		for _, id := range bug.Also {
			if also := byID[id]; also != nil {
				view.Also = append(view.Also, also)
			}
		}
		page.Bugs = append(page.Bugs, view)
	}
	for _, rows := range groupBy(e.Coverage, func(c Coverage) string { return c.Plans }) {
		view := coverageView{Plans: rows[0].Plans}
		for _, row := range rows {
			if row.Passed+row.Failed > 0 {
				view.Covered++
			}
			view.Targets = append(view.Targets, targetView{row, row.verdict()})
		}
		slices.SortStableFunc(view.Targets, func(a, b targetView) int { return a.Tone.rank() - b.Tone.rank() })
		page.Coverage = append(page.Coverage, view)
	}
	return page
}

func (c Coverage) verdict() Verdict {
	switch {
	case c.Failed > 0:
		return Fail
	case c.Passed > 0:
		return Pass
	case c.Left > 0:
		return Skipped
	default:
		return Inconclusive
	}
}

// Counts names those that are not zero.
func (t targetView) Counts() string {
	var counts []string
	for i, n := range []int{t.Failed, t.Passed, t.Untested, t.Left} {
		if n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", []string{"failed", "passed", "untested", "left"}[i]))
		}
	}
	return strings.Join(counts, ", ")
}

// passingTimelines is how many of the plans that did not fail get a timeline. Each means reading a history.
const passingTimelines = 40

// withTimelines returns the runs that are to get one, and tells the others why they do not.
func (p *pageView) withTimelines() []*runView {
	passing := 0
	return slices.DeleteFunc(slices.Clone(p.Runs), func(view *runView) bool {
		if p.Exploration == nil || len(view.Findings) > 0 || view.Verdict == Error {
			return false
		}
		if passing++; passing > passingTimelines {
			view.NoTimeline = "The timeline was left out to keep this page small. The history is in the run's folder."
		}
		return passing > passingTimelines
	})
}
