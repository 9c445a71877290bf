package reports

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/seatrial/seatrial/reports/internal/plain"
)

const junitTime = "2006-01-02T15:04:05"

// The elements hold what Ant's schema requires, and nothing that it or Jenkins's forbids.
type junitSuite struct {
	Name       string      `xml:"name,attr"`
	Package    string      `xml:"package,attr"`
	ID         int         `xml:"id,attr"`
	Timestamp  string      `xml:"timestamp,attr"`
	Hostname   string      `xml:"hostname,attr"`
	Tests      int         `xml:"tests,attr"`
	Failures   int         `xml:"failures,attr"`
	Errors     int         `xml:"errors,attr"`
	Skipped    int         `xml:"skipped,attr"`
	Time       string      `xml:"time,attr"`
	Properties struct{}    `xml:"properties"`
	Cases      []junitCase `xml:"testcase"`
	Out        string      `xml:"system-out"`
	Err        string      `xml:"system-err"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitOutcome `xml:"failure"`
	Error   *junitOutcome `xml:"error"`
	Skipped *junitOutcome `xml:"skipped"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

func writeJUnit(w io.Writer, report *Report, _ WriteOptions) error {
	var document struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}
	severalClusters := report.severalClusters()
	for i, scenario := range groupBy(runs(report.Runs), Run.scenario) {
		suite := junitSuite{
			Name: plain.Line(scenario[0].scenario()), Package: "seatrial", ID: i, Hostname: "localhost", Tests: len(scenario),
			Timestamp: cmp.Or(scenario[0].Began, time.Now()).UTC().Format(junitTime),
		}
		seconds := 0.0
		for _, run := range scenario {
			name := run.name()
			if severalClusters {
				name += " on " + run.runKey().cluster()
			}
			suite.add(name, run, report.Exploration.untested(run.ID, run.Verdict))
			seconds += run.Seconds
		}
		suite.Time = fmt.Sprintf("%.3f", seconds)
		document.Suites = append(document.Suites, suite)
	}
	if omissions := report.omissions(); len(omissions) > 0 {
		document.Suites = append(document.Suites, incompleteSuite(len(document.Suites), omissions))
	}
	data, err := xml.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	return err
}

// incompleteSuite keeps a viewer that counts only test cases from showing green.
func incompleteSuite(id int, omissions []string) junitSuite {
	suite := junitSuite{
		Name: "seatrial", Package: "seatrial", ID: id, Hostname: "localhost", Tests: 1, Time: "0.000",
		Timestamp: time.Now().UTC().Format(junitTime),
	}
	suite.add("the report is complete", Run{ID: "the report", Verdict: Inconclusive, Message: strings.Join(omissions, "; ")}, false)
	return suite
}

func (s *junitSuite) add(name string, run Run, untested bool) {
	test := junitCase{Name: plain.Line(name), Class: s.Name, Time: fmt.Sprintf("%.3f", run.Seconds)}
	outcome := &junitOutcome{Message: plain.Line(run.headline()), Type: string(run.Verdict), Text: describe(run).String()}
	switch {
	case run.Proof == ProofHolds:
	case run.Proof == ProofBroken:
		outcome.Type, outcome.Message = "proof", brokenProof
		test.Failure = outcome
		s.Failures++
	case run.Verdict == Fail:
		if causes := run.causes(); len(causes) > 0 {
			outcome.Type = cmp.Or(plain.Line(causes[0][0].Check), outcome.Type)
		}
		test.Failure = outcome
		s.Failures++
	case run.Verdict == Skipped, untested:
		test.Skipped = &junitOutcome{Message: outcome.Message}
		s.Skipped++
	case run.Verdict != Pass:
		test.Error = outcome
		s.Errors++
	case len(run.Findings) > 0:
		s.Out += outcome.Text
	}
	s.Cases = append(s.Cases, test)
	if !untested {
		s.addTests(name, run)
	}
}

// scenario is never empty, although a baseline leaves the field out.
func (r Run) scenario() string { return cmp.Or(r.Scenario, r.ID) }
