package reports

import (
	"encoding/xml"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWriteLeavesOtherFilesAndWritesNoNull(t *testing.T) {
	for _, report := range []*Report{of("a:fail b:pass"), {}} {
		dir := t.TempDir()
		save(t, filepath.Join(dir, "notes.txt"), "mine")
		require.NoError(t, Write(dir, report, WriteOptions{Comparison: Compare(of(""), report)}))

		entries, err := os.ReadDir(dir)
		require.NoError(t, err)
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		assert.Equal(t, []string{"index.html", "junit.xml", "notes.txt", "report.json", "summary.md"}, names)
		assert.NotContains(t, content(t, dir, "report.json"), "null")
	}
}

func TestFailedWriteKeepsTheOldFile(t *testing.T) {
	dir := written(t, of("a:pass"))
	before := content(t, dir, "report.json")
	broken := of("a:pass").changed(func(r *Report) { r.Runs[0].Seconds = math.NaN() })
	require.ErrorContains(t, Write(dir, broken, WriteOptions{}), "report.json")
	assert.Equal(t, before, content(t, dir, "report.json"))
}

func TestJUnitCountsEachVerdict(t *testing.T) {
	report := of("a:pass a:fail a:error a:inconclusive a:skipped")
	var got struct {
		Suite junitSuite `xml:"testsuite"`
	}
	require.NoError(t, xml.Unmarshal([]byte(content(t, written(t, report), "junit.xml")), &got))
	assert.Equal(t, []int{5, 1, 2, 1}, []int{got.Suite.Tests, got.Suite.Failures, got.Suite.Errors, got.Suite.Skipped})
	assert.Equal(t, "a (repeat 1)", got.Suite.Cases[1].Name)
	assert.Equal(t, "converges", got.Suite.Cases[1].Failure.Type)
	assert.Equal(t, "converges: Database/db: is not ready", got.Suite.Cases[1].Failure.Message)
}

func TestJUnitGoesByProofs(t *testing.T) {
	report := of("caught:fail missed:pass")
	report.Runs[0].Proof, report.Runs[1].Proof = ProofHolds, ProofBroken
	var got struct {
		Cases []junitCase `xml:"testsuite>testcase"`
	}
	require.NoError(t, xml.Unmarshal([]byte(content(t, written(t, report), "junit.xml")), &got))
	require.Len(t, got.Cases, 2)
	assert.Nil(t, got.Cases[0].Failure)
	assert.NotNil(t, got.Cases[1].Failure)
}

func TestPrintRunShowsOneCauseOnce(t *testing.T) {
	run := sample(t).Runs[0]
	run.Findings = append([]Finding{{Check: "single-installer", Severity: SeverityWarn, Object: "ClusterRole/op", Message: "is shared", Explanation: []string{"by two"}}},
		run.Findings[0], Finding{Check: "expect", Cause: "claim", Object: "StatefulSet/db", Message: "has 3 replicas", Explanation: []string{"no pod uses it"}})
	var out strings.Builder
	PrintRunInFull(&out, run)
	assert.Equal(t, `FAIL scale-up[class=late]  converges: Database/db has not caught up with generation 2 after 30s
  PersistentVolumeClaim/data-db-3 is Pending
  no pod uses it
  same cause, expect: StatefulSet/db: has 3 replicas
  at step "claims grow", scenarios/scale.yaml:14
  warning single-installer: ClusterRole/op: is shared
    by two
  fault mid-resize: fired and healed
  emulated: nodes
  replay: seatrial run scenarios/scale.yaml --var class=late
`, out.String())
}

func TestSummaryNamesWhatChanged(t *testing.T) {
	var out strings.Builder
	report := of("a:pass b:fail c:pass")
	PrintSummary(&out, report, Compare(of("a:fail b:pass c:pass d:pass"), report))
	assert.Equal(t, `
new failure: b
no longer run: d
  baseline: passed; now: absent
fixed: a
incomplete: 1 run that passed in the baseline did not run
Worse than the baseline: 3 runs, 1 failed, 2 passed
`, out.String())
}

func TestAnnotationsAreOnTheStepsLine(t *testing.T) {
	workspace, err := filepath.Abs("..")
	require.NoError(t, err)
	t.Setenv("GITHUB_WORKSPACE", workspace)
	report := sample(t)
	var fresh, known strings.Builder
	PrintAnnotations(&fresh, report, nil)
	PrintAnnotations(&known, report, Compare(report, report))
	assert.Regexp(t, `^::error file=reports/scenarios/scale.yaml,line=14,title=scale-up\[class=late\]::converges: .*%0Areplay: .*\n$`, fresh.String())
	assert.Regexp(t, `^::warning file=`, known.String())
}

func TestUsersTextStaysText(t *testing.T) {
	const odd = "<b>]]>&\x1b[2J\x00\u009b\u202e\r\n::warning::x ##[error]y\n```\n# 100%, `z`"
	report := &Report{Seatrial: odd, Runs: []Run{{
		ID: odd, Scenario: odd, File: odd, Backend: odd, Verdict: Fail, Message: odd, Replay: odd, Emulated: []string{odd},
		Faults:   []Fault{{Name: odd, Proof: []string{odd}}},
		Findings: []Finding{{Check: odd, Reason: odd, Step: odd, Object: odd, Message: odd, Explanation: []string{odd}}},
	}}}
	dir := written(t, report)
	var terminal, annotations strings.Builder
	PrintRun(&terminal, report.Runs[0])
	PrintSummary(&terminal, report, nil)
	PrintAnnotations(&annotations, report, nil)
	markdown, junit, page := content(t, dir, "summary.md"), content(t, dir, "junit.xml"), content(t, dir, "index.html")

	for _, output := range []string{terminal.String(), annotations.String(), markdown, junit, page} {
		assert.False(t, strings.ContainsAny(output, "\x1b\x00\u009b\u202e\r"), output)
		assert.Contains(t, output, `\x1b[2J`)
	}
	assert.NotRegexp(t, `(?m)^\s*::|##\[`, terminal.String())
	assert.Regexp(t, `^::error file=[^,:]+,line=1,title=[^,:]+::.*100%25.*\n$`, annotations.String())
	assert.NoError(t, xml.Unmarshal([]byte(junit), new(struct{})))
	assert.NotContains(t, page, "<b>]]>")
	assert.Contains(t, markdown, "- **failed**: ```` <b>")
	assert.Contains(t, markdown, "\n````text\nFAIL <b>")
}

func TestMarkdownFitsAStepSummary(t *testing.T) {
	report := of("")
	for i := range 1000 {
		run := of("a:fail").Runs[0]
		run.ID = strings.Repeat("`", i+1)
		run.Findings[0].Message = strings.Repeat("`", 10_000)
		report.Runs = append(report.Runs, run)
	}
	var out strings.Builder
	require.NoError(t, writeMarkdown(&out, report, WriteOptions{}))
	assert.Less(t, out.Len(), 1<<20)
	assert.Contains(t, out.String(), "and 800 more")
}

func TestTimelinesGoToFailuresFirst(t *testing.T) {
	views := newPageView(of("a:pass b:error c:fail"), nil).Runs
	load := func(Run) (*Timeline, error) { return &Timeline{}, nil }
	addTimelines(views, load, 1)
	assert.Contains(t, views[0].NoTimeline, "left out")
	assert.NotEmpty(t, views[2].Timeline)

	views = newPageView(of("a:fail"), nil).Runs
	addTimelines(views, func(Run) (*Timeline, error) { return nil, errors.New("gone") }, 1)
	assert.Equal(t, "There is no timeline: gone", views[0].NoTimeline)
}

func TestAReportOfProofsIsHeadedByThem(t *testing.T) {
	report := of("a:fail b:pass c:skipped")
	report.Runs[0].Proof, report.Runs[1].Proof = ProofHolds, ProofHolds
	assert.Contains(t, content(t, written(t, report), "summary.md"), "every proof holds")
	report.Runs[1].Proof = ProofBroken
	assert.Contains(t, content(t, written(t, report), "index.html"), "<title>Seatrial: 1 broken proof</title>")
}
