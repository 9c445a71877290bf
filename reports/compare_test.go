package reports

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// of makes a report from words such as "a:pass a:fail b:skipped".
func of(words string) *Report {
	report := &Report{Version: Version}
	repeats := map[string]int{}
	for word := range strings.FieldsSeq(words) {
		id, verdict, _ := strings.Cut(word, ":")
		run := Run{ID: id, Scenario: id, Repeat: repeats[id], Backend: "sim", Kubernetes: "v1.37.2", Verdict: Verdict(verdict)}
		if run.Verdict == Fail {
			run.Findings = []Finding{{Check: "converges", Reason: "NotReady", Severity: SeverityFail, Object: "Database/db", Message: "is not ready"}}
		}
		repeats[id]++
		report.Runs = append(report.Runs, run)
	}
	return report
}

func (r *Report) changed(change func(*Report)) *Report {
	change(r)
	return r
}

func TestExitCode(t *testing.T) {
	explored := func(r *Report) { r.Exploration = &Exploration{Planned: 5, Played: 2, Left: 3} }
	missing := func(r *Report) { r.MissingShards = []Shard{{Index: 1, Count: 2}} }
	blocked := func(r *Report) { r.Runs[1].Blocked = true }
	for name, test := range map[string]struct {
		baseline, report *Report
		want             int
	}{
		"passed or skipped":      {nil, of("a:pass b:skipped"), 0},
		"blocked":                {nil, of("a:pass b:skipped").changed(blocked), 3},
		"blocked, as before":     {of("a:pass b:skipped"), of("a:pass b:skipped").changed(blocked), 3},
		"broken proof":           {nil, of("a:pass").changed(func(r *Report) { r.Runs[0].Proof = ProofBroken }), 1},
		"failed":                 {nil, of("a:error b:fail"), 1},
		"flaky":                  {nil, of("a:pass a:fail"), 1},
		"never fired":            {nil, of("a:pass b:inconclusive"), 3},
		"broke":                  {nil, of("a:pass b:error"), 3},
		"all skipped":            {nil, of("a:skipped"), 3},
		"nothing":                {nil, of(""), 3},
		"missing shard":          {nil, of("a:pass").changed(missing), 3},
		"failed, missing shard":  {nil, of("a:fail").changed(missing), 1},
		"interrupted":            {nil, of("a:fail").changed(func(r *Report) { r.Interrupted = true }), 130},
		"explore, unfired":       {nil, of("a:pass b:inconclusive").changed(explored), 0},
		"explore, found":         {nil, of("a:fail").changed(explored), 1},
		"explore, broke":         {nil, of("a:pass b:error").changed(explored), 3},
		"explore, plans left":    {of("a:pass b:pass"), of("a:pass").changed(explored), 0},
		"still failing":          {of("a:fail"), of("a:fail"), 0},
		"fixed":                  {of("a:fail"), of("a:pass"), 0},
		"new failure":            {of("a:pass"), of("a:fail"), 1},
		"new run that fails":     {of("a:pass"), of("a:pass b:fail"), 1},
		"newly flaky":            {of("a:pass"), of("a:pass a:fail"), 1},
		"flaky as before":        {of("a:fail a:pass"), of("a:pass a:fail"), 0},
		"passed, now absent":     {of("a:pass b:pass"), of("a:pass"), 3},
		"passed, now skipped":    {of("a:pass b:pass"), of("a:pass b:skipped"), 3},
		"failed, now absent":     {of("a:pass b:fail"), of("a:pass"), 0},
		"failed, now broke":      {of("a:fail"), of("a:error"), 3},
		"all skipped, as before": {of("a:skipped"), of("a:skipped"), 3},
		"in another shard":       {of("a:pass b:pass"), of("a:pass").changed(func(r *Report) { r.Shard = &Shard{Count: 2} }), 0},
		"not in the only shard":  {of("a:pass b:pass"), of("a:pass").changed(func(r *Report) { r.Shard = &Shard{Count: 1} }), 3},
	} {
		assert.Equal(t, test.want, ExitCode(test.report, Compare(test.baseline, test.report)), name)
	}
}

func TestCompareSortsEachRun(t *testing.T) {
	got := map[string]Status{}
	for _, change := range Compare(
		of("a:pass b:fail c:fail d:pass e:pass f:pass g:pass h:skipped"),
		of("a:fail b:fail c:pass d:pass d:fail f:pass g:error h:skipped i:pass"),
	).Changes {
		got[change.ID] = change.Status
	}
	assert.Equal(t, map[string]Status{
		"a": NewFailure, "b": StillFailing, "c": Fixed, "d": Flaky, "e": NoLongerRun, "f": Unchanged, "g": Undecided, "h": Unchanged, "i": NewPass,
	}, got)
}

