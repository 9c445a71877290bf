package harness

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/e2e-framework/klient"

	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/harness/internal/campaign/fingerprint"
	"github.com/seatrial/seatrial/harness/internal/scenario"
	"github.com/seatrial/seatrial/reports"
)

// Check is a test's own check of a run. It is called as a subtest, with an
// administrator's client, once the steps and the last settle have passed and
// before teardown. It must not call t.Parallel.
type Check func(t *testing.T, client klient.Client, namespace string)

// Test makes the runs one after another, each as a subtest that is named by its
// id. A run that the scenario or the backend's limits skip skips its subtest, and
// any other run that does not pass fails it.
func (s *Suite) Test(t *testing.T, checks ...Check) {
	t.Helper()
	trial := s.begin(t.Context(), t, checks)
	defer trial.end()
	for _, c := range s.cases {
		t.Run(reports.Line(c.ID), func(t *testing.T) { trial.execute(t.Context(), t, c) })
	}
}

// trial is an open backend and its runs so far, for the length of one test.
type trial struct {
	session *campaign.Session
	checks  []Check
	runs    []reports.Run
	// end writes the report. It is also called when the test ends.
	end func()
}

func (s *Suite) begin(ctx context.Context, t *testing.T, checks []Check) *trial {
	t.Helper()
	out := s.settings.Out
	if out == "" {
		out = unused(t.ArtifactDir())
	}
	session, err := s.open(ctx, out)
	if err != nil {
		t.Fatal(err)
	}
	tr := &trial{session: session, checks: checks}
	tr.end = sync.OnceFunc(func() {
		if _, err := finish(context.WithoutCancel(ctx), session, tr.runs); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(tr.end)
	return tr
}

// unused is dir or, for a test's further suites, a numbered folder in it.
func unused(dir string) string {
	for out, n := dir, 2; ; n++ {
		if _, err := os.Stat(filepath.Join(out, "report.json")); err != nil {
			return out
		}
		out = filepath.Join(dir, fmt.Sprint("suite-", n))
	}
}

func (tr *trial) execute(ctx context.Context, t *testing.T, c scenario.Case) {
	t.Helper()
	job := tr.session.Jobs(c)[0]
	var own []reports.Finding
	job.Inspect = func(_ context.Context, admin *rest.Config, namespace string) { own = tr.inspect(t, admin, namespace) }
	run := tr.session.Run(ctx, job)
	if run.Findings = append(run.Findings, own...); len(own) > 0 && run.Verdict != reports.Fail {
		run.Verdict, run.Message = reports.Fail, own[0].Message
	}
	tr.runs = append(tr.runs, run)

	var said strings.Builder
	reports.PrintRunInFull(&said, run)
	switch {
	case run.Verdict == reports.Pass:
		t.Log(said.String())
	case run.Verdict == reports.Skipped && !run.Blocked:
		t.Skip(said.String())
	default:
		t.Error(said.String())
	}
}

// inspect returns a finding for each check that fails, so that the report agrees
// with the test. Each has a subtest, where FailNow cannot cut teardown short.
func (tr *trial) inspect(t *testing.T, admin *rest.Config, namespace string) []reports.Finding {
	var findings []reports.Finding
	for i, check := range tr.checks {
		name := fmt.Sprint("check-", i+1)
		if !t.Run(name, func(t *testing.T) {
			client, err := klient.New(rest.CopyConfig(admin))
			if err != nil {
				t.Fatal(err)
			}
			check(t, client, namespace)
		}) {
			findings = append(findings, reports.Finding{
				Check: campaign.GoTest, Reason: "CheckFailed", Severity: reports.SeverityFail,
				Message:     fmt.Sprintf("%s/%s failed; the output of go test says why", t.Name(), name),
				Fingerprint: &reports.Fingerprint{Step: fingerprint.Digest(name)},
			})
		}
	}
	return findings
}
