package fingerprint

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/seatrial/seatrial/reports"
)

// causeLines pick, by a finding's check or reason, the words that give its cause
// where the message does not. The rest of an explanation depends on timing.
var causeLines = map[string]*regexp.Regexp{
	"ReconcileFailing": regexp.MustCompile(`error.* at [\d:.]+: (.*)`),
	"Exited":           regexp.MustCompile(`^log: (.*)`),
	"accepted-writes":  regexp.MustCompile(`is rejected with \d+: (.*)`),
	"idempotent":       regexp.MustCompile(`^it (changed \S+|gave \S+|deleted)`),
}

// causeWords returns what the last such line says, or nothing.
func causeWords(f reports.Finding) string {
	pattern := cmp.Or(causeLines[f.Reason], causeLines[f.Check])
	if pattern == nil {
		return ""
	}
	for _, line := range slices.Backward(f.Explanation) {
		if match := pattern.FindStringSubmatch(line); match != nil {
			return match[1]
		}
	}
	return ""
}
