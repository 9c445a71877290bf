package reports

import (
	"cmp"
	"slices"
)

// Coverage counts the plans for one field, or for one kind of fault.
type Coverage struct {
	// Plans is their kind, as --plans names it.
	Plans  string `json:"plans"`
	Target string `json:"target"`
	Passed int    `json:"passed,omitempty"`
	Failed int    `json:"failed,omitempty"`
	// Untested plans ran, but never fired or were refused. Those that are Left did not run.
	Untested int `json:"untested,omitempty"`
	Left     int `json:"left,omitempty"`
}

// SumCoverage adds up the rows for each target, and sorts them.
func SumCoverage(rows []Coverage) []Coverage {
	var sums []Coverage
	for _, like := range groupBy(rows, func(c Coverage) [2]string { return [2]string{c.Plans, c.Target} }) {
		sum := Coverage{Plans: like[0].Plans, Target: like[0].Target}
		for _, row := range like {
			sum.Passed, sum.Failed, sum.Untested, sum.Left = sum.Passed+row.Passed, sum.Failed+row.Failed, sum.Untested+row.Untested, sum.Left+row.Left
		}
		sums = append(sums, sum)
	}
	slices.SortFunc(sums, func(a, b Coverage) int { return cmp.Or(cmp.Compare(a.Plans, b.Plans), cmp.Compare(a.Target, b.Target)) })
	return sums
}
