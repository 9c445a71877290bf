package check_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatrial/seatrial/harness/internal/campaign/fingerprint"
	"github.com/seatrial/seatrial/harness/internal/history"
	"github.com/seatrial/seatrial/reports"
)

// Fingerprints read the wording of findings, so they are tested on real ones.
func TestFingerprintsFollowTheCause(t *testing.T) {
	for reason, happen := range map[string]func(r *run, cause string){
		"Panic":  func(r *run, cause string) { r.op.Log("panic: " + cause) },
		"Exited": func(r *run, cause string) { r.op.Log("error: " + cause); r.op.Exit(1, false) },
		"WriteRejected": func(r *run, cause string) {
			r.settle(second, func(int) { r.op.Refused("update", set, http.StatusUnprocessableEntity, cause) })
		},
		"ReconcileFailing": func(r *run, cause string) {
			logs := func(int) { r.op.Log(`level=error msg="Reconciler error" name=db err="` + cause + `"`) }
			r.Every(second, 3*second, logs)
			r.settle(second, logs)
		},
	} {
		of := func(delay time.Duration, cause string) *reports.Fingerprint {
			r := healthy(nil)
			r.Wait(delay)
			happen(r, cause)
			r.Mark(history.Teardown)
			findings := r.judged().Findings()
			require.NotEmpty(t, findings, reason)
			require.Equal(t, reason, findings[0].Reason)
			require.NoError(t, fingerprint.Add(findings, func(func(history.Record, error) bool) {}, nil))
			return findings[0].Fingerprint
		}
		assert.Equal(t, of(0, "no credentials"), of(7*second, "no credentials"), reason)
		assert.NotEqual(t, of(0, "no credentials"), of(0, "the data is corrupt"), reason)
	}
}
