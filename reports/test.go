package reports

import (
	"fmt"
	"strings"

	"github.com/seatrial/seatrial/reports/internal/plain"
)

// Test is one test of the user's own suite.
type Test struct {
	Name string `json:"name"`
	// Verdict is pass, fail or skipped, as the suite says.
	Verdict Verdict `json:"verdict"`
	Seconds float64 `json:"seconds"`
	Message string  `json:"message,omitempty"`
	// Stubbed is something that a stub was asked during a test that passed, which so may have passed for nothing.
	Stubbed string `json:"stubbed,omitempty"`
}

// tests adds a line that counts a run's tests, if it has any.
func (t *text) tests(run Run) {
	counts := map[Verdict]int{}
	var stubbed []string
	for _, test := range run.Tests {
		if counts[test.Verdict]++; test.Stubbed != "" {
			stubbed = append(stubbed, plain.Line(test.Name))
		}
	}
	line := fmt.Sprintf("the suite's tests: %d passed, %d failed, %d skipped", counts[Pass], counts[Fail], counts[Skipped])
	if len(stubbed) > 0 {
		line += "; a stub answered in " + stubbed[0] + andMore(len(stubbed)-1)
	}
	if len(run.Tests) > 0 {
		t.line(1, "%s", line)
	}
}

// addTests adds a row for each of a run's tests, unless the run was meant to fail.
func (s *junitSuite) addTests(runName string, run Run) {
	if run.Proof != "" {
		return
	}
	for _, test := range run.Tests {
		row := junitCase{Name: plain.Line(runName + ": " + test.Name), Class: s.Name, Time: fmt.Sprintf("%.3f", test.Seconds)}
		headline, _, _ := strings.Cut(test.Message, "\n")
		switch {
		case test.Verdict == Fail:
			row.Failure = &junitOutcome{Message: plain.Line(headline), Type: "suite", Text: strings.Join(plain.Lines(test.Message), "\n")}
			s.Failures++
		case test.Verdict == Skipped:
			row.Skipped = &junitOutcome{}
			s.Skipped++
		case test.Stubbed != "":
			s.Out += fmt.Sprintf("%s passed, but %s\n", row.Name, plain.Line(test.Stubbed))
		}
		s.Cases, s.Tests = append(s.Cases, row), s.Tests+1
	}
}
