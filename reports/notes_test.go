package reports

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryRunWithoutAnAnswerIsNamedWithItsReason(t *testing.T) {
	report := of("a:pass b:skipped c:inconclusive d:error e:pass e:skipped f:fail f:inconclusive")
	for i, run := range report.Runs {
		report.Runs[i].Message = "why " + run.ID
	}
	var plain strings.Builder
	PrintSummary(&plain, report, nil)
	assert.Contains(t, plain.String(), `
failed: f
  1 of 2 repeats inconclusive: why f
in error: d
  why d
inconclusive: c
  why c
skipped: e
  1 of 2 repeats skipped: why e
skipped: b
  why b
`)
	for _, exploration := range []*Exploration{nil, {}} {
		report.Exploration = exploration
		for _, comparison := range []*Comparison{nil, Compare(report, report), Compare(of("b:pass"), report)} {
			var terminal, markdown strings.Builder
			PrintSummary(&terminal, report, comparison)
			require.NoError(t, writeMarkdown(&markdown, report, WriteOptions{Comparison: comparison}))
			for _, id := range strings.Fields("b c d e f") {
				assert.Regexp(t, ": "+id+"\n(  .*\n)*  .*why "+id, terminal.String())
				assert.Regexp(t, "`"+id+"`\n(  .*\n)*  .*why "+id, markdown.String())
			}
		}
	}
}
