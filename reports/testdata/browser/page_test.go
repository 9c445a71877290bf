package browser

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/reports"
)

const markup = `</script><em class="injected">"it's"</em>&amp;`

// page writes 500 runs, of which one is a new failure, and returns its address.
func page(t *testing.T) string {
	var baseline, report reports.Report
	for i := range 500 {
		scenario := fmt.Sprintf("scenario-%d", i/5)
		baseline.Runs = append(baseline.Runs, reports.Run{ID: fmt.Sprintf("%s[n=%d]", scenario, i%5), Scenario: scenario, Verdict: reports.Pass})
	}
	report.Runs = append(report.Runs, baseline.Runs...)
	failed := &report.Runs[321]
	failed.Verdict, failed.Replay = reports.Fail, "seatrial run "+markup
	failed.Findings = []reports.Finding{{
		Check: "converges", Reason: "ClaimPending", Severity: reports.SeverityFail, Object: "Database/db",
		Message: "Database/db " + markup, Explanation: []string{markup}, Stalled: 4, At: 94,
	}}
	timeline := &reports.Timeline{
		Seconds: 95,
		Steps:   []reports.Span{{Name: markup, To: 3}, {Name: "settle", From: 3, To: 94, Failed: true}},
		Faults:  []reports.Span{{Name: "crash", From: 1, To: 2}},
		Lanes: []reports.Lane{
			{Name: "op writes", Operator: true, Moments: []reports.Moment{{At: 2.5, Title: "rejected", Trouble: true, Detail: []string{markup}}}},
			{Name: "Database/db", Moments: []reports.Moment{{At: 1, Title: "created", State: reports.StateReady}, {At: 4, Title: "changed", State: reports.StateUnready}}},
		},
		Logs: []reports.LogLine{{At: 1, Text: markup}, {At: 3, Text: "waiting"}},
	}
	dir := t.TempDir()
	require.NoError(t, reports.Write(dir, &report, reports.WriteOptions{
		Comparison: reports.Compare(&baseline, &report),
		Timeline:   func(reports.Run) (*reports.Timeline, error) { return timeline, nil },
	}))
	return "file://" + dir + "/index.html"
}

func TestPage(t *testing.T) {
	address, b := page(t), launch(t)
	open := func(fragment, selector string) {
		b.call("Page.navigate", params{"url": "about:blank"}, nil)
		b.call("Page.navigate", params{"url": address + fragment}, nil)
		b.await(selector)
	}

	t.Log("the matrix comes first, with what got worse on top")
	open("", ".live #matrix")
	assert.Len(t, b.texts(".cell"), 500)
	assert.Equal(t, "scenario-64", b.texts("tbody th")[0])
	assert.Empty(t, b.texts(".run, .chart"))

	t.Log("filters narrow it, and are part of the address")
	b.click(".filter.new-failure")
	assert.Len(t, b.texts(".cell"), 1)
	assert.Equal(t, "#?tag=new-failure", b.eval("location.hash"))
	open("#?q=scenario-7[", ".live #matrix")
	assert.Len(t, b.texts(".cell"), 5)
	b.press("/", "x")
	b.await("#nothing")

	t.Log("a run opens on its stall")
	open("", ".live #matrix")
	b.press("j")
	assert.Equal(t, "#run-scenario-64-n-1", b.eval("document.activeElement.hash"))
	b.click(".cell.fail")
	b.await(".selected")
	assert.Equal(t, []string{"changed"}, b.texts(".detail h4"))
	assert.Equal(t, []string{"no progress since 00:04.0"}, b.texts(".span.stall"))
	assert.Len(t, b.texts(".overlay .shade"), 1)

	t.Log("a click shows a request and the log at that time, all as text")
	b.click(".track .moment.fail")
	assert.Equal(t, []string{markup}, b.texts(".detail .line"))
	assert.Equal(t, []string{markup}, b.texts(".log .near > :last-child"))
	assert.Equal(t, []string{markup}, b.texts(".chain li"))
	assert.Equal(t, []string{"seatrial run " + markup}, b.texts(".replay code"))
	assert.Nil(t, b.eval(`document.querySelector(".injected")`))

	t.Log("keys move, zoom, change the theme and leave")
	b.press("ArrowDown", "ArrowRight", "ArrowLeft")
	assert.Equal(t, []string{"created"}, b.texts(".detail h4"))
	const width, background = `document.querySelector(".rows").offsetWidth`, `getComputedStyle(document.body).backgroundColor`
	narrow, light := b.eval(width), b.eval(background)
	b.press("+", "t")
	assert.Greater(t, b.eval(width), narrow)
	assert.NotEqual(t, light, b.eval(background))
	b.press("j")
	b.await("#run-scenario-64-n-0 .chart")
	b.press("Escape")
	b.await("#matrix")

	t.Log("a link leads to a run")
	open("#run-scenario-3-n-2", "#run-scenario-3-n-2 .chart")
	assert.Len(t, b.texts(".run"), 1)

	t.Log("without scripts, the findings can still be read")
	b.call("Emulation.setScriptExecutionDisabled", params{"value": true}, nil)
	open("", ":root:not(.live) .chain")
	assert.Equal(t, []string{markup}, b.texts(".chain li"))
}
