package reports

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnExplorationClaimsNoMoreThanItSaw(t *testing.T) {
	for name, test := range map[string]struct {
		runs        string
		exploration Exploration
		code        int
		says        []string
	}{
		"no time":    {"", Exploration{Left: 61}, 3, []string{"no plan ran within the budget", "No full answer: 0 of 61 plans ran (0%)"}},
		"no plans":   {"", Exploration{}, 3, []string{"nothing to plan for"}},
		"none fired": {"a:inconclusive", Exploration{Played: 1, Unfired: 1}, 3, []string{"tested anything"}},
		"many refused": {
			"a:pass b:inconclusive c:inconclusive d:inconclusive e:inconclusive f:inconclusive", Exploration{Played: 6, Refused: 5},
			0, []string{"inconclusive: d", "inconclusive: 2 more plans that tested nothing"},
		},
		"some ran":    {"a:pass", Exploration{Played: 13, Left: 48}, 0, []string{"Passed: 13 of 61 plans ran (21%)"}},
		"no baseline": {"a:pass b:inconclusive", Exploration{Played: 1, Unexplored: []string{"b"}}, 3, []string{"inconclusive: b", "b was not explored"}},
		"unsettled": {
			"a:pass b:inconclusive", Exploration{Played: 2, Unsettled: []Bug{{Run: "b", Failures: 1, Tries: 10}}},
			3, []string{"inconclusive: b", "b failed in 1 of 10 tries"},
		},
		"a race": {
			"a:fail", Exploration{Played: 1, Found: []string{"a.yaml"}, Bugs: []Bug{{Run: "a", Scenario: "a.yaml", Failures: 3, Tries: 10}}},
			1, []string{"found: a.yaml (a race: it failed in 3 of 10 tries)"},
		},
	} {
		report := of(test.runs).changed(func(r *Report) { r.Exploration = &test.exploration })
		assert.Equal(t, test.code, ExitCode(report, nil), name)
		var summary strings.Builder
		PrintSummary(&summary, report, nil)
		for _, said := range test.says {
			assert.Contains(t, summary.String(), said, name)
		}
		assert.Equal(t, test.code == 0, strings.Contains(summary.String(), "Passed"), name)
	}
}

func TestShardsShareABugAndKeepTheirDoubts(t *testing.T) {
	shard := func(id string, unsettled ...Bug) *Report {
		return of(id + ":fail").changed(func(r *Report) {
			r.Exploration = &Exploration{Played: 1, Unsettled: unsettled}
			r.Exploration.Add(Bug{Cause: "same", Run: id, Scenario: "found/" + id + ".yaml"})
		})
	}
	merged, err := merge(t, shard("a"), shard("b", Bug{Run: "c"}))
	require.NoError(t, err)
	require.Len(t, merged.Exploration.Bugs, 1)
	assert.Equal(t, []string{"b"}, merged.Exploration.Bugs[0].Also)
	assert.Len(t, merged.Exploration.Found, 2)
	assert.Len(t, merged.Exploration.Unsettled, 1)
}
