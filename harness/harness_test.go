package harness_test

import (
	"flag"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/e2e-framework/klient"
	"sigs.k8s.io/e2e-framework/pkg/env"

	"github.com/seatrial/seatrial/harness"
	"github.com/seatrial/seatrial/harness/internal/campaign"
	"github.com/seatrial/seatrial/reports"
)

// The test that must fail is run by a second process.
func TestAFailedCheckFailsTheTestAndTheReport(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a cluster")
	}
	const outVariable = "SEATRIAL_TEST_FAILING_OUT"
	if out := os.Getenv(outVariable); out != "" {
		suite, err := harness.Load(harness.Options{Out: out}, "testdata/cache.yaml")
		require.NoError(t, err)
		env.New().Test(t, suite.Feature("cache", func(t *testing.T, _ klient.Client, _ string) { t.Fatal("the cache is cold") }))
		return
	}
	out := t.TempDir()
	failing := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	failing.Env = append(os.Environ(), outVariable+"="+out)
	said, err := failing.CombinedOutput()
	require.EqualError(t, err, "exit status 1", "%s", said)
	assert.Contains(t, string(said), "the cache is cold")
	assert.Contains(t, string(said), "FAIL cache-starts")

	report, err := reports.Read(out)
	require.NoError(t, err)
	require.Len(t, report.Runs, 1)
	assert.Equal(t, reports.Fail, report.Runs[0].Verdict)
	assert.Contains(t, report.Runs[0].Message, "cache-starts/check-1 failed")

	require.NoError(t, campaign.Rejudge(out, &report.Runs[0]))
	assert.Equal(t, reports.Fail, report.Runs[0].Verdict, "the history does not show the test's own check")
}

func TestBadInputIsRefusedBeforeAClusterStarts(t *testing.T) {
	_, err := harness.Load(harness.Options{Backend: "knd"}, "testdata")
	assert.ErrorContains(t, err, `unknown backend "knd"`)
	_, err = harness.Load(harness.Options{Vars: map[string]string{"replica": "1"}}, "testdata")
	assert.ErrorContains(t, err, "replica")
	_, err = harness.Load(harness.Options{})
	assert.Error(t, err)
	_, err = harness.Provider(harness.Options{Backend: "existing"}).Create(t.Context())
	assert.ErrorContains(t, err, "only sim and kind")
	_, err = harness.Provider(harness.Options{}).Create(t.Context(), "--retain")
	assert.ErrorContains(t, err, "--retain")
}

func TestSuitesKeepToTheirOwnFiles(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(dir+"/a.yaml", []byte(`{seatrial: v1, name: a, skip: [{if: "true", reason: no}], steps: [{settle: {}}]}`), 0o600))
	require.NoError(t, os.WriteFile(dir+"/summary.md", []byte("mine"), 0o600))
	// Nothing is run, so the backend need not be there.
	t.Setenv("KUBECONFIG", dir+"/absent")
	options := harness.Options{Backend: "existing", Context: "absent", Out: dir}
	suite, err := harness.Load(options, dir)
	require.NoError(t, err)
	_, err = suite.Run(t.Context())
	assert.ErrorContains(t, err, "summary.md, which Seatrial did not write")

	options.Out = ""
	suite, err = harness.Load(options, dir)
	require.NoError(t, err)
	suite.Test(t)
	suite.Test(t)
	for _, out := range []string{t.ArtifactDir(), t.ArtifactDir() + "/suite-2"} {
		report, err := reports.Read(out)
		require.NoError(t, err)
		assert.Len(t, report.Runs, 1)
	}
}

// The examples need a cluster, and should show nothing but the API.
func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		_ = flag.Set("test.skip", "^(Example|TestOwnCheck|TestFeature|TestProvider)$")
	}
	m.Run()
}
