package fingerprint

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/reports"
)

// of fingerprints a failure that is written "check|message|detail". With the check
// expect it is a failed step.
func of(t *testing.T, namespace, failure string) *reports.Fingerprint {
	parts := strings.Split(strings.ReplaceAll(failure, "NAMESPACE", namespace), "|")
	findings := []reports.Finding{{Check: parts[0], Step: "it holds", Message: parts[1]}}
	records := func(yield func(history.Record, error) bool) {
		yield(history.Record{Header: &history.Header{Namespace: namespace}}, nil)
		yield(history.Record{Step: &history.Step{Verb: "apply", Phase: history.Passed, Objects: []history.Ref{
			{Name: "db-pgsql"}, {Name: "db-mssql"}, {Name: "backup-20240101"}, {Name: "for-" + namespace},
		}}}, nil)
		yield(history.Record{Step: &history.Step{Verb: "expect", Name: "it holds", Phase: history.Failed, Message: parts[1], Details: parts[2:]}}, nil)
	}
	require.NoError(t, Add(findings, records, func(history.Step) string { return "key" }))
	return findings[0].Fingerprint
}

func TestNoiseMakesNoOtherFailure(t *testing.T) {
	long := "Pod/" + strings.Repeat("a", 58)
	for was, now := range map[string]string{
		"expect|no match after 30s; it held for 1.2s":                               "expect|no match after 1m30s; it held for 35ms",
		"expect|found Pod/web-5d4f8b7c9-x2k7p in NAMESPACE":                         "expect|found Pod/web-7f6c9d88bd-qqzzt in NAMESPACE",
		"expect|found ClusterRole/for-NAMESPACE":                                    "expect|found ClusterRole/for-NAMESPACE",
		"expect|found " + long + "x2k7p":                                            "expect|found " + long + "qqzzt",
		`expect|x|found "2026-01-02T03:04:05Z" at 10.244.1.7:8080`:                  `expect|x|found "2026-11-12T13:14:15Z" at 10.244.2.19:34567`,
		"expect|x|found [redacted:ab] for pvc-0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f": "expect|x|found [redacted:cd] for pvc-ffffffff-1111-2222-3333-0a1b2c3d4e5f",
		"expect|x|output: Tue Dec  9 06:55:40 UTC 2026 pid 12 /tmp/tmp.AbCd":        "expect|x|output: Fri Jan 29 16:05:00 UTC 2027 pid 9876 /tmp/tmp.xYzW",
		"quiesces|op changed it 1 time since 00:04.1":                               "quiesces|op changed it 52 times since 01:10.0",
		"no-crash|op panicked: nil pointer at 0xc000123abc":                         "no-crash|op panicked: nil pointer at 0xc000fe0010",
	} {
		assert.Equal(t, of(t, "seatrial-bcdfg", was), of(t, "seatrial-x2k7p", now), was)
	}
}

func TestWhatAPersonTellsApartDiffers(t *testing.T) {
	for was, now := range map[string]string{
		`expect|x|data.x: expected "a", found nothing`: `expect|x|data.y: expected "a", found nothing`,
		`expect|x|data.x: expected "a", found "old"`:   `expect|x|data.x: expected "a", found "LOST"`,
		"expect|expected 3 of Pod, found 2":            "expect|expected 3 of Pod, found 0",
		`expect|x|size: expected "2Gi", found "1Gi"`:   `expect|x|size: expected "2Gi", found "1024Mi"`,
		"expect|sh: exit status 1":                     "expect|sh: exit status 127",
		"expect|x|output: a replica lags":              "expect|x|output: the data is gone",
		"no-crash|op panicked: nil pointer":            "no-crash|op panicked: index out of range",
		"converges|Pod/db-pgsql-0 is not ready":        "converges|Pod/db-mssql-0 is not ready",
		"converges|Job/backup-20240101 has failed":     "converges|Job/backup-20250301 has failed",
	} {
		assert.NotEqual(t, of(t, "seatrial-bcdfg", was), of(t, "seatrial-bcdfg", now), was)
	}
}
