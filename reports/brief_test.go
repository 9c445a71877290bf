package reports

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func brief(run Run) string {
	var out strings.Builder
	PrintRun(&out, run)
	return out.String()
}

func TestAFailureIsItsCauseAndFourFacts(t *testing.T) {
	run := Run{ID: "a", Verdict: Fail, Replay: "seatrial run a.yaml"}
	for i := range 2000 {
		run.Findings = append(run.Findings, Finding{
			Check: "converges", Object: fmt.Sprint("Site/s", i), Message: "is not Ready", Cause: fmt.Sprint(i),
			Headline: "Site/s0 is stuck: Pod/p fits no node", Facts: []string{"one", "two", "three", "four"}, Explanation: []string{"the whole chain"},
		})
	}
	assert.Equal(t, `FAIL a  Site/s0 is stuck: Pod/p fits no node [converges]
  two
  three
  four
  also converges: Site/s1: is not Ready (and 1998 more)
  replay: seatrial run a.yaml
`, brief(run))

	var full strings.Builder
	PrintRunInFull(&full, run)
	assert.Contains(t, full.String(), "the whole chain")
	assert.Less(t, strings.Count(full.String(), "\n"), 24, "a flood fits a screen")
}

func TestAPassSaysWhatItRestsOn(t *testing.T) {
	run := Run{ID: "a", Verdict: Pass, Seconds: 2, Evidence: []Evidence{{"Site/a", "is Ready"}, {"Site/b", "is Ready"}}}
	assert.Equal(t, "PASS a  2.0s  Site/a is Ready (and 1 more)\n", brief(run))
}
