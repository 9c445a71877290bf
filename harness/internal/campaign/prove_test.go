package campaign

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

func TestACatchMayNameTheRunsNamespace(t *testing.T) {
	catch := scenario.Catch{Finding: scenario.Finding{Check: "cleans-up", Object: "ClusterRole/${namespace}-reader"}}
	run := reports.Run{Verdict: reports.Fail, Findings: []reports.Finding{{Check: "cleans-up", Object: "ClusterRole/ours-reader"}}}
	for namespace, want := range map[string]Outcome{"ours": Holds, "theirs": Broken} {
		run.Namespace = namespace
		assert.Equal(t, want, weigh(catch, run).Outcome, namespace)
	}
}