func TestVersionsAreNotRepeats(t *testing.T) {
	older := func(r *Report) { r.Runs[0].Kubernetes = "v1.35.0" }
	changes := Compare(of("a:fail a:pass").changed(older), of("a:pass a:fail").changed(older)).Changes
	require.Len(t, changes, 2)
	assert.Equal(t, Fixed, changes[0].Status)
	assert.Equal(t, NewFailure, changes[1].Status)
}

func TestWhichFindingsAreNew(t *testing.T) {
	long := "Pod/" + strings.Repeat("a", 58)
	seen := func(step string, symptoms ...string) Finding {
		return Finding{Fingerprint: &Fingerprint{Step: step, Symptoms: symptoms}}
	}
	for _, test := range []struct {
		was, now Finding
		isNew    bool
	}{
		{seen("one", "a"), seen("two", "a"), true},
		{seen("one", "a"), seen("one", "a", "b"), true},
		{seen("one", "a", "b"), seen("one", "b"), false},
		{seen("", "a"), seen("one", "a"), false},
		{Finding{}, seen("one", "a"), false},
		{Finding{Check: "exec", Line: 5, Message: "a"}, Finding{Check: "exec", Line: 6, Message: "a"}, false},
		{Finding{Check: "exec", Line: 5, Message: "a"}, Finding{Check: "exec", Line: 6, Message: "b"}, true},
		{Finding{Message: "after 30s"}, Finding{Message: "after 31s"}, false},
		{Finding{Object: "Pod/web-5d4f8b7c9-x2k7p"}, Finding{Object: "Pod/web-7f6c9d88bd-qq4zt"}, false},
		{Finding{Object: "PersistentVolumeClaim/web-x2k7p-tls"}, Finding{Object: "PersistentVolumeClaim/web-qq4zt-tls"}, false},
		{Finding{Object: "PersistentVolume/pvc-0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f"}, Finding{Object: "PersistentVolume/pvc-ffffffff-1111-2222-3333-0a1b2c3d4e5f"}, false},
		{Finding{Object: long + "x2k7p"}, Finding{Object: long + "qq4zt"}, false},
		{Finding{Check: "no-crash", Step: "one"}, Finding{Check: "no-crash", Step: "two"}, false},
		{Finding{Reason: "A"}, Finding{Reason: "B", Severity: SeverityWarn}, false},
		{Finding{Severity: SeverityWarn}, Finding{Severity: SeverityFail}, true},
		{Finding{Check: "expect", Step: "one"}, Finding{Check: "expect", Step: "two"}, true},
		{Finding{Reason: "A"}, Finding{Reason: "B"}, true},
		{Finding{Object: "Pod/db-0"}, Finding{Object: "Pod/db-1"}, true},
		{Finding{Object: "Database/db-alpha"}, Finding{Object: "Database/db-gamma"}, true},
	} {
		with := func(f Finding) *Report {
			return of("a:fail").changed(func(r *Report) { r.Runs[0].Findings = append(r.Runs[0].Findings, f) })
		}
		change := Compare(with(test.was), with(test.now)).Changes[0]
		assert.Equal(t, StillFailing, change.Status)
		assert.Equal(t, test.isNew, change.Worse, "%+v", test)
	}
}

func TestCostWarnsOnlyBeyondNoise(t *testing.T) {
	costing := func(costs ...Cost) *Report {
		return of(strings.Repeat("a:pass ", len(costs))).changed(func(r *Report) {
			for i := range costs {
				r.Runs[i].Cost = &costs[i]
			}
		})
	}
	warnings := func(was, now *Report) []string {
		comparison := Compare(was, now)
		assert.Zero(t, ExitCode(now, comparison))
		return comparison.Changes[0].Costlier
	}
	assert.Equal(t,
		[]string{"time to converge rose from 2.0s to 9.0s", "API writes rose from 30 to 90", "pod restarts rose from 0 to 3"},
		warnings(costing(Cost{2, 30, 0}), costing(Cost{9, 90, 3})))
	assert.Empty(t, warnings(costing(Cost{1, 5, 0}), costing(Cost{4, 15, 1})), "small numbers")
	assert.Empty(t, warnings(costing(Cost{Writes: 30}, Cost{Writes: 100}), costing(Cost{Writes: 200})), "a noisy baseline")
	assert.Empty(t, warnings(costing(Cost{Writes: 30}), costing(Cost{Writes: 200}, Cost{Writes: 31})), "one dear repeat")
}

func TestBaselineComparesLikeItsReport(t *testing.T) {
	path := filepath.Join(t.TempDir(), "baseline.json")
	report := sample(t)
	require.ErrorContains(t, WriteBaseline(path, report), "only shard 1/2")
	report.Shard = nil
	require.NoError(t, WriteBaseline(path, report))
	require.ErrorContains(t, WriteBaseline(path, of("a:pass").changed(func(r *Report) { r.Interrupted = true })), "interrupted")

	baseline, err := Read(path)
	require.NoError(t, err)
	assert.Equal(t, Compare(report, report), Compare(baseline, report))
	assert.Less(t, len(content(t, path)), len(content(t, frozen))/3)
}
